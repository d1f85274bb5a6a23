"""What a study leaves in its folder, and how it is shown."""
