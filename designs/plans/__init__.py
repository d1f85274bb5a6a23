"""Sampling plans. Each is an array of one row a point, in the unit cube."""
