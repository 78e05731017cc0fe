"""A logistic fit with its influence measures: statsmodels_logistic.py FILE FORMULA."""

import sys

import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

fit = smf.glm(sys.argv[2], pd.read_parquet(sys.argv[1]), family=sm.families.Binomial()).fit()
influence = fit.get_influence()
print(fit.bse.max(), influence.hat_matrix_diag.max(), influence.cooks_distance[0].max())
