"""Plots of frames and their responses. Each takes or makes matplotlib axes, and returns them."""
