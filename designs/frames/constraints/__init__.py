"""The limits that a design must keep: the `[[constraints]]` of a model, and those that hold by default."""
