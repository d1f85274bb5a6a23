"""The two ways to solve a frame. They share no elements, so each checks the other."""
