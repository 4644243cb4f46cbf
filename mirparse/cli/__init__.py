"""The `mirparse` command."""
