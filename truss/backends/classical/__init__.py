"""Classical finite elements and the modal sum. They share no numerics with the exact solver."""
