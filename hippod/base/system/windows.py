"""Provide files, sockets and processes on Windows, under the names of `posix.py`."""

from __future__ import annotations

import errno
import os
import signal
import socket
import sys
import time
from contextlib import contextmanager, suppress
from operator import attrgetter

assert sys.platform == "win32"  # tells mypy to skip the rest elsewhere

from hippod.base.system import win32  # noqa: E402

TYPE_CHECKING = False  # as in `typing`, which is costly to import
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from pathlib import Path
    from subprocess import Popen
    from typing import IO, Any, BinaryIO, TypeVar

    T = TypeVar("T")

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGBREAK)
PROGRAM_NAME = "hippod.exe"
CLOCK_TICK_NS = 16_000_000

changed_ns: Callable[[os.stat_result], int] = attrgetter("st_mtime_ns")  # ctime is the birth

_BUSY_SECONDS = 2.0  # a virus scanner or a sync client lets go of a file by then
_EXCHANGE_SECONDS = 0.5
_KEPT_FILES = "..*.hippod-tmp"  # what `_kept` makes of a staged file's name
_POLL_SECONDS = 0.002
_NOT_MOVED = (1175, 1176, 1177)  # the errors with which ReplaceFile stops between its steps
_LOOPBACK = "127.0.0.1"
_SECRET_BYTES = 32
_GREETING_SECONDS = 0.2
_SUSPENDED = 4
_NPM_TARGET = r'"%~?dp0%?\\([^"]+)"\s+%\*'
_NOTIFY_SCRIPT = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing;"
    "$icon = New-Object Windows.Forms.NotifyIcon;"
    "$icon.Icon = [Drawing.SystemIcons]::Warning; $icon.Visible = $true;"
    "$icon.ShowBalloonTip(10000, 'hippod', $env:HIPPOD_MESSAGE, 'Warning');"
    "Start-Sleep 10; $icon.Dispose()"
)


def slashed(path: object) -> str:
    """Spell a path with `/`, which Windows accepts too."""
    return str(path).replace("\\", "/")


def prepare_process() -> None:
    """Have the console show colours, and never take a program from the working folder."""
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    for descriptor in filter(os.isatty, (1, 2)):
        win32.show_colours(descriptor)


def patiently(step: Callable[[], T]) -> T:
    """Run a step that opens, renames or deletes a file, again while the file is busy."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            return step()
        except OSError as error:
            is_busy = isinstance(error, PermissionError) or error.winerror in _NOT_MOVED
            if not is_busy or time.monotonic() > deadline:
                raise
        time.sleep(_POLL_SECONDS)


def make_private_folder(path: Path) -> None:
    """Make the folder, if it is missing, so that only the user can open it."""
    if not path.is_dir():
        path.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # FAT has no permissions
            win32.close_folder_to_others(str(path))


def open_new(path: Path, mode: int) -> BinaryIO:
    """Create a file for writing. Raises FileExistsError if the name is taken."""
    return open(str(path), "xb", opener=None if mode & 0o077 else win32.create_private)


def open_without_waiting(path: Path) -> BinaryIO:
    """Open a file for reading, without standing in the way of an editor's save."""
    return patiently(lambda: open(str(path), "rb", opener=win32.open_for_reading))


def set_mode(path: Path, mode: int) -> None:
    """Give a file that need not be private the permissions of its folder."""
    if mode & 0o077:
        with suppress(OSError):
            win32.inherit_access(str(path))


def copy_attributes(source: Path, target: Path) -> None:
    """Prepare `target` for an exchange, which gives it the attributes of `source`."""
    set_mode(target, source.stat().st_mode)


def is_being_written(descriptor: int) -> bool | None:
    """Return True if a process has the file open for writing, and else None.

    Windows has no lease that would keep the next writer waiting, so "no" is never certain.
    """
    return win32.has_writer(descriptor) or None


def exchange(staged: Path, target: Path) -> None:
    """Swap two files, so that the replaced version is kept and can be checked for late edits."""
    kept = _kept(staged)

    def replace() -> None:
        try:
            win32.replace_file(str(target), str(staged), str(kept))
        except OSError:
            conclude(staged, target)
            raise

    is_read_only = not os.access(target, os.W_OK)
    if is_read_only:  # as elsewhere, a file is replaced whatever its mode, and keeps it
        target.chmod(0o666)
    try:
        patiently(replace)
        patiently(lambda: kept.replace(staged))
    finally:
        if is_read_only:
            target.chmod(0o444)


def conclude(staged: Path, target: Path) -> None:
    """Finish or take back an interrupted exchange. Between its two steps there is no `target`."""
    kept = _kept(staged)
    if kept.exists():
        patiently(lambda: _put_back(kept, target) if staged.exists() else kept.replace(staged))


def across_exchange(target: Path, read: Callable[[], T]) -> T:
    """Read a file that another process may be exchanging, during which it is missing a moment."""
    with suppress(FileNotFoundError):
        return read()
    deadline = time.monotonic() + _EXCHANGE_SECONDS
    while any(target.parent.glob(_KEPT_FILES)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return read()


def _kept(staged: Path) -> Path:
    """Return the name that the replaced version has in the middle of an exchange."""
    return staged.with_name(f".{staged.name}")


def _put_back(kept: Path, target: Path) -> None:
    """Give the old version its name again, together with what was saved under it meanwhile.

    That save is renamed before it is read, so that no editor can add to it unseen.
    """
    late = _kept(kept)
    while True:
        if late.exists():
            _merge_late_save(late, kept)
        with suppress(FileExistsError):
            kept.rename(target)
            return
        with suppress(FileNotFoundError):
            target.rename(late)


def _merge_late_save(late: Path, kept: Path) -> None:
    """Let a late save replace the old version if it is a whole note, and else append it."""
    with open_without_waiting(late) as file:
        if win32.has_writer(file.fileno()):
            raise PermissionError(errno.EACCES, "Another program is saving it", str(late))
        old, theirs = kept.read_bytes(), file.read()
    if theirs.startswith(old.partition(b"\n")[0]):
        late.replace(kept)
        return
    if not old.endswith(theirs):  # as it does after a crash just here
        with open(kept, "ab") as file:
            file.write(theirs)
    late.unlink()


def machine_id() -> str:
    """Return a text that tells this computer from others."""
    import winreg

    place, rights = r"SOFTWARE\Microsoft\Cryptography", winreg.KEY_READ | winreg.KEY_WOW64_64KEY
    with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place, access=rights) as key:
        return str(winreg.QueryValueEx(key, "MachineGuid")[0])
    return socket.gethostname()


def socket_folder() -> str:
    """Return the folder of the daemons' addresses, without the time to import platformdirs."""
    local = os.environ.get("WIN_PD_OVERRIDE_LOCAL_APPDATA") or os.environ.get("LOCALAPPDATA")
    return os.path.join(local or os.path.expanduser(r"~\AppData\Local"), "hippod", "sockets")


class _Listener(socket.socket):
    """A listener uses a port on the loopback address, since Python has no Unix sockets here.

    A private file holds the port and a secret, with which a client has to begin. The file stays
    open for writing, and so a client can tell that the port has not passed to another program.
    """

    secret = b""
    address_file: BinaryIO | None = None

    def accept(self) -> tuple[socket.socket, Any]:
        """Return the next client. Raises PermissionError if it does not send the secret."""
        from hmac import compare_digest

        client, address = super().accept()
        with suppress(OSError):
            client.settimeout(_GREETING_SECONDS)
            if compare_digest(client.recv(_SECRET_BYTES), self.secret):
                return client, address
        client.close()
        raise PermissionError

    def close(self) -> None:
        """Close the port and the file that names it."""
        if self.address_file:
            self.address_file.close()
        super().close()


def listen(path: str) -> socket.socket:
    """Open a socket that only the user can reach, in place of any that a dead process has left."""
    from pathlib import Path

    file, listener = Path(path), _Listener()
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        listener.bind((_LOOPBACK, 0))
        listener.listen()
        make_private_folder(file.parent)
        patiently(lambda: file.unlink(missing_ok=True))
        listener.secret = os.urandom(_SECRET_BYTES // 2).hex().encode()
        listener.address_file = patiently(lambda: open_new(file, 0o600))
        listener.address_file.write(b"1 %d %s" % (listener.getsockname()[1], listener.secret))
        listener.address_file.flush()
    except OSError:
        listener.close()
        raise
    return listener


@contextmanager
def connected(path: str, patience: float) -> Iterator[socket.socket]:
    """Connect to what `listen` has opened. Raises OSError if nobody listens."""
    with open(path, "rb", opener=win32.open_for_reading) as file:
        words = file.read().split() if win32.has_writer(file.fileno()) else []
    if len(words) != 3 or words[0] != b"1":
        raise ConnectionRefusedError
    with socket.socket() as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(max(patience, _GREETING_SECONDS))
        connection.connect((_LOOPBACK, int(words[1])))
        connection.sendall(words[2])
        yield connection


def within(seconds: float, work: Callable[[], T]) -> T:
    """Return what `work` returns, or raise TimeoutError once the seconds have passed.

    Call it only from the main thread of a process that ends soon: nothing interrupts a thread
    here, so work that is late goes on until then.
    """
    from threading import Thread

    results: list[T] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    thread = Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not results:
        raise errors[0] if errors else TimeoutError
    return results[0]


def has_input(pipe: IO[Any], patience: float | None) -> bool:
    """Wait until a pipe can be read or has closed, and tell whether that came in time."""
    import _winapi
    import msvcrt

    if patience is None:
        return True  # reading will do the waiting
    deadline, handle = time.monotonic() + patience, msvcrt.get_osfhandle(pipe.fileno())
    with suppress(BrokenPipeError):
        while not _winapi.PeekNamedPipe(handle)[0]:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_SECONDS)
    return True


@contextmanager
def started_apart(argv: Sequence[str], **options: Any) -> Iterator[Popen[bytes]]:
    """Start a program as `Popen` does, with no window. Nothing that it starts outlives the block.

    Raises ValueError for a batch file with arguments that `cmd.exe` would read as commands.
    """
    import subprocess

    flags = subprocess.CREATE_NO_WINDOW | _SUSPENDED
    child = subprocess.Popen(_bypassing_cmd(*argv), creationflags=flags, **options)
    try:
        with win32.job_of(child.pid):
            yield child
    finally:
        child.kill()
        child.wait()


def _bypassing_cmd(program: str, *arguments: str) -> list[str]:
    """Return the command behind one of npm's batch files, as `cmd.exe` would garble arguments."""
    import re
    import shutil

    if not program.lower().endswith((".cmd", ".bat")):
        return [program, *arguments]
    with open(program, errors="replace") as file:
        found = re.search(_NPM_TARGET, file.read())
    target = os.path.join(os.path.dirname(program), found[1]) if found else ""
    if target.endswith(".exe"):
        return [target, *arguments]
    if target.endswith((".js", ".mjs", ".cjs")):
        node = shutil.which(os.path.join(os.path.dirname(program), "node.exe"))
        return [node or shutil.which("node.exe") or "node.exe", target, *arguments]
    if any(re.search(r'[\r\n"%&|<>^]', word) for word in arguments):
        raise ValueError("a batch file cannot be handed these arguments")
    return [program, *arguments]


def user_name() -> str:
    """Return the name by which the service manager knows the user."""
    return win32.user_id()


def notify_desktop(message: str) -> None:
    """Show a notification. Never pass a path or text from a note."""
    import subprocess

    shell = os.path.expandvars(r"%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe")
    with suppress(OSError):
        subprocess.Popen(  # not waited for: the notification goes when PowerShell ends
            [shell, "-NoProfile", "-NonInteractive", "-Command", _NOTIFY_SCRIPT],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"HIPPOD_MESSAGE": message},
            creationflags=subprocess.CREATE_NO_WINDOW,
        )
