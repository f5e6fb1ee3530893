"""What each system has to provide, and the cases that only one of them has."""

import ast
import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from hippod.agents import AGENTS
from hippod.agents.parts import HookList, join_for_powershell, split_for_powershell
from hippod.base import channel, storage, system
from hippod.base.errors import FileError
from hippod.cache import database
from hippod.markdown.inline import find_links, link_to
from hippod.memory.reach import covering
from hippod.vault import reader

on_windows = pytest.mark.skipif(not system.IS_WINDOWS, reason="only Windows does this")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses calls of Linux")


def public_names(module):
    tree = ast.parse(Path(system.__file__).with_name(f"{module}.py").read_bytes())
    names = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    names |= {node.target.id for node in tree.body if isinstance(node, ast.AnnAssign)}
    names |= {node.targets[0].id for node in tree.body if isinstance(node, ast.Assign)}
    return {name for name in names if not name.startswith("_")}


def test_both_families_offer_the_same_names():
    assert public_names("windows") == public_names("posix")


@pytest.fixture
def files(tmp_path):
    staged, target = tmp_path / "staged", tmp_path / "Note.md"
    staged.write_bytes(b"# Note\nnew\n")
    target.write_bytes(b"# Note\nold\n")
    return staged, target


def test_an_exchange_waits_for_a_program_that_has_the_file_open(files):
    staged, target = files
    closer = threading.Timer(0.2, open(target, "rb").close)  # noqa: SIM115
    closer.start()
    system.exchange(staged, target)
    closer.join()
    assert (target.read_bytes(), staged.read_bytes()) == (b"# Note\nnew\n", b"# Note\nold\n")
    assert sorted(target.parent.iterdir()) == sorted(files)


@on_windows
@pytest.mark.parametrize(
    ("saved_meanwhile", "expected"),
    [
        (None, b"# Note\nold\n"),
        (b"appended\n", b"# Note\nold\nappended\n"),
        (b"# Note\nrewritten\n", b"# Note\nrewritten\n"),
    ],
)
def test_a_crash_between_the_steps_of_replacefile_loses_nothing(files, saved_meanwhile, expected):
    staged, target = files
    target.rename(staged.with_name(".staged"))
    if saved_meanwhile:
        target.write_bytes(saved_meanwhile)
    system.conclude(staged, target)
    assert target.read_bytes() == expected
    assert sorted(target.parent.iterdir()) == sorted(files)


@on_windows
@pytest.mark.parametrize(("role", "kind"), [("profile", "preference"), ("long_term", "fact")])
def test_the_next_command_puts_back_a_note_that_a_crash_left_nameless(vault, role, kind):
    class Crash(BaseException):
        pass

    def stop_halfway(target, replacement, backup):
        if target != str(note):
            return replace_file(target, replacement, backup)
        os.rename(target, backup)
        raise Crash

    note, replace_file = vault.file(role), system.win32.replace_file
    vault.add_by_hand("profile", "Do not record", "- quillwort")
    vault.save("tea", findings=f"[F1] [{kind}] My tea is green")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Crash):
        patch.setattr(system.win32, "replace_file", stop_halfway)
        vault.save("bike", findings=f"[F1] [{kind}] I ride a folding bike")
    assert not note.exists()
    vault.json("sync")
    assert [vault.text(role).count(words) for words in ("is green", "folding bike")] == [1, 1]
    assert not list(vault.root.rglob("*.hippod-tmp"))


@on_windows
def test_a_reader_does_not_take_a_note_for_missing_between_those_steps(files):
    _, target = files
    kept = target.rename(target.with_name("..1a2b.hippod-tmp"))
    threading.Timer(0.05, kept.rename, [target]).start()
    assert reader.read_bytes(target, target.name, 100) == b"# Note\nold\n"


@on_windows
def test_every_folder_means_every_drive():
    assert covering(Path("Q:/code/shop"), ["/"]) == Path("Q:/")


def test_a_note_that_stays_open_for_writing_is_filed_into_later(vault):
    with open(vault.file("long_term"), "ab"):
        vault.write_log("shed", findings="[F1] [fact] The shed is green")
        vault.run("sync")
    vault.json("sync")
    assert vault.text("long_term").count("The shed is green") == 1


@on_linux
def test_a_write_keeps_extended_attributes(vault):
    try:
        os.setxattr(vault.file("long_term"), "user.xdg.tags", b"red")
    except OSError:
        pytest.skip("this file system has none")
    vault.save("shed", findings="[F1] [fact] The shed is green")
    assert "shed" in vault.text("long_term")
    assert os.getxattr(vault.file("long_term"), "user.xdg.tags") == b"red"


@on_linux
def test_a_file_that_icloud_has_evicted_is_not_taken_for_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr(system, "IS_MACOS", True)
    assert reader.read_bytes(tmp_path / "Profile.md", "Profile.md", 100) is None
    (tmp_path / ".Profile.md.icloud").touch()
    with pytest.raises(FileError, match="evicted"):
        reader.read_bytes(tmp_path / "Profile.md", "Profile.md", 100)


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_cache_is_erased_while_another_connection_has_it_open(tmp_path, is_damaged):
    path = tmp_path / "cache.sqlite"
    if is_damaged:
        path.write_bytes(b"quillwort" * 1000)
    with closing(sqlite3.connect(path) if is_damaged else database.connect(path)) as db:
        if not is_damaged:
            database.create(db, "quillwort", lambda: None)
        database.delete(path)
        assert not any(b"quillwort" in file.read_bytes() for file in tmp_path.iterdir())
        with closing(database.connect(path)) as fresh:
            assert database.basis_of(fresh) is None


def test_the_socket_carries_a_request_and_is_gone_with_its_listener(tmp_path):
    path = str(tmp_path / "sockets" / "a")

    def echo():
        with listener.accept()[0] as client:
            client.sendall(channel.receive(client, time.monotonic() + 30))

    with system.listen(path) as listener:
        threading.Thread(target=echo, daemon=True).start()
        assert channel.ask(path, channel.MODEL, b"body", 30) == b"model\nbody"
    with pytest.raises(ConnectionRefusedError):
        channel.ask(path, channel.MODEL, b"body", 30)


@on_windows
def test_a_client_without_the_secret_is_turned_away(tmp_path):
    with (
        system.listen(str(tmp_path / "a")) as listener,
        socket.create_connection(listener.getsockname()) as client,
    ):
        client.sendall(b"0" * 32 + b"prompt\n")
        with pytest.raises(PermissionError):
            listener.accept()


@on_windows
def test_a_private_file_is_open_only_to_the_user_and_the_system(tmp_path):
    import ctypes

    path = tmp_path / "state" / "key"
    storage.write_private(path, b"key")
    security = ctypes.windll.advapi32
    for each in (path, path.parent):
        descriptor, text = ctypes.create_string_buffer(4096), ctypes.c_wchar_p()
        size = ctypes.byref(ctypes.c_ulong())
        assert security.GetFileSecurityW(str(each), 4, descriptor, 4096, size)
        as_text = security.ConvertSecurityDescriptorToStringSecurityDescriptorW
        assert as_text(descriptor, 1, 4, ctypes.byref(text), None)
        allowed = {entry.rpartition(";")[2] for entry in text.value.split(")")[:-1]}
        assert allowed == {system.user_name(), "SY"}


@on_windows
def test_a_batch_file_is_never_handed_what_cmd_would_run(tmp_path):
    (tmp_path / "agent.cmd").write_text("@echo %*")
    with (
        pytest.raises(ValueError, match="batch file"),
        system.started_apart([str(tmp_path / "agent.cmd"), "two\nlines"]),
    ):
        pass


@on_windows
def test_the_program_behind_a_batch_file_of_npm_gets_its_arguments_whole():
    shim = Path(sys.executable).with_name(f"hippod-test-{os.getpid()}.cmd")
    shim.write_text('@ECHO off\nSET dp0=%~dp0\n"%dp0%\\python.exe"   %*\n')
    argv = [str(shim), "-c", "import sys; print(sys.argv[1:])", 'a\n"b" & %PATH%']
    try:
        with system.started_apart(argv, stdout=subprocess.PIPE) as child:
            assert ast.literal_eval(child.communicate()[0].decode()) == argv[3:]
    finally:
        shim.unlink()


@pytest.mark.parametrize(
    ("argv", "line"),
    [
        (["C:/bin/hippod.exe", "--vault", "D:/Notes"], "C:/bin/hippod.exe --vault D:/Notes"),
        (["C:/bin/hippod.exe", "D:/$a `b; c"], "C:/bin/hippod.exe 'D:/$a `b; c'"),
        (
            ["C:/A B/hippod.exe", "D:/Jo's", "D:/Jo’s"],
            "& 'C:/A B/hippod.exe' 'D:/Jo''s' 'D:/Jo’’s'",
        ),
    ],
)
def test_a_command_is_quoted_for_powershell_and_read_back(argv, line):
    assert join_for_powershell(argv) == line
    assert split_for_powershell(line) == argv


@on_windows
@pytest.mark.parametrize("name", AGENTS)
def test_each_agent_gets_its_hooks_in_the_syntax_of_its_shell(name):
    hooks, command = HookList(AGENTS[name]), ["C:/Jo Doe/hippod.exe", "--vault", "D:/Jo's"]
    text = hooks.added("", command)
    assert ('"& ' in text) == (name != "claude-code")
    assert hooks.commands(text)[0] == [*command, "hook", name]
    assert hooks.added(text, command) == text
    assert "hippod" not in hooks.removed(text)


def test_a_link_to_a_drive_of_windows_reads_the_same_everywhere():
    link = link_to("D:/Old logs/shed", "Results")
    assert link == "[shed](file:///D:/Old%20logs/shed.md#Results)"
    assert find_links(link)[0].note == "D:/Old logs/shed.md"


def test_the_memory_folder_cannot_get_the_name_of_a_device(vault):
    assert "cannot be the memory folder's name" in vault.run("move", "Aux").err
