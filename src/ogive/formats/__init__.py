"""Tables, bank files and result folders: the only code that touches users' files."""
