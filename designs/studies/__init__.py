"""The ask/tell loop that every optimiser runs on, with its store and its workers."""
