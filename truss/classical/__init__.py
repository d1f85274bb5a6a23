"""Classical finite elements and the modal sum, in NumPy and SciPy. They share no numerics with the exact solver."""
