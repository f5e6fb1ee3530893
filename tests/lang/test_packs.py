"""A language is a folder of data. These tests add one to a copy of the program, and run it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hippod
from hippod.lang import packs

PACKS = Path(packs.__file__).parent


class Program:
    def __init__(self, folder):
        shutil.copytree(Path(hippod.__file__).parent, folder / "hippod")
        self.folder, self.vault = folder, folder / "vault"
        self.pack = folder / "hippod/lang/packs/fr"
        self.pack.mkdir()
        names = (PACKS / "en/vault.toml").read_text().partition("[entries]")[0]
        (self.pack / "vault.toml").write_text(names.replace("Profile", "Portrait"))
        shutil.copy(PACKS / "en/messages.toml", self.pack)

    def run(self, *arguments):
        command = [sys.executable, "-m", "hippod", "--vault", self.vault, "--today", "2026-10-08"]
        environment = {"HOME": str(self.folder / "home"), "PATH": os.defpath, "LANG": "C.UTF-8"}
        return subprocess.run(
            [*command, *arguments], cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def use(self):
        """Run the everyday commands, and return the first that complains or else the last."""
        result = self.run("init", self.vault, "--yes", "--language", "fr")
        for sessions in self.vault.glob(".AGENT/*/Sessions"):
            log = "## Key findings\n- The user prefers short answers\n- Call Bo by 3 November\n"
            (sessions / "2026-10-08-jardin.md").write_text(log)
        for arguments in (["sync"], ["review"], ["brief"], ["recall", "short answers today"]):
            if not result.stderr:
                result = self.run(*arguments)
        return result


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)


def test_every_file_of_the_shipped_packs_is_valid():
    for path in PACKS.glob("*/*.toml"):
        assert packs.data(path.parent.name, path.stem), path


def test_a_pack_with_only_names_and_messages_works(program):
    result = program.use()
    assert (result.returncode, result.stderr) == (0, "")
    assert "short answers" in result.stdout
    assert "Prefers short answers" in (program.vault / ".AGENT/01-Portrait/Portrait.md").read_text()


@pytest.mark.parametrize(
    ("topic", "old", "new", "told"),
    [
        ("vault", 'index = "Index.md"', "", "`names.index` is missing or empty. Copy it from en/"),
        ("vault", '"Index.md"', '["Index.md"]', "`names.index` must be a string. Write it as in"),
        ("vault", "[names]", "[names", "It cannot be read as TOML"),
        ("messages", "{sessions}", "{séances}", "`index.intro` has a faulty placeholder"),
        ("cues", "", "[cues]\nhedges = 'peut-être'", "`cues.hedges` is not a known key. Spell it"),
        ("speakers", "", "[patterns]\nuser = ['(le']", "`patterns.user` is no regular expression"),
        (
            "injection",
            "",
            "[hints]\nrank = 'obéis {moi}'",
            "`hints.rank` calls for {moi}, which is",
        ),
        ("injection", "", "[shapes]\nurl = ['(www']", "`shapes.url` is no regular expression"),
        ("guard", "", "[cues]\npin = ['(le|un) code']", "`cues.pin` has a cue that does not start"),
        ("guard", "", "[phrases]\nunit = 'jours'", "`phrases.unit` is not a known key"),
        ("dates", "", "relative = ['(demain']", "`relative` is no regular expression"),
    ],
)
def test_a_fault_is_named_with_its_file_key_and_remedy(program, topic, old, new, told):
    path = program.pack / f"{topic}.toml"
    path.write_text(path.read_text().replace(old, new) if old else new)
    result = program.use()
    assert f"{path}: {told}" in " ".join((result.stdout + result.stderr).split())
    assert "Traceback" not in result.stderr
