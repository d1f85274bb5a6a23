"""Whole model files, and the design problems that they state."""
