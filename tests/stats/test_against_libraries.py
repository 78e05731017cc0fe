import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.diagnostic import normal_ad
from statsmodels.tsa import stattools

from auditor.stats.normality import anderson_darling, shapiro_wilk
from auditor.stats.unit_roots import dickey_fuller, kpss


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 50, 5000])
def test_shapiro_wilk(n):
    x = np.random.default_rng(n).standard_t(12, n)
    assert shapiro_wilk(x) == pytest.approx(tuple(stats.shapiro(x)), rel=1e-3)


def test_anderson_darling():
    x = np.random.default_rng(0).gamma(9, size=200)
    assert anderson_darling(x) == pytest.approx(normal_ad(x)[0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("lags", [1, 4])
def test_unit_roots(lags):
    x = np.random.default_rng(lags).normal(size=150).cumsum()
    adf = stattools.adfuller(x, lags, autolag=None, result_object=True)
    assert dickey_fuller(x, None, lags) == pytest.approx(adf[0])
    assert kpss(x, None, lags) == pytest.approx(
        stattools.kpss(x, nlags=lags, result_object=True)[0]
    )
