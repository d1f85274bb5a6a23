import numpy as np
import pytest

from tests.truss.verification.published import CASES, SOLVERS


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("case", CASES)
def test_published_values_are_met(case, solver):
    computed, published, tolerance = case(SOLVERS[solver]).T
    np.testing.assert_array_less(np.abs(computed / published - 1), tolerance)
