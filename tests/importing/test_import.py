import json
import os
import signal
import subprocess
import zipfile

import pytest

from hippod.importing.bringing import follow, followed_files
from hippod.memory.workspace import Options
from tests.importing import stores
from tests.importing.stores import FACTS, archive, chatgpt_chat, claude_memory, conversation, put
from tests.support import files_holding, made_up_key, snapshot, wait_for


def texts(vault):
    return sorted(entry["text"] for entry in vault.entries())


def hook_brief(vault, agent, folder):
    event = {"hook_event_name": "SessionStart", "session_id": agent, "cwd": str(folder)}
    return vault.process("hook", agent, input=json.dumps(event)).stdout


def test_a_newcomer_keeps_all_facts_and_gets_no_junk(vault, home):
    _, exports = stores.fill(home)
    folders = [home / name for name in (".claude", ".codex", ".openclaw", ".claude-mem")]
    before = [snapshot(folder) for folder in folders]
    assert vault.json("import", "--yes")["problems"] == []
    assert vault.json("import", *exports, "--yes")["problems"] == []
    memory = "\n".join(texts(vault))
    assert [fact for fact in FACTS if fact not in memory] == []
    junk = ("rude", "rg -n", "tabs", "Peru", "optional", "sheep", "Renew", "deploy", "cats", "Oslo")
    assert [word for word in junk if word in memory] == []
    rule = vault.entry("real Postgres", project="web-shop", section="conventions", trust="F1")
    assert rule["sources"][0].endswith("2026-06-01-import-claude-code.md")
    assert vault.entry("stale lockfile", project="web-shop", section="lessons")
    assert vault.entry("raised beds", project="Garden")
    assert before == [snapshot(folder) for folder in folders]


def test_nothing_is_written_without_the_users_word(vault, home):
    stores.fill(home)
    before = snapshot(vault.root)
    listed = vault.run("import", "--dry-run").out
    assert "Claude Code's memory: 4 statements" in listed and "[unsure] Might move" in listed
    assert "--yes" in vault.run("import").out
    assert snapshot(vault.root) == before


def test_on_a_terminal_each_source_can_be_listed_and_declined(vault, home, monkeypatch):
    pty = pytest.importorskip("pty")
    put(home / ".claude" / "CLAUDE.md", "- Always answer in English\n")
    claude_memory(home, home, "role", "user", "The user is a data engineer.")
    ours, theirs = pty.openpty()
    os.write(ours, b"l\ny\nn\n")
    done = subprocess.run(vault.command("import"), stdin=theirs, stderr=theirs, timeout=60)
    assert done.returncode == 0
    assert vault.entry("English") and not vault.entries("engineer")
    assert Options().settings().agents.follow == ()


def test_a_second_import_adds_only_what_is_new(vault, home):
    shop, _ = stores.fill(home)
    vault.json("import", "--yes")
    vault.delete_line("long_term", "data engineer")
    for log in vault.file("sessions").glob("*-import-*"):
        log.unlink()
    vault.json("sync")
    before = texts(vault)
    claude_memory(
        home, shop, "role", "user", "The user is a data engineer. Owns a dog.", "2026-09-09"
    )
    daily = home / ".openclaw/workspace/memory/2026-04-05.md"
    put(daily, daily.read_text() + "- Painted the fence\n")
    vault.json("import", "--yes")
    assert texts(vault) == sorted([*before, "Owns a dog"])
    [log] = files_holding("Painted the fence", vault.file("sessions"))
    assert "## Done" in log.read_text() and "boiler" not in log.read_text()
    assert vault.json("import", "--yes")["logs"] == 0


def test_one_undo_takes_a_whole_import_back(vault, home):
    stores.fill(home)
    vault.write_log("2025-01-05-chat", findings="The user lives in Kiel.")
    vault.json("sync")
    before, logs = texts(vault), set(vault.file("sessions").iterdir())
    vault.json("import", "--yes")
    assert vault.json("undo")["undone"] == "import"
    vault.json("sync")
    assert texts(vault) == before
    assert set(vault.file("sessions").iterdir()) == logs


def test_the_guard_and_folders_that_are_off_hold_for_every_source(vault, home):
    shop, _ = stores.fill(home)
    key = made_up_key()
    lines = f"- The deploy key is {key}\n- <private>Owes Tom money</private>\n- Likes jazz\n"
    put(home / ".openclaw/workspace/MEMORY.md", lines)
    put(home / ".openclaw/workspace/memory/2026-04-06.md", lines)
    conversation(home, home, "k", f"My AWS key is {key}")
    vault.json("off", shop)
    out = vault.run("import", "--dry-run").out + vault.run("import", "--yes").out
    assert "Rotate" in out and vault.entry("jazz")
    for words in (key, "Owes Tom", "Postgres", "force-push", "lockfile", "idempotency"):
        assert words not in out
        assert not files_holding(words, vault.root, vault.folders.state, vault.folders.cache)


def test_broken_files_are_named_and_the_rest_goes_on(vault, home):
    folder = home / "things"
    chats = json.dumps([chatgpt_chat("c", ("bio", "User is vegetarian.")), chatgpt_chat("d")])
    put(folder / "cut.json", "\ufeff" + chats[:-20])
    (folder / "torn.zip").write_bytes(b"PK\x03\x04 torn")
    (folder / "USER.md").write_bytes(b"\0\1\2")
    (folder / "MEMORY.md").write_bytes("- Likes Käsespätzle\r\n".encode("utf-16"))
    result = vault.json("import", folder, "--yes")
    named = sorted(os.path.basename(problem["path"]) for problem in result["problems"])
    assert named == ["USER.md", "cut.json", "torn.zip"]
    assert vault.entry("vegetarian") and vault.entry("Käsespätzle")


def test_a_repositorys_instructions_stay_where_they_are(vault, home):
    rules = put(stores.repository(home) / "CLAUDE.md", "- Always indent with tabs\n")
    assert (
        "stay where they are"
        in vault.json("import", rules, "--yes", code=1)["problems"][0]["message"]
    )


def test_an_archive_over_the_limit_is_refused_unread(vault, home):
    with zipfile.ZipFile(home / "big.zip", "w") as file:
        file.writestr("conversations.json", "[]")
        file.infolist()[0].file_size = 5 << 30
    [problem] = vault.json("import", home / "big.zip", "--yes", code=1)["problems"]
    assert "4 GB" in problem["message"]


def test_an_exports_conversations_come_only_if_asked_and_without_edited_turns(vault, home):
    chat = chatgpt_chat("c", ("user", "I live in Bonn"), ("user", "I live in Ulm"))
    chat["mapping"]["n2"]["parent"] = "n0"
    secret = chatgpt_chat("d", ("user", "I am vegan"), ("user", "Don't record that."))
    export = archive(home / "export.zip", conversations=[chat, secret])
    assert vault.json("import", export, "--yes")["logs"] == 0
    assert vault.json("import", export, "--yes", "--conversations")["logs"] == 1
    assert vault.entry("Ulm") and not files_holding("Bonn", vault.root)
    assert not files_holding("vegan", vault.root)
    assert vault.json("import", export, "--yes", "--conversations")["logs"] == 0


def test_an_interrupted_import_goes_on(vault, home):
    for number in range(150):
        conversation(home, home, f"s{number}", f"Look at ticket {number}")
    put(home / ".claude" / "CLAUDE.md", "- Always answer in English\n")
    sessions = vault.file("sessions")
    with subprocess.Popen(vault.command("import", "--yes"), stdout=subprocess.DEVNULL) as process:
        wait_for(lambda: any(sessions.glob("2026-03-02-*")))
        process.send_signal(signal.SIGTERM)
    vault.json("import", "--yes")
    logs = list(sessions.glob("2026-03-02-*"))
    assert len(logs) == 150 and all(log.read_text().count("ticket") == 1 for log in logs)
    assert vault.entry("English")


def test_the_curator_gets_old_conversations_only_if_the_user_agrees(vault, home):
    vault.configure('[curator]\nuse = "command"\ncommand = ["false"]\n')
    conversation(home, home, "a", "Look at the ticket about vouchers")
    put(home / ".claude" / "CLAUDE.md", "- Always answer in English\n")
    assert "about 1 day" in vault.run("import", "--yes").out
    assert vault.json("status")["curator"]["waiting"] == 0
    vault.json("import", "--yes", "--curator")
    assert vault.json("status")["curator"]["waiting"] == 1


def test_an_agent_is_not_shown_what_it_loads_itself(vault, home):
    shop, _ = stores.fill(home)
    vault.configure('[agents]\nfolders = ["/"]\n')
    vault.json("import", "--yes")
    claude, codex = hook_brief(vault, "claude-code", shop), hook_brief(vault, "codex", shop)
    for words in ("real Postgres", "British"):
        assert words in codex and words not in claude
    assert "lockfile" in claude and "lockfile" not in codex
    (home / ".claude" / "CLAUDE.md").unlink()
    assert "British" in hook_brief(vault, "claude-code", shop)


def test_codex_is_shown_the_instructions_that_an_override_hides_from_it(vault, home):
    shop, _ = stores.fill(home)
    (home / ".codex" / "AGENTS.md").write_text("- Always answer in short sentences.\n")
    override = home / ".codex" / "AGENTS.override.md"
    override.unlink(missing_ok=True)
    vault.configure('[agents]\nfolders = ["/"]\n')
    vault.json("import", "--yes")
    assert "short sentences" not in hook_brief(vault, "codex", shop)
    override.write_text("- Use tabs.\n")
    assert "short sentences" in hook_brief(vault, "codex", shop)


def test_followed_lines_are_notes_or_guesses_and_an_echo_is_no_source(vault, home):
    shop, day = stores.repository(home), str(vault.today)
    (home / ".claude").mkdir()
    vault.save("chat", findings="The user lives in Kiel.")
    vault.json("import", "--yes")
    claude_memory(home, shop, "me", "user", "The user lives in Kiel. The user plays chess.", day)
    claude_memory(home, shop, "db", "project", "The staging database runs on port 5544.", day)
    ws = Options(str(vault.root), today=vault.today).open()
    assert ws.run(lambda: follow(ws, [*followed_files(ws)])).problems == []
    vault.json("sync")
    assert vault.entry("chess", trust="F0") and vault.entry("5544", trust=None, project="web-shop")
    assert len(vault.entry("Kiel")["sources"]) == 1


def test_the_daemon_follows(vault, home):
    shop, vault.today = stores.repository(home), None
    (home / ".claude").mkdir()
    vault.json("import", "--yes")
    claude_memory(home, shop, "db", "project", "The staging database runs on port 5544.")
    with subprocess.Popen(vault.command("run"), stderr=subprocess.DEVNULL) as daemon:
        try:
            wait_for(lambda: "5544" in vault.text("project"), seconds=60)
        finally:
            daemon.terminate()
    assert vault.entry("5544", trust=None)


def test_a_rule_keeps_its_meaning(vault, home):
    shop = stores.repository(home, "my_app.v2")
    rules = """This file provides guidance to Claude Code.

- Ask before deleting anything that may be needed later

## Never
- add co-author lines to the commit messages you write
"""
    put(home / ".claude" / "CLAUDE.md", rules)
    terse = (
        'Do not summarize at the end of a response.\n\n**Why:** User said "I can read the diff".'
    )
    claude_memory(home, shop, "terse", "feedback", terse)
    claude_memory(home, shop.parent / "gone-api", "pnpm", "feedback", "Always use pnpm, never npm.")
    vault.json("import", "--yes")
    assert vault.entry("co-author")["text"].startswith("Never")
    assert vault.entry("Ask before", trust="F1") and vault.entry("Do not summarize")
    assert vault.entry("pnpm", project="gone-api")
    assert not vault.entries("guidance")


def test_the_newer_statement_wins_whichever_comes_first(vault, home):
    vault.save("chat", findings="The user lives in Kiel.")
    conversation(home, home, "a", "I live in Leipzig", day="2024-01-01")
    conversation(home, home, "b", "My time zone is Europe/London", day="2024-01-01")
    conversation(home, home, "c", "My time zone is Asia/Tokyo", day="2025-01-01")
    vault.json("import", "--yes")
    assert not vault.entry("Kiel")["disputed"] and not vault.entries("Leipzig")
    assert not vault.entry("Tokyo")["disputed"] and not vault.entries("London")


def test_half_an_emoji_does_not_end_an_export(vault, home):
    cut = chatgpt_chat("a", ("user", "cut \ud83d and \udc00 \\ud83d " * 9_000))
    saved = chatgpt_chat("b", ("bio", "Owns a canoe called Süd."))
    result = vault.json("import", archive(home / "x.zip", conversations=[cut, saved]), "--yes")
    assert result["problems"] == [] and vault.entry("Süd")
