"""What every search shares: its study, the evidence so far, models of limits, and local descent."""
