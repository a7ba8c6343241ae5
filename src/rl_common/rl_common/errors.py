"""The two ways a command ends badly."""


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the fix."""


class JobError(Exception):
    """The input was valid but the job could not be done."""
