"""What the pages of data sets and runs show, and the way from a test to its analysis and back."""
