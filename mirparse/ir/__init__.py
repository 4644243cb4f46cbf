"""The IR module, which is kept as text."""
