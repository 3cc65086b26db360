"""One module for each file format, imported when a file needs it."""
