"""Provide files, sockets and processes on Linux and macOS, under the names of `windows.py`."""

from __future__ import annotations

import errno
import os
import signal
import stat
import sys
from contextlib import contextmanager, suppress
from operator import attrgetter

TYPE_CHECKING = False  # as in `typing`, which is costly too
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from pathlib import Path
    from socket import socket
    from subprocess import Popen
    from typing import IO, Any, BinaryIO, TypeVar

    T = TypeVar("T")

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
PROGRAM_NAME = "hippod"
CLOCK_TICK_NS = 10_000_000  # file times advance in steps of up to this

# These two run for every file of a vault, so they are built-ins rather than functions of ours.
slashed: Callable[[object], str] = str  # spells a path with `/`
changed_ns: Callable[[os.stat_result], int] = attrgetter("st_ctime_ns")  # a file's last change

_IS_MACOS = sys.platform == "darwin"
_AT_FDCWD = -100
_SWAP = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
_COPY_ACL_AND_ATTRIBUTES = 1 | 4  # for macOS's `copyfile`
_SOCKET_PATH_BYTES = 103  # the limit of macOS; that of Linux is 107
_NOTIFY_SECONDS = 5
_NOTIFY_SCRIPT = (
    *("-e", "on run argv"),
    *("-e", 'display notification (item 1 of argv) with title "hippod"'),
    *("-e", "end run"),
)


def prepare_process() -> None:
    """Start anew in UTF-8 mode under a legacy locale, since vaults are named in UTF-8."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-m", "hippod", *sys.argv[1:]])


def patiently(step: Callable[[], T]) -> T:
    """Run a step that opens, renames or deletes a file. Only Windows has to try again."""
    return step()


def make_private_folder(path: Path) -> None:
    """Make the folder, if it is missing, so that only its owner can open it."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def open_new(path: Path, mode: int) -> BinaryIO:
    """Create a file for writing. Raises FileExistsError if the name is taken."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def open_without_waiting(path: Path) -> BinaryIO:
    """Open a file for reading, and never hang if a pipe has just taken its place."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))


def set_mode(path: Path, mode: int) -> None:
    """Set a file's permissions, where the file system has any. FAT has none."""
    with suppress(OSError):
        path.chmod(stat.S_IMODE(mode))


def copy_attributes(source: Path, target: Path) -> None:
    """Give `target` the owner, permissions and tags of `source`, as far as that is allowed."""
    status = source.stat()
    with suppress(OSError):  # only root may give a file away
        os.chown(target, status.st_uid, status.st_gid)
    if sys.platform == "linux":
        with suppress(OSError):  # not every file system has extended attributes
            for name in os.listxattr(source):
                with suppress(PermissionError):
                    os.setxattr(target, name, os.getxattr(source, name))
    elif _IS_MACOS:
        import ctypes

        names = os.fsencode(source), os.fsencode(target)
        ctypes.CDLL(None).copyfile(*names, None, _COPY_ACL_AND_ATTRIBUTES)
    set_mode(target, status.st_mode)


def is_being_written(descriptor: int) -> bool | None:
    """Tell whether any process has the file open for writing, or None where that is unknown.

    If none has, a lease keeps writers waiting until the descriptor is closed.
    """
    if sys.platform != "linux":
        return None
    import fcntl

    try:
        # A broken lease is signalled, by default fatally; SIGURG is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return True if error.errno == errno.EAGAIN else None
    return False


def exchange(staged: Path, target: Path) -> None:
    """Swap two files, so that the replaced version is kept and can be checked for late edits."""
    if _swap_at_once(os.fsencode(staged), os.fsencode(target)):
        return
    kept = _kept(staged)
    try:
        os.link(target, kept)
    except FileNotFoundError:
        raise
    except OSError:  # FAT and some network drives have no hard links either
        kept.write_bytes(target.read_bytes())
    staged.replace(target)
    kept.replace(staged)


def conclude(staged: Path, target: Path) -> None:
    """Finish or take back an interrupted exchange, where an exchange takes several steps."""
    kept = _kept(staged)
    if staged.exists():
        kept.unlink(missing_ok=True)
    elif kept.exists():
        kept.replace(staged)


def across_exchange(target: Path, read: Callable[[], T]) -> T:
    """Read a file that another process may be exchanging. Here it is never missing meanwhile."""
    return read()


def _kept(staged: Path) -> Path:
    """Return the name that the replaced version has in the middle of an exchange."""
    return staged.with_name(f".{staged.name}")


def _swap_at_once(first: bytes, second: bytes) -> bool:
    """Swap two names in one system call, and tell whether the file system could."""
    import ctypes

    libc = ctypes.CDLL(None)
    try:
        if _IS_MACOS:
            return bool(libc.renamex_np(first, second, _SWAP) == 0)
        return bool(libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _SWAP) == 0)
    except AttributeError:
        return False


def machine_id() -> str:
    """Return a text that tells this computer from others."""
    with suppress(OSError), open("/etc/machine-id") as file:
        if machine := file.read().strip():
            return machine
    import socket
    import uuid

    return f"{socket.gethostname()}:{uuid.getnode()}"


def socket_folder() -> str:
    """Return the folder of the daemons' sockets, which lies in hippod's state folder."""
    usual = "~/Library/Application Support" if _IS_MACOS else "~/.local/state"
    state = os.environ.get("XDG_STATE_HOME", "").strip() or os.path.expanduser(usual)
    return os.path.join(state, "hippod", "sockets")


def listen(path: str) -> socket:
    """Open a socket that only the user can reach, in place of any that a dead process has left."""
    import socket

    folder = os.path.dirname(path)
    os.makedirs(folder, 0o700, exist_ok=True)
    os.chmod(folder, 0o700)
    if os.path.lexists(path):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    try:
        _at_socket(path, listener.bind)
        os.chmod(path, 0o600)
        listener.listen()
    except OSError:
        listener.close()
        raise
    return listener


@contextmanager
def connected(path: str, patience: float) -> Iterator[socket]:
    """Connect to what `listen` has opened. Raises OSError if nobody listens."""
    import socket

    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(patience)
        _at_socket(path, connection.connect)
        yield connection


def _at_socket(path: str, bind_or_connect: Callable[[str], None]) -> None:
    """Use a socket's path. On Linux, one that is too long is reached through its open folder."""
    if sys.platform != "linux" or len(os.fsencode(path)) <= _SOCKET_PATH_BYTES:
        bind_or_connect(path)
        return
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        bind_or_connect(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
    finally:
        os.close(folder)


def within(seconds: float, work: Callable[[], T]) -> T:
    """Return what `work` returns, or raise TimeoutError once the seconds have passed.

    Call it only from the main thread of a process that ends soon.
    """

    def give_up(_signal: int, _frame: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, max(seconds, 0.001))
    try:
        return work()
    finally:
        signal.alarm(0)


def has_input(pipe: IO[Any], patience: float | None) -> bool:
    """Wait until a pipe can be read or has closed, and tell whether that came in time."""
    import select

    return bool(select.select([pipe], [], [], patience)[0])


@contextmanager
def started_apart(argv: Sequence[str], **options: Any) -> Iterator[Popen[bytes]]:
    """Start a program as `Popen` does. Nothing that it has started outlives the block."""
    import subprocess

    child = subprocess.Popen(argv, start_new_session=True, **options)
    try:
        yield child
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def user_name() -> str:
    """Return the name by which the service manager knows the user."""
    return str(os.getuid())


def notify_desktop(message: str) -> None:
    """Show a notification, if there is a desktop. Never pass a path or text from a note."""
    import subprocess

    if _IS_MACOS:
        command = ["osascript", *_NOTIFY_SCRIPT, message]
    elif any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"))):
        command = ["notify-send", "--app-name=hippod", "--urgency=critical", "hippod", message]
    else:
        return
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_NOTIFY_SECONDS
        )
