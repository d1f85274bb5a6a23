"""The saved form of fitted models: versioned JSON that holds numbers and names, never code."""
