# A flawed model: the spread of food spending grows with income. Try `auditor fix` on it.
name: Food spending
data:
  path: data.csv
  columns:
    food: {label: Spending on food, unit: francs}
    income: {label: Household income, unit: francs}
model:
  formula: food ~ income
report:
  out: reports
