# A count model that fails: visits to a doctor vary far more than a Poisson model allows.
name: Visits to a doctor
data:
  path: data.csv
  columns:
    health: {reference: excellent}
model:
  formula: visits ~ log_coinsurance + diseases + limitation + health
  family: poisson
report:
  out: reports
