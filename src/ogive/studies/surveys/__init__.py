"""A survey's estimates for its population, from plausible values, with the design's errors."""
