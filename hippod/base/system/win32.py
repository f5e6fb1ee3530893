"""Call the functions of Windows that Python's library lacks. Each failure is an OSError."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

assert sys.platform == "win32"  # tells mypy to skip the rest elsewhere

import msvcrt  # noqa: E402
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID, LPWSTR  # noqa: E402

_SHARING_VIOLATION = 32
_READ, _WRITE = 0x80000000, 0x40000000
_SHARE_READ, _SHARE_WRITE, _SHARE_DELETE = 1, 2, 4
_CREATE_NEW, _OPEN_EXISTING = 1, 3
_NO_HANDLE = HANDLE(-1).value
_IGNORE_MERGE_AND_ACL_ERRORS = 2 | 4
_FILE_OBJECT, _TOKEN_QUERY, _TOKEN_USER = 1, 8, 1
_ACCESS_LIST, _INHERITS, _INHERITS_NOTHING = 4, 0x20000000, 0x80000000
_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
_END_SUSPEND_AND_JOIN = 0x1 | 0x800 | 0x100  # rights to a process
_COLOURS = 4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)
for _name in ("CreateFileW", "ReOpenFile", "CreateJobObjectW", "OpenProcess"):
    getattr(_kernel, _name).restype = HANDLE


class _SecurityAttributes(ctypes.Structure):
    """This mirrors the structure SECURITY_ATTRIBUTES."""

    _fields_ = (("size", DWORD), ("descriptor", LPVOID), ("is_inherited", BOOL))


class _JobLimits(ctypes.Structure):
    """This mirrors JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", DWORD * 2),
        ("counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


def _checked(result: Any, path: str | None = None) -> Any:
    if not result or result == _NO_HANDLE:
        code = ctypes.get_last_error()
        raise OSError(0, ctypes.FormatError(code).rstrip(". "), path, code)
    return result


def open_for_reading(path: str, flags: int) -> int:
    """Open a file so that others can still write, rename and delete it. Pass it as `opener`."""
    shared = _SHARE_READ | _SHARE_WRITE | _SHARE_DELETE
    handle = _kernel.CreateFileW(path, DWORD(_READ), shared, None, _OPEN_EXISTING, 0, None)
    return msvcrt.open_osfhandle(_checked(handle, path), flags)


def create_private(path: str, flags: int) -> int:
    """Create a file that only the user can open, from the start. Pass it as `opener`."""
    with _descriptor(_only_the_user("")) as descriptor:
        rights = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
        shared = _SHARE_READ | _SHARE_WRITE
        handle = _kernel.CreateFileW(
            path, DWORD(_WRITE | _READ), shared, ctypes.byref(rights), _CREATE_NEW, 0, None
        )
        return msvcrt.open_osfhandle(_checked(handle, path), flags)


def has_writer(descriptor: int) -> bool:
    """Tell whether any process has the file open for writing."""
    # Opening it again without sharing the right to write fails exactly then.
    original = HANDLE(msvcrt.get_osfhandle(descriptor))
    handle = _kernel.ReOpenFile(original, DWORD(_READ), _SHARE_READ | _SHARE_DELETE, 0)
    if handle == _NO_HANDLE:
        return ctypes.get_last_error() == _SHARING_VIOLATION
    _kernel.CloseHandle(HANDLE(handle))
    return False


def replace_file(target: str, replacement: str, backup: str) -> None:
    """Rename `target` to `backup`, and `replacement` to `target` with the former's attributes."""
    flags = _IGNORE_MERGE_AND_ACL_ERRORS
    _checked(_kernel.ReplaceFileW(target, replacement, backup, flags, None, None), target)


@cache
def user_id() -> str:
    """Return the user's security identifier, such as `S-1-5-21-…`."""
    token, size, text = HANDLE(), DWORD(), LPWSTR()
    _checked(_security.OpenProcessToken(HANDLE(-1), _TOKEN_QUERY, ctypes.byref(token)))
    try:
        user = (LPVOID * 32)()  # a pointer to the identifier, and room for it
        room = ctypes.sizeof(user)
        _checked(_security.GetTokenInformation(token, _TOKEN_USER, user, room, ctypes.byref(size)))
        _checked(_security.ConvertSidToStringSidW(LPVOID(user[0]), ctypes.byref(text)))
        return str(text.value)
    finally:
        _kernel.LocalFree(text)
        _kernel.CloseHandle(token)


def close_folder_to_others(path: str) -> None:
    """Let only the user and the system into a folder, and into all that is made in it."""
    _set_access(path, _only_the_user("OICI"), _INHERITS_NOTHING)


def inherit_access(path: str) -> None:
    """Give a file the permissions that its folder hands down, and no others."""
    _set_access(path, "D:", _INHERITS)


def _only_the_user(inheritance: str) -> str:
    """Describe access for the user and the system alone.

    It names the user rather than "the owner", which in an elevated shell is the administrators.
    """
    return "D:P" + "".join(f"(A;{inheritance};FA;;;{who})" for who in (user_id(), "SY"))


@contextmanager
def _descriptor(text: str) -> Iterator[LPVOID]:
    descriptor = LPVOID()
    convert = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _checked(convert(text, 1, ctypes.byref(descriptor), None))
    try:
        yield descriptor
    finally:
        _kernel.LocalFree(descriptor)


def _set_access(path: str, text: str, inheritance: int) -> None:
    with _descriptor(text) as descriptor:
        entries, unused = LPVOID(), ctypes.byref(BOOL())
        read = _security.GetSecurityDescriptorDacl
        _checked(read(descriptor, unused, ctypes.byref(entries), unused))
        parts = DWORD(_ACCESS_LIST | inheritance)
        write = _security.SetNamedSecurityInfoW
        if code := write(path, _FILE_OBJECT, parts, None, None, entries, None):
            raise ctypes.WinError(code)


@contextmanager
def job_of(process_id: int) -> Iterator[None]:
    """Resume a suspended process in a job, whose processes end with the block or with this one."""
    job = HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
    process = HANDLE(_kernel.OpenProcess(_END_SUSPEND_AND_JOIN, False, process_id))
    try:
        limits = _JobLimits(flags=_KILL_ON_CLOSE)
        size = ctypes.sizeof(limits)
        _checked(_kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), size))
        _checked(_kernel.AssignProcessToJobObject(job, process))
        ctypes.WinDLL("ntdll").NtResumeProcess(process)
        yield
    finally:
        _kernel.TerminateJobObject(job, 1)
        _kernel.CloseHandle(process)
        _kernel.CloseHandle(job)


def show_colours(descriptor: int) -> None:
    """Have a console act on escape sequences. The older one prints them otherwise."""
    console, mode = HANDLE(msvcrt.get_osfhandle(descriptor)), DWORD()
    if _kernel.GetConsoleMode(console, ctypes.byref(mode)):
        _kernel.SetConsoleMode(console, mode.value | _COLOURS)
