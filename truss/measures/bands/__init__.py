"""Measures over bands of frequency: what is asked, how a spectrum answers it, and the two back ends."""
