"""A survey's file of persons: its plausible values, its groups and its sampling design."""
