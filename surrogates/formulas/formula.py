"""A fitted model in closed form, with everything that a user can do with it.

SymPy, SciPy's distributions and pydantic are slow to import, so each waits until a method needs it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from surrogates.files import FilePath
from surrogates.formulas.numeric import NumericFormula
from surrogates.numerics import default_float_errors
from surrogates.options import check_choice

if TYPE_CHECKING:
    import sympy

    from surrogates.formulas.uncertainty import Distributions, Propagation


@dataclass(frozen=True, eq=False)
class Formula(NumericFormula):
    """A model in closed form: y ** power = intercept + Σ weights · terms, where a power of zero means log y.

    Take one from a fitted regressor's `formula_`, or from `Formula.load`. It cannot be changed.

    Attributes
    ----------
    terms : tuple of Expression
        Functions of the inputs in raw units.
    weights : ndarray (terms,)
    intercept : float
    bounds : ndarray (inputs, 2)
        Each input's (low, high), within which the formula is proved finite.
    training_box : ndarray (inputs, 2)
        What the training data spanned.
    names : tuple of str
        The inputs' names, in the order of X's columns.
    power : float
    target : str
        The response's name.
    """

    @cached_property
    @default_float_errors
    def expression(self) -> sympy.Expr:
        """The SymPy expression that `predict` evaluates, in `symbols`."""
        from surrogates.formulas import symbolic

        return symbolic.simplified(self)

    @property
    def symbols(self) -> list[sympy.Symbol]:
        """A SymPy symbol for each of `names`."""
        from surrogates.formulas import symbolic

        return symbolic.symbols_named(self.names)

    def derivative(self, name: str) -> sympy.Expr:
        """The derivative by the input of that name, as a SymPy expression. Raises a ValueError if there is none."""
        check_choice("input", name, self.names)
        return self.expression.diff(self.symbols[self.names.index(name)])

    def __str__(self) -> str:
        return self.text()

    def text(self, digits: int = 15) -> str:
        """The right-hand side of y = ..., with numbers to `digits` significant digits.

        Terms may cancel, so with fewer digits than the default it is for reading, not for computing.
        """
        from surrogates.formulas import printing

        return printing.text(self.expression, digits)

    def latex(self, digits: int = 6) -> str:
        """As `text`, in LaTeX's mathematics mode. The names are escaped."""
        from surrogates.formulas import printing

        return printing.latex(self.expression, digits)

    def numpy_source(self) -> str:
        """The text of a Python module whose `predict(X)` takes an array (rows, inputs) and needs only NumPy."""
        from surrogates.formulas import printing

        return printing.numpy_source(self.expression, self.symbols)

    def numpy_function(self) -> Callable[..., np.ndarray]:
        """A function that takes one number or array for each input, in the order of `names`, and broadcasts them."""
        from surrogates.formulas import printing

        return printing.numpy_function(self.expression, self.symbols)

    @default_float_errors
    def propagate(self, distributions: Distributions, samples: int = 2**14, seed: int = 0) -> Propagation:
        """The response's mean and variance, and each input's share in it, for independent random inputs.

        Parameters
        ----------
        distributions : sequence or dict
            A frozen, continuous `scipy.stats` distribution or a fixed number for each input, in order or by name.
        samples : int
            The number of quasi-Monte Carlo points, which is rounded up to a power of two. An additive formula with
            no transform needs none, as it is integrated by quadrature.
        seed : int
            For those points.

        Returns
        -------
        Propagation
            With `mean`, `variance`, `shares`, `total_shares` and `method`.

        Raises
        ------
        ValueError
            If a distribution has no finite variance, or reaches where the formula may have a pole.
        """
        from surrogates.formulas import uncertainty

        return uncertainty.propagate(self, distributions, samples, seed)

    def save(self, path: FilePath) -> None:
        """Write the formula to `path` as versioned JSON, which later releases can read.

        A file that is already there is replaced, and keeps its permissions.

        Raises
        ------
        OSError
            If the file cannot be written. What was at `path` is then left as it was.
        """
        from surrogates.formulas import storage

        storage.save(self, path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read the formula that `save` wrote to `path`. Nothing in the file is run as code.

        Raises
        ------
        OSError
            If the file cannot be opened.
        ValueError
            If it is not a saved formula, or is damaged. The message gives the place.
        """
        from surrogates.formulas import storage

        return storage.load(path, cls)
