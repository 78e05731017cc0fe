# A logistic model of the vote in the 1996 United States presidential election.
name: Voting intention
data:
  path: data.csv
model:
  formula: vote ~ party + own_stance + clinton_stance + age + education
  family: binomial
  event: Dole
rules:
  discrimination: {min_auc: 0.8}
report:
  out: reports
