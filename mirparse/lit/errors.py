"""The ways in which --update-checks fails."""


class UpdateError(Exception):
    """The test's CHECK lines cannot be written."""


class NotGenerated(UpdateError):
    """The file is not a test whose CHECK lines are generated from MIR."""
