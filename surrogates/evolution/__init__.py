"""The genetic programming that finds intervening variables."""
