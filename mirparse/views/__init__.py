"""Other ways to look at a model."""
