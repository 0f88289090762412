"""The one exception that TensorMorph raises for a problem that the user can mend."""


class TensorMorphError(Exception):
    """A failure whose message names the cause. The command prints it without a traceback."""
