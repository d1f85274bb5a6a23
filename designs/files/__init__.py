"""Whole models to and from spreadsheets and the formats of other programs."""
