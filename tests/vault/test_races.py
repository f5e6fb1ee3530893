"""An editor saves at the worst moments of a write."""

import subprocess

import pytest

from benchmarks.stress.races import EDITORS
from hippod.base import system
from hippod.base.model import Edit, Place
from hippod.vault import splicer
from hippod.vault.writer import Plan, Writer

OURS = "- [ ] ours ^h-aaaaaaaa"


class Scene:
    def __init__(self, vault):
        self.path = vault.layout.places[Place.SHORT_TERM]
        self.file = vault.file("short_term")
        self.writer = Writer(vault.layout, vault.folders.state, 1_000_000, lambda _: True)
        self.save("# Notes", "- old")

    def lines(self):
        return self.file.read_text().splitlines()

    def save(self, *lines):
        self.file.write_text("".join(f"{line}\n" for line in lines))

    def write(self, *lines):
        self.writer.commit(Plan([Edit(self.path, self.lines(), list(lines))]))


@pytest.fixture
def scene(vault):
    return Scene(vault)


def around_next_exchange(monkeypatch, before=lambda: None, after=lambda: None):
    swap = system.exchange

    def once(staged, target):
        monkeypatch.setattr(system, "exchange", swap)
        before()
        swap(staged, target)
        after()

    monkeypatch.setattr(system, "exchange", once)


@pytest.mark.parametrize("editor", EDITORS.values())
def test_a_save_between_reading_and_writing_is_kept(scene, editor):
    read = scene.lines()
    editor(scene.file, "- theirs\n")
    scene.writer.commit(Plan([Edit(scene.path, read, [*read, OURS])]))
    assert scene.lines() == ["# Notes", "- old", OURS, "- theirs"]


@pytest.mark.parametrize("editor", EDITORS.values())
def test_a_save_in_the_instant_before_the_exchange_is_merged(scene, editor, monkeypatch):
    around_next_exchange(monkeypatch, before=lambda: editor(scene.file, "- theirs\n"))
    scene.write("# Notes", OURS, "- old")
    assert scene.lines() == ["# Notes", OURS, "- old", "- theirs"]


def test_a_write_to_a_descriptor_opened_before_the_exchange_is_merged(scene, monkeypatch):
    opened = []

    def finish_saving():
        with opened.pop() as file:
            file.write("- theirs\n")

    around_next_exchange(monkeypatch, lambda: opened.append(scene.file.open("a")), finish_saving)
    scene.write("# Notes", OURS, "- old")
    assert scene.lines() == ["# Notes", OURS, "- old", "- theirs"]


def test_a_stale_copy_in_a_displaced_file_deletes_nothing(scene, monkeypatch):
    scene.write("# Notes", OURS, "- old")
    around_next_exchange(monkeypatch, before=lambda: scene.save("# Notes", "- old", "- theirs"))
    scene.write("# Notes", "- second", OURS, "- old")
    assert scene.lines() == ["# Notes", "- second", OURS, "- old", "- theirs"]


def test_writes_wiped_out_by_a_stale_copy_are_replayed_once(scene):
    scene.write("# Notes", OURS, "- old")
    scene.write("# Notes", "- second", OURS)
    scene.save("# Notes", "- old", "- theirs")
    assert scene.writer.replay() == [scene.path]
    assert scene.lines() == ["# Notes", "- second", OURS, "- theirs"]
    assert scene.writer.replay() == []


@pytest.mark.parametrize(
    "saves",
    [
        pytest.param([["- old"]], id="deleted"),
        pytest.param([["- old"], ["- old", "- theirs"]], id="deleted, then added to"),
        pytest.param([["- theirs"]], id="rewritten"),
        pytest.param([[OURS.replace("[ ]", "[x]"), "- old"]], id="ticked"),
    ],
)
def test_a_deliberate_edit_is_not_replayed_over(scene, saves):
    scene.write("# Notes", OURS, "- old")
    for lines in saves:
        scene.save("# Notes", *lines)
        assert scene.writer.replay() == []


def test_nothing_is_replayed_after_the_window(scene, monkeypatch):
    scene.write("# Notes", OURS, "- old")
    scene.save("# Notes", "- old", "- theirs")
    monkeypatch.setattr(splicer, "REPLAY_SECONDS", 0)
    assert scene.writer.replay() == []


def test_a_line_that_hippod_itself_took_out_is_not_replayed(scene):
    scene.write("# Notes", OURS, "- old")
    scene.write("# Notes", "- second", "- old")
    scene.save(*scene.lines(), "- theirs")
    assert scene.writer.replay() == []


def test_a_command_takes_a_wiped_line_as_deleted(vault):
    stale = vault.text("short_term")
    vault.save("fence", results="Painted the fence")
    vault.file("short_term").write_text(stale + "- Buy seed trays\n")
    vault.json("sync")
    assert not vault.entries("Painted the fence")


def test_many_processes_at_once_file_each_log_once(vault):
    processes, logs = [], []
    for number in range(6):
        logs.append(vault.write_log(f"crate-{number}", results=f"Packed crate {number}"))
        command = vault.command("--today", vault.today, "review" if number == 3 else "sync")
        processes.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
    assert [process.wait() for process in processes] == [0] * 6
    assert [vault.text("short_term").count(f"[[{log.stem}]]") for log in logs] == [1] * 6
    assert not list(vault.root.rglob("*.hippod-tmp"))
