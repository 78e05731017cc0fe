# Every default, as `auditor rules --yaml` writes it. Use it with `extends: default`.

# data:
#   path: null  # The data file, or a folder or glob of them.
#   sql: null  # A database query, in place of a file.
#   read: {"delimiter": null, "decimal": null, "thousands": null, "encoding": null, "header_row": null, "sheet": null, "date_format": null, "missing": []}  # How to read the file.
#   columns: {}  # Types, reference levels and labels.
#   id: null  # The column that names rows in reports.
#   time: null  # The column that orders rows.
#   group: null  # The column of the panel unit or cluster.
#   segments: []  # Columns whose levels are checked one by one.
#   filter: null  # Use only the rows that meet this condition.
#   exclude: []  # Rows to leave out, each with a reason.
#   holdout: null  # Rows kept out of the fit, to test it on.
#   training: null  # The rows that the model was built on.
#   window: null  # The audited period's length: 7d, 2w, 1m, 1q.
#   outcome_delay: null  # How long outcomes take to arrive.
#   as_of: null  # The period's last day; yesterday by default.

# model:
#   formula: null  # An R-style formula: y ~ x1 + log(x2).
#   family: "gaussian"  # The distribution of the response.
#   link: null  # The family's usual link by default.
#   power: null  # Tweedie's power; 1.5 by default.
#   alpha: null  # Negative binomial variance is mu + alpha mu²; estimated by default.
#   event: null  # The label that a binomial model predicts.
#   trials: null  # The column of trials behind binomial counts.
#   weights: null  # Precision weights: a column or an expression.
#   frequencies: null  # The column of how often each row occurs.
#   offset: null  # A column or expression with coefficient one.
#   estimator: {"type": "ols", "penalty": null, "components": null}  # Least squares by default.
#   covariance: {"type": "classical", "lags": null}  # Classical by default.
#   purpose: "both"  # What the model is used for.
#   coefficients: null  # Audit these: a file with term, estimate and se, or a mapping.
#   terms: {}  # Our names for the coefficients' terms.
#   predictions: null  # Audit this column of predictions, on the response's own scale.
#   frozen: null  # A file from `auditor freeze`, never refitted.

# remedies:
#   refit: true  # Try each remedy, or only name it.
#   keep: []  # Terms or columns that no remedy may drop or replace.
#   always: false  # Try remedies for passing rules too.
#   challengers: false  # Compare the model with other kinds of model.

# report:
#   out: "audit-report"  # The folder that the command writes to.
#   formats: ["json", "html", "pdf"]  # What to write.
#   paper: "A4"  # The PDF's page size.
#   rows: true  # False leaves out row numbers, ids and rows' values.
#   about: {}  # Facts for page one: owner, version, use.
#   brand: {"organization": null, "logo": null, "color": "#1f3a5f", "notice": null}  # The organisation's look.
#   templates: null  # A folder of blocks that replace ours.
#   conclusion: null  # The reviewers' own, beside the gate's.
#   comments: {}  # The analyst's comment on each rule.
#   limitations: []  # Known limits, added to the report's own.
#   signoff: []  # The roles that sign the report.

gate:
  fail_on: "fail"  # The mildest status that blocks.
  require: []  # Rules that must run, or there is no decision.
  waivers: []  # Known findings that do not block, for a time.
  waivable: null  # The only rules that may be waived.
  max_waiver_days: null  # A waiver that ends more days than this after the run is refused.
  max_left_out: null  # The gate fails if a larger share of the rows is left out.

rules:
  # The rows cover the period, up to its end.
  freshness:
    # Share of the period with no rows at its end: three days of a month.
    warn: 0.1
    # Two days of a week, or eight of a month.
    fail: 0.25
    # Share of a period lost to gaps. Holidays stay below it.
    holes_warn: 0.25
    # The rows then describe less than half of the period.
    holes_fail: 0.5
  # Every input arrives, varies as it used to, and holds only levels that the model knows.
  inputs:
    # Rise in the share of rows that lack an input.
    missing_warn: 0.05
    # The rows that are left may be another population.
    missing_fail: 0.15
    # Share of rows with a new level. Each is worth knowing of.
    unseen_warn: 0.0
    # One row in twenty gets no prediction.
    unseen_fail: 0.05
    # Rise in the share of rows that hold one value.
    stuck_warn: 0.1
    # A default or a frozen feed has replaced the input.
    stuck_fail: 0.3
    # Inputs that may hold one value, such as the month.
    ignore: []
    # A warning needs a p-value below this, after allowing for the rule's many comparisons. With a
    # dozen rules it keeps chance warnings to a few audits in a hundred.
    doubt_warn: 0.005
    # The same for a failure. It keeps chance failures under one audit in a hundred.
    doubt_fail: 0.001
    # Set a level, such as 0.05, to fail whenever the textbook test rejects, however small the
    # departure. Most good models then fail once there is enough data.
    significance: null
  # The outcomes that are due have arrived.
  outcomes:
    # Rise in the share of outcomes missing. Fewer can hardly mislead.
    warn: 0.05
    # If these are the worst cases, errors look a third too small.
    fail: 0.2
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # The predictions that were logged in use are the frozen model's own.
  logged_predictions:
    # A gap under this share of the training RMSE harms nobody.
    tolerance: 0.01
    # Share of rows that differ. The same formula gives the same number.
    warn: 0.0
    # More than a stray row: the system computes something else.
    fail: 0.01
  # New rows lie where the training rows lay, in each input and in their combinations.
  extrapolation:
    # Share of rows outside: as many again as the intervals may miss.
    warn: 0.05
    # Share of rows far outside: one prediction in five is a guess.
    fail: 0.2
    # Beyond the range by this share of its width is far outside.
    far: 0.1
    # Inputs that are meant to grow, such as a trend.
    ignore: []
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # There are enough complete, distinct and real rows, and no column gives the answer away.
  data_quality:
    # Share of rows dropped. Fewer can hardly bias a fit.
    dropped_warn: 0.05
    # Beyond this the fit may describe another population.
    dropped_fail: 0.3
    # Share of rows that are copies; a few are harmless.
    duplicates_warn: 0.02
    # Here standard errors are 16% too small.
    duplicates_fail: 0.3
    # With fewer, most of the checks have no power.
    rows_per_parameter_warn: 5.0
    # With fewer, the fit is mostly noise.
    rows_per_parameter_fail: 2.0
    # A level with fewer rows cannot show whether one of them is wrong.
    level_rows: 3
    # One predictor this close to the response is usually the response in another form.
    leak_correlation: 0.9999
  # A model that was fitted elsewhere is what its stated formula and data give.
  replication:
    # Share of the squared error that a refit removes: 1% of the RMSE.
    warn: 0.02
    # Here a refit would lower the RMSE by 5%.
    fail: 0.1
    # A standard error that is off by this share fails. A smaller gap warns: tools differ in their
    # corrections for small samples.
    errors_fail: 0.1
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # The fit converged, and no term predicts the outcome perfectly.
  separation: true
  # The model suits its response, keeps the hierarchy of terms, and agrees with what is known.
  specification:
    # A whole-number response with at most this many values is a rating scale.
    scores: 11
    # Share of residual variance that an absent intercept may explain, as in linearity.
    intercept: 0.05
    # Each coefficient's expected sign (positive, negative) or range ([low, high]).
    expect: {}
  # No single row, or small group of rows, decides the result.
  influence:
    # Higher than in other rules, since checking a named row costs little.
    doubt_warn: 0.02
    # How far predictions move without the rows, as a share of the errors' spread.
    warn: 0.15
    # At this move the rows add about a tenth to everyone else's error.
    fail: 0.3
    # A coefficient must also move this many standard errors, which is more than another sample
    # would usually move it.
    move: 1.5
    # Beyond this, a row makes nine tenths of its own prediction.
    leverage: 0.9
    doubt_fail: 0.001
    significance: null
  # The formula has the right shape: no curve or interaction is left in the residuals.
  linearity:
    # Share of residual variance. Fixing less cuts errors by under 1%.
    warn: 0.02
    # At this share the typical bias is a quarter of the noise, and more at the ends.
    fail: 0.05
    # Typical bias on a log or logit scale: about 10% of a rate or of the odds.
    link_warn: 0.1
    # About 22% of a rate or of the odds.
    link_fail: 0.2
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # The fit does not come from series that merely drift together.
  stationarity:
    # The lag-one correlation from which a series is tested. Below it shocks fade quickly.
    persistence: 0.8
    # The level at which residuals count as returning to zero.
    cointegration: 0.05
  # Each term carries information of its own, so its effect can be told from the others'.
  multicollinearity:
    # The VIF. Here a standard error is 2.2 times what it could be.
    warn: 5.0
    # Here it is 3.2 times; this is the limit that reviewers know.
    fail: 10.0
    # Pairs beyond this are named; alone it gives a VIF over 5.
    correlation: 0.9
  # The errors are equally large everywhere, or as large as the weights or family imply.
  homoscedasticity:
    # Widest over narrowest spread. Here 95% intervals cover about 90%.
    warn: 1.5
    # Here they cover about 86% where the spread is widest.
    fail: 2.0
    # True over stated standard errors. Here a 5% test rejects 12% of the time.
    error_warn: 1.25
    # Here it rejects 19% of the time.
    error_fail: 1.5
    # Variance over what a Poisson or binomial allows. Standard errors are 11% too small.
    dispersion_warn: 1.25
    # They are 18% too small, for every coefficient at once.
    dispersion_fail: 1.5
    # Warn below this. Standard errors are then 58% too large, which hides real effects.
    dispersion_low: 0.4
    # The named tests to show, and to decide by under `significance`: breusch_pagan,
    # breusch_pagan_original, white, goldfeld_quandt.
    tests: ["breusch_pagan"]
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # There are as many zero counts as the model expects.
  excess_zeros:
    # Excess zeros as a share of rows: the chance of none is 2 points off.
    warn: 0.02
    # It is 4 points off.
    fail: 0.04
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # One row's error says nothing about the next one's, or about the error a season later.
  autocorrelation:
    # The correlation. Here standard errors can be 14% too small.
    warn: 0.15
    # Here they can be 27% too small.
    fail: 0.3
    # The longest lag. By default 24 or the season if longer, within a quarter of the rows.
    lags: null
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # The same coefficients hold from the start of the period to its end.
  stability:
    # Share of residual variance: a step of a third of the error spread.
    warn: 0.03
    # A step of two thirds of the error spread, at the middle date.
    fail: 0.1
    # Typical bias on a log or logit scale: a step of 35% at the middle date.
    link_warn: 0.15
    # A step of 82% in a rate or in the odds.
    link_fail: 0.3
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # On new rows the predictions are right on average.
  bias:
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
    # Typical bias over the errors' spread. It adds 3% to the RMSE.
    warn: 0.25
    # It adds 12%, and 69% of such misses fall on one side.
    fail: 0.5
    # The same on a log or logit scale: 10% of a rate or of the odds.
    link_warn: 0.1
    link_fail: 0.2
  # The model serves every segment: none is predicted too high, too low or much worse.
  segments:
    # Bias over the errors' spread. Here 60% of misses fall on one side.
    warn: 0.25
    # Here 69% do.
    fail: 0.5
    # A segment's spread over the others'. Its 95% intervals cover 81%.
    error_warn: 1.5
    # They cover 67%.
    error_fail: 2.0
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # A refit to the new rows would leave the slopes about where they are.
  coefficient_shift:
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
    warn: 0.25
    fail: 0.5
    link_warn: 0.1
    link_fail: 0.2
  # Outcomes differ between rows by as much as the predictions say.
  calibration_slope:
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
    warn: 0.25
    fail: 0.5
    link_warn: 0.1
    link_fail: 0.2
  # The errors on new rows are no larger than in training.
  error_growth:
    # New over training error. Here 95% intervals cover 90%.
    warn: 1.2
    # The squared error has doubled, and they cover 84%.
    fail: 1.4
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # The 95% prediction intervals hold about 95% of the new outcomes.
  coverage:
    # Share of outcomes outside: twice what is promised.
    warn: 0.1
    # Three times what is promised.
    fail: 0.15
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # The errors follow the assumed distribution well enough for prediction intervals to hold.
  normality:
    # For each interval, the share of rows beyond one end. These are 1.6, 2.5 and 6 times what is
    # promised; slightly heavy tails, as in t(15), stay below them.
    warn: {"0.95": 0.04, "0.99": 0.0125, "0.999": 0.003}
    # Three and eight times what is promised.
    fail: {"0.95": 0.075, "0.99": 0.04}
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # There are enough of the rarer outcome for the number of coefficients.
  events_per_parameter:
    # The usual rule of thumb; below it, estimates are biased outwards.
    warn: 10.0
    # Below it, the bias is severe and separation is common.
    fail: 2.0
  # Of the rows given a probability of 20%, about 20% have the event, and so on throughout.
  calibration:
    # The typical gap over the overall rate: 4 points at a rate of 50%.
    warn: 0.08
    # 7.5 points at a rate of 50%, or 0.3 points at 2%.
    fail: 0.15
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # The model ranks rows with the event above rows without it, as well as its use demands.
  discrimination:
    # The least area under the ROC curve; 0.5 is a coin toss.
    min_auc: null
    # The least Gini coefficient, which is 2 AUC - 1.
    min_gini: null
    # The least gap between the two outcomes' score distributions.
    min_ks: null
    # The greatest mean squared error of the probabilities.
    max_brier: null
  # The model predicts unseen rows about as well as its own, and beats the mean.
  generalization:
    # Held-out over fitted error. Here 95% intervals cover 88%.
    warn: 1.25
    # Here they cover 74%.
    fail: 1.75
    # A limit on the held-out RMSE, in the response's units.
    max_rmse: null
    # A limit on the held-out mean absolute error.
    max_mae: null
    # The least held-out R², against the training mean.
    min_r_squared: null
    # The cost of predicting one unit too high.
    cost_over: 1.0
    # The cost of predicting one unit too low.
    cost_under: 1.0
    # A limit on the mean cost for each held-out row.
    max_cost: null
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
  # The inputs that matter, and the predictions, are distributed much as in training.
  drift:
    # Weighted PSI: the predictions move by half of their spread.
    warn: 0.25
    # They move by about 1.3 spreads, so half of the rows are of another kind.
    fail: 1.5
    # Inputs that are meant to move, such as the month.
    ignore: []
    doubt_warn: 0.005
    doubt_fail: 0.001
    significance: null
