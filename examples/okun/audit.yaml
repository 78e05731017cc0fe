# A good model: Okun's law, on quarterly United States data from 1985 to 2009.
name: Unemployment and growth
data:
  path: data.csv
  time: quarter
  filter: quarter >= "1985Q1"  # earlier rows still serve the lags
  columns:
    unemployment: {label: Unemployment rate, unit: "%"}
    gdp: {label: Real GDP}
model:
  formula: diff(unemployment) ~ diff(log(gdp)) + lag(diff(log(gdp))) + lag(diff(unemployment))
report:
  out: reports
