"""Data sets that teachers upload, and the runs of the verbs on them."""
