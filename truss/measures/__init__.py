"""Numbers that judge a design, each with its gradient."""
