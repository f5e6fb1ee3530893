import pytest

from tests.agents.test_hook_and_import import transcript
from tests.support import Vault, files_holding, made_up_key

KEY = made_up_key()


@pytest.fixture
def file(vault, tmp_path):
    file = transcript(tmp_path / "s1.jsonl", "Look at the upload", f"It fails with {KEY}")
    vault.json("import", file)
    return file


def test_scan_and_brief_say_where_it_is_and_a_backup_is_not_held_up(vault, file):
    [finding] = vault.json("scan", code=1)["findings"]
    assert (finding["path"], finding["line"]) == (str(file), 2)
    brief = vault.run("brief").out
    assert "transcripts" in brief and "in the notes" not in brief
    assert "--rotated" in vault.json("status")["problems"][0]["message"]
    assert vault.json("backup")["files"]


def test_the_warning_ends_once_the_secret_is_nowhere_in_the_transcript(vault, file):
    echo = {"type": "assistant", "message": {"role": "assistant", "content": f"I see {KEY} there"}}
    transcript(file, "Look at the upload", "It fails", extra=[echo])
    assert vault.json("scan", code=1)["findings"][0]["line"] == 3
    file.write_text(file.read_text().replace(KEY, "it"))
    assert vault.json("scan")["findings"] == vault.json("status")["problems"] == []
    assert "Secrets" not in vault.run("brief").out


def test_a_rotated_secret_is_no_warning_and_is_still_kept_out(vault, file, tmp_path):
    fingerprint = vault.json("scan", code=1)["findings"][0]["fingerprint"]
    vault.json("dismiss", "--rotated", fingerprint)
    assert vault.json("scan")["findings"] == []
    assert vault.run("dismiss", "--rotated", fingerprint).code == 1
    vault.json("import", transcript(tmp_path / "s2.jsonl", "a", "b", f"Try {KEY} again"))
    assert vault.json("scan", code=1)["findings"]
    assert files_holding(KEY, vault.root) == []


def test_the_leak_note_has_a_box_for_rotated(vault, file):
    [note] = vault.file("briefs").iterdir()
    assert "redact" not in note.read_text()
    vault.tick(note, "rotated")
    assert vault.json("sync")["problems"] == []
    assert vault.json("scan")["findings"] == []


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_the_report_names_the_transcript_and_a_command_that_helps(tmp_path, language):
    vault = Vault(tmp_path.resolve() / "notes").init(language=language)
    file = transcript(tmp_path / "33ac218d-8658.jsonl", f"the db password is {KEY[4:].lower()}7!")
    vault.json("import", file)
    report = (vault.root / vault.review()["report"]).read_text()
    assert "`hippod dismiss --rotated " in report and f"`{file}:1`" in report
