# For policies that demand the textbook tests: a rule fails whenever its test rejects at 5%, however
# small the departure. Expect many good models to fail; docs/verdicts.md gives the rates.
extends: default
rules:
  linearity: {significance: 0.05}  # RESET
  homoscedasticity: {significance: 0.05}  # Breusch-Pagan; `tests` chooses others
  normality: {significance: 0.05}  # Shapiro-Wilk
  autocorrelation: {significance: 0.05}  # Breusch-Godfrey
  influence: {significance: 0.05}  # Bonferroni outlier test
  stability: {significance: 0.05}  # CUSUM
  calibration: {significance: 0.05}  # Hosmer-Lemeshow
  excess_zeros: {significance: 0.05}  # score test
