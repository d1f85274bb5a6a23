"""What `quietframe surrogate` does: solve a plan, fit models, test them on fresh designs, and write a folder."""
