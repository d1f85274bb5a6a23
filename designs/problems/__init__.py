"""What an optimiser sees: an objective over a design space, with its constraints."""
