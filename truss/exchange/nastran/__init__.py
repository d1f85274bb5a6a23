"""Nastran bulk data for beam models, in and out."""
