"""The charts and the report of assembled forms."""
