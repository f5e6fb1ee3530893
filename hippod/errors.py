"""Errors that a user can cause, each with its cause and its remedy."""


class HippodError(Exception):
    """Something is wrong with the call or the set-up. The command exits with status 2."""

    exit_code = 2

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause
        self.remedy = remedy


class RefusedError(HippodError):
    """The call was understood, and hippod will not or cannot carry it out now."""

    exit_code = 1


class FileError(RefusedError):
    """One file cannot be read or written. Its content is unknown, never taken as empty."""

    def __init__(self, path: str, cause: str, remedy: str) -> None:
        super().__init__(f"{path}: {cause}", remedy)
        self.path = path
        self.message = f"{cause} {remedy}"
