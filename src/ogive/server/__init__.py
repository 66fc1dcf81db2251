"""`ogive serve`: live tests, with pages for teachers and learners, and an API."""
