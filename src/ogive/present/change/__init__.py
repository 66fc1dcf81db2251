"""Change on a scale between two sittings: its chart and report."""
