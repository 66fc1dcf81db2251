"""Score reports: a page for each candidate."""
