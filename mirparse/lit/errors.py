"""The one way in which --update-checks fails."""


class UpdateError(Exception):
    """The test's CHECK lines cannot be written."""
