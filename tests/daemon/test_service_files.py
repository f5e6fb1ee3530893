import plistlib
import shutil
import subprocess
from pathlib import Path

import pytest

from hippod.base.errors import HippodError
from hippod.daemon.service import Service
from hippod.daemon.service.launchd import Launchd
from hippod.daemon.service.systemd import Systemd

REPOSITORY = Path(__file__).parents[2]
EXAMPLE_UNIT = (REPOSITORY / "systemd/hippod.service").read_text(encoding="utf-8")
EXAMPLE_PLIST = (REPOSITORY / "launchd/hippod.plist").read_bytes()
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
    lines = Systemd(service()).render().splitlines()
    assert r'ExecStart=/opt/hippod --vault "/Größe 100%%h/$$HOME \"a\" \\n <&>" run' in lines
    assert r'Environment="A=/Größe 100%%h/$HOME \"a\" \\n <&>"' in lines


def test_the_unit_is_supervised_and_never_given_up():
    wanted = {"Type=notify", "WatchdogSec=120", "Restart=on-failure", "StartLimitIntervalSec=0"}
    assert wanted <= set(Systemd(service()).render().splitlines())


@needs_systemd
@pytest.mark.parametrize("folder", ["my bin", "100%h Größe", "it's", 'a"b\\c', "$HOME"])
def test_systemd_accepts_a_program_at_any_path(tmp_path, folder):
    verify(tmp_path, Systemd(service(stand_in(tmp_path / folder / "hippod"))).render())


@needs_systemd
def test_systemd_accepts_the_example(tmp_path):
    stand_in(tmp_path / ".local/bin/hippod")
    verify(tmp_path, EXAMPLE_UNIT)


def test_the_plist_keeps_any_path():
    job = plistlib.loads(Launchd(service()).render().encode())
    assert job["ProgramArguments"] == ["/opt/hippod", "--vault", VAULT, "run"]
    assert job["EnvironmentVariables"] == {"A": VAULT}
    assert job["KeepAlive"] == {"SuccessfulExit": False}
    assert job["StandardErrorPath"] == "/logs/hippod-notes.log"


def test_the_example_plist_runs_hippod_from_the_home_folder(tmp_path):
    home = tmp_path / "my home"
    stand_in(home / ".local/bin/hippod")
    (home / "Library/Logs").mkdir(parents=True)
    job = plistlib.loads(EXAMPLE_PLIST)
    subprocess.run(job["ProgramArguments"], env={"HOME": str(home)}, check=True)
    assert (home / "Library/Logs/hippod.log").read_text() == "run\n"


def test_the_examples_differ_from_the_installed_files_only_in_their_paths():
    installed = Service("hippod", ("PROGRAM", "run"), {}, Path("/logs"))
    unit = Systemd(installed).render().replace("PROGRAM", "%h/.local/bin/hippod")
    assert EXAMPLE_UNIT.partition("\n\n")[2] == unit
    job, example = map(plistlib.loads, (Launchd(installed).render().encode(), EXAMPLE_PLIST))
    del job["StandardOutPath"], job["StandardErrorPath"]
    assert example == job | {"ProgramArguments": example["ProgramArguments"]}


@pytest.mark.parametrize("fault", [{"vault": "/a\nb"}, {"vault": "/\udcff"}, {"name": "../a"}])
def test_what_no_file_can_hold_is_refused(fault):
    with pytest.raises(HippodError):
        service(**fault)
