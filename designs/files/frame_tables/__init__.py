"""A frame from tables of joints, members, sections and supports."""

from designs.files.frame_tables.reading import merge_tables, read_frame_tables

__all__ = ["merge_tables", "read_frame_tables"]
