"""Closed-form models: expressions, their sums, and what can be done with them."""
