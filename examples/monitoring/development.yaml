name: Delivery times
data:
  path: deliveries.csv
  time: day
  segments: [depot]
  window: 1y
model:
  formula: minutes ~ distance + stops + depot
