from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import LinearRegression

from surrogates.capabilities import PredictsStd


def test_another_librarys_regressor_is_known_by_scikit_learns_convention():
    assert isinstance(GaussianProcessRegressor(), PredictsStd)
    assert not isinstance(LinearRegression(), PredictsStd)
