"""The only import of pyDOE2.

It imports `imp`, which Python 3.11 warns about and 3.12 removed; there, zombie-imp supplies it.
"""

import warnings

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)
    from pyDOE2 import bbdesign, ccdesign, fullfact, lhs, pbdesign

__all__ = ["bbdesign", "ccdesign", "fullfact", "lhs", "pbdesign"]
