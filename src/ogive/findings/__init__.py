"""What is wrong with a test and what to do about it, in plain words."""
