"""Works on a file as a lit test."""
