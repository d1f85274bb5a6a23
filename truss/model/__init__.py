"""Descriptions of a frame: immutable, and validated once where they are made."""
