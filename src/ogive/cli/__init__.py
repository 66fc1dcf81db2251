"""The command line: it parses, calls the library and presents. No statistics live here."""
