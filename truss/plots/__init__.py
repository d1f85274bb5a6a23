"""Plots of frames and their responses. Each function takes matplotlib axes, or makes them, and returns them."""
