import plistlib
import shutil
import subprocess
from pathlib import Path

import pytest

from hippod.base.errors import HippodError
from hippod.daemon.service.files import Service, example_files, launchd_plist, systemd_unit

REPOSITORY = Path(__file__).parents[2]
VAULT = '/Größe 100%h/$HOME "a" \\n <&>'
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd here")


def service(program="/opt/hippod", vault=VAULT, name="hippod-notes"):
    return Service(name, (str(program), "--vault", vault, "run"), {"A": VAULT}, Path("/logs"))


def stand_in(path):
    path.parent.mkdir(parents=True)
    path.write_text('#!/bin/sh\necho "$@"\n')
    path.chmod(0o755)
    return path


def verify(folder, text):
    unit = folder / "hippod.service"
    unit.write_text(text, encoding="utf-8")
    result = subprocess.run(
        [shutil.which("systemd-analyze"), "--user", "verify", "--recursive-errors=no", unit],
        env={"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert unit.name not in result.stderr


def test_the_unit_escapes_what_systemd_would_expand():
    lines = systemd_unit(service()).splitlines()
    assert r'ExecStart=/opt/hippod --vault "/Größe 100%%h/$$HOME \"a\" \\n <&>" run' in lines
    assert r'Environment="A=/Größe 100%%h/$HOME \"a\" \\n <&>"' in lines


def test_the_unit_is_supervised_and_never_given_up():
    wanted = {"Type=notify", "WatchdogSec=120", "Restart=on-failure", "StartLimitIntervalSec=0"}
    assert wanted <= set(systemd_unit(service()).splitlines())


@needs_systemd
@pytest.mark.parametrize("folder", ["my bin", "100%h Größe", "it's", 'a"b\\c', "$HOME"])
def test_systemd_accepts_a_program_at_any_path(tmp_path, folder):
    verify(tmp_path, systemd_unit(service(stand_in(tmp_path / folder / "hippod"))))


@needs_systemd
def test_systemd_accepts_the_example(tmp_path):
    stand_in(tmp_path / ".local/bin/hippod")
    verify(tmp_path, example_files()["systemd/hippod.service"])


def test_the_plist_keeps_any_path():
    job = plistlib.loads(launchd_plist(service()).encode())
    assert job["ProgramArguments"] == ["/opt/hippod", "--vault", VAULT, "run"]
    assert job["EnvironmentVariables"] == {"A": VAULT}
    assert job["KeepAlive"] == {"SuccessfulExit": False}
    assert job["StandardErrorPath"] == "/logs/hippod-notes.log"


def test_the_example_plist_runs_hippod_from_the_home_folder(tmp_path):
    home = tmp_path / "my home"
    stand_in(home / ".local/bin/hippod")
    (home / "Library/Logs").mkdir(parents=True)
    job = plistlib.loads(example_files()["launchd/hippod.plist"].encode())
    subprocess.run(job["ProgramArguments"], env={"HOME": str(home)}, check=True)
    assert (home / "Library/Logs/hippod.log").read_text() == "run\n"


@pytest.mark.parametrize("name", example_files())
def test_the_examples_equal_their_source(name):
    assert (REPOSITORY / name).read_text(encoding="utf-8") == example_files()[name]


@pytest.mark.parametrize("fault", [{"vault": "/a\nb"}, {"vault": "/\udcff"}, {"name": "../a"}])
def test_what_no_file_can_hold_is_refused(fault):
    with pytest.raises(HippodError):
        service(**fault)
