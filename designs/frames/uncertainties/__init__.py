"""What else may differ in the real frame: the `[[uncertainties]]` of a model."""
