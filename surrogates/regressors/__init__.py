"""The regressors that are not kriging: evolved formulas, classical models, and ways to combine them."""
