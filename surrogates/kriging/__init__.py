"""Kriging: on the inputs as given, on evolved variables, and of whole spectra."""
