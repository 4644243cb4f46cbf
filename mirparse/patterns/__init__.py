"""Finds and edits instructions, in bodies and in CHECK lines alike."""
