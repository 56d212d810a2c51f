"""The error that users see."""


class MicrosegError(Exception):
    """A fault in the user's input or surroundings. The message names the place, the cause and the way out."""
