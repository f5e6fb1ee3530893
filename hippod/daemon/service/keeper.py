"""Run the daemon for the Task Scheduler, with no window, and start it again when it fails.

The Task Scheduler itself restarts only a task that could not be launched, sets no variables and
keeps no output. The task runs this module: `keeper FOLDER [NAME=VALUE...] -- COMMAND...`.
"""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from hippod.base import system
from hippod.base.storage import Lock
from hippod.daemon.service.files import RESTART_SECONDS

OUTPUT_FILE = "service.log"
_LOCK_SECONDS = 5.0  # for a keeper that has just been ended


def keeper_lock(folder: Path) -> Lock:
    """Return the lock that a keeper holds for as long as it runs."""
    return Lock(folder / "service.lock")


def keep(folder: Path, variables: dict[str, str], command: Sequence[str], pause: float) -> None:
    """Run the command until it ends without a failure. `folder` gets the output of the last run."""
    with keeper_lock(folder).held(_LOCK_SECONDS):
        while _run(command, dict(os.environ) | variables, folder / OUTPUT_FILE):
            time.sleep(pause)


def _run(command: Sequence[str], environment: dict[str, str], output: Path) -> int:
    """Return the command's exit status. It ends with this process, however that is ended."""
    try:
        with (
            open(output, "wb") as file,
            system.started_apart(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=environment
            ) as child,
        ):
            return child.wait()
    except OSError:  # a full disk, or an upgrade that is under way
        return 1


if __name__ == "__main__":
    end = sys.argv.index("--")
    settings = dict(word.split("=", 1) for word in sys.argv[2:end])
    keep(Path(sys.argv[1]), settings, sys.argv[end + 1 :], RESTART_SECONDS)
