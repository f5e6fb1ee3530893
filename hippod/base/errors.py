"""Define the errors that a user can cause, each with its cause and its remedy."""

_FRAMES_NAMED = 3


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
    """One file cannot be read or written. Its content is then unknown, and never taken as empty."""

    def __init__(self, path: str, cause: str, remedy: str) -> None:
        super().__init__(f"{path}: {cause}", remedy)
        self.path = path
        self.message = f"{cause} {remedy}"


def internal_error(error: BaseException) -> str:
    """Describe a bug by its kind and place. Its message is left out: it could quote a note."""
    import traceback

    frames = reversed(traceback.extract_tb(error.__traceback__)[-_FRAMES_NAMED:])
    places = " < ".join(f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in frames)
    return f"Internal error: {type(error).__name__} at {places}. Please report it."
