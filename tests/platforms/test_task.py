"""The service of Windows. No test reaches the real Task Scheduler."""

import sys
from xml.etree import ElementTree

import pytest

from hippod.base import system
from hippod.daemon.service.task_scheduler import OUTPUT_FILE, TaskScheduler, keep
from tests.support import wait_for

# Like the Task Scheduler, this starts the task's command line as it stands, and ends that process.
SCHTASKS = """
import os, pathlib, subprocess, sys
from xml.etree import ElementTree
verb, here = sys.argv[1], pathlib.Path(__file__).parent
task, pid = here / "task.xml", here / "pid"
if verb == "/Create":
    task.write_bytes(pathlib.Path(sys.argv[-1]).read_bytes())
elif not task.exists():
    sys.exit(1)
elif verb == "/Delete":
    task.unlink()
elif verb == "/End":
    os.kill(int(pid.read_text()), 9)
elif verb == "/Run":
    line = " ".join(part.text for part in ElementTree.parse(task).find(".//{*}Exec"))
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    pid.write_text(str(subprocess.Popen(line, **quiet).pid))
"""


def test_the_task_starts_at_logon_without_a_window_or_special_rights(installed):
    shown = installed.json("service", "show", "--platform", "task-scheduler")["content"]
    task = ElementTree.fromstring(shown.encode("utf-16"))
    assert task.findtext(".//{*}LogonTrigger/{*}UserId") == system.user_name()
    assert task.findtext(".//{*}RunLevel") == "LeastPrivilege"
    assert task.findtext(".//{*}Command").endswith('pythonw.exe"')
    assert task.findtext(".//{*}Arguments").endswith(f'--vault "{installed.root.as_posix()}" run')


def test_the_keeper_starts_a_failing_command_again_until_it_succeeds(tmp_path):
    program = "import os, sys; open(sys.argv[1], 'a').write('x'); print(os.environ['A'])\n"
    program += "sys.exit(os.path.getsize(sys.argv[1]) < 3)"
    keep(tmp_path, {"A": "b"}, [sys.executable, "-S", "-c", program, str(tmp_path / "runs")], 0)
    assert (tmp_path / "runs").read_text() == "xxx"
    assert (tmp_path / OUTPUT_FILE).read_text() == "b\n"


def test_a_task_that_is_refused_leaves_no_file(vault, monkeypatch):
    refusing = (sys.executable, "-S", "-c", "raise SystemExit('Access is denied.')")
    monkeypatch.setattr(TaskScheduler, "program", refusing)
    assert "Access is denied" in vault.run("service", "install", "--platform", "task-scheduler").err
    assert not vault.json("service", "status", "--platform", "task-scheduler")["installed"]


@pytest.mark.skipif(not system.IS_WINDOWS, reason="it starts pythonw.exe")
def test_the_task_runs_the_daemon_and_takes_it_along_when_it_ends(installed, tmp_path, monkeypatch):
    (tmp_path / "schtasks.py").write_text(SCHTASKS)
    monkeypatch.setattr(TaskScheduler, "program", (sys.executable, str(tmp_path / "schtasks.py")))
    installed.json("service", "install")
    try:
        installed.write_log("shed", findings="[F1] [fact] The shed is green")
        installed.wait_until_filed("The shed is green")
        assert installed.json("service", "status")["active"]
    finally:
        installed.json("service", "uninstall")
    wait_for(lambda: not installed.json("status")["running"], "the daemon's end")
    assert not installed.json("service", "status")["installed"]
