"""The parts of `SpectrumSurrogate`."""
