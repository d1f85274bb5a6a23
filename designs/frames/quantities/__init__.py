"""What a model can measure: the keys that its objective, results and constraints share."""
