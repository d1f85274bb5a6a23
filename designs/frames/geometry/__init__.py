"""Distances among the members of a frame, and which of them a design could close."""
