"""The errors that users see."""


class InputError(Exception):
    """Bad usage or input. The message is one line, and names the cause."""


class TooLargeError(InputError):
    """The input is past one of the stated limits."""
