"""The search for the design that is best as built, on fresh random builds."""
