# For models whose errors are costly: what the defaults warn about fails. The evidence asked for is
# unchanged, so chance alone still fails few models.
extends: default
model:
  purpose: both
gate:
  max_left_out: 0.1
rules:
  data_quality: {dropped_fail: 0.05, duplicates_fail: 0.02, rows_per_parameter_fail: 5}
  linearity: {fail: 0.02, link_fail: 0.1}
  multicollinearity: {fail: 5}
  homoscedasticity: {fail: 1.5, error_fail: 1.25, dispersion_fail: 1.25}
  autocorrelation: {fail: 0.15}
  normality: {fail: {0.95: 0.04, 0.99: 0.0125, 0.999: 0.003}}
  influence: {fail: 0.15}
  stability: {fail: 0.03, link_fail: 0.15}
  segments: {fail: 0.25, error_fail: 1.5}
  generalization: {fail: 1.25}
  calibration: {fail: 0.08}
  excess_zeros: {fail: 0.02}
  events_per_parameter: {fail: 10}
