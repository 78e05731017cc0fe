name: Delivery times
data:
  path: deliveries.csv
  time: day
  segments: [depot]
  window: 1m
model:
  frozen: model.json
gate:
  require: [bias, drift]
history: history.db
