"""A frame's motions and forces anywhere, whichever back end solved it."""
