"""What a design may change: the `[[variables]]` of a model, and the map from a design to a frame."""
