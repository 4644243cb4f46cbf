"""Turns compiler output into a small test."""
