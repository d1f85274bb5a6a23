"""Sampling plans, design problems, optimisers and studies."""

import lazy_loader

# The public names are listed in __init__.pyi, and imported when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
