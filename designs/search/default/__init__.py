"""The default optimisers, each a strategy on the one ask/tell loop."""
