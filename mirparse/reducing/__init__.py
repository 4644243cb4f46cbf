"""Cuts a module down for as long as it stays interesting."""
