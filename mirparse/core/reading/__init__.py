"""From a file's text to a resolved model."""
