"""The daemon, hooks, the MCP server and the curator, as the processes that users run."""

import json
import re
import subprocess
import time

import msgspec

from hippod.base.storage import Lock
from hippod.daemon.answering import ModelProcess
from hippod.meaning.asking import CatchUp
from hippod.meaning.models import Model
from tests.curator.conftest import Scripted
from tests.repositories import repository
from tests.support import files_holding, made_up_key, wait_for

FACT = "The backup disk is called Größe-备份"


def test_the_daemon_files_a_log_and_recall_and_the_start_hook_return_it(installed):
    with installed.daemon():
        installed.write_log("disks", findings=f"[F1] [preference] {FACT}")
        installed.wait_until_filed(FACT, "profile")
        printed = installed.output("recall", "backup disk", "--json")
        assert FACT.encode() in printed and b"\r" not in printed and b"\\" not in printed
        context = json.loads(installed.hook("SessionStart"))["hookSpecificOutput"]
        assert FACT in context["additionalContext"]
        assert installed.hook("UserPromptSubmit", prompt="where is the backup") == b""
        status = installed.json("status")
        assert status["running"] and status["watching"] and status["pid"]
        assert status["problems"] == []
        assert installed.run("run").code == 1
    assert files_holding("\\", installed.root / installed.layout.memory / "hippod") == []
    assert not installed.json("status")["running"]


def test_a_phrase_is_purged_and_the_folder_moved_while_the_daemon_has_them_open(installed, home):
    with installed.daemon():
        installed.write_log("pets", findings="[F1] [fact] The cat is called Quillwort")
        installed.wait_until_filed("Quillwort")
        assert installed.json("purge", "Quillwort", "--yes")["done"]
        assert files_holding("Quillwort", installed.root, installed.folders.cache) == []
        installed.json("move", "Gedächtnis")
        installed.write_log("garden", findings="[F1] [fact] The shed is painted green")
        installed.wait_until_filed("painted green")
        assert installed.json("recall", "shed")["hits"]


def test_a_hook_answers_although_its_input_never_closes(installed):
    command = installed.command("hook", "claude-code")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        assert hook.wait(60) == 0


def test_the_mcp_server_remembers_and_recalls(installed):
    calls = [("remember", {"text": FACT}), ("recall", {"query": "backup disk"})]
    lines = ""
    for number, (name, arguments) in enumerate(calls):
        request = {"jsonrpc": "2.0", "id": number, "method": "tools/call"}
        lines += json.dumps(request | {"params": {"name": name, "arguments": arguments}}) + "\r\n"
    printed = installed.output("mcp", given=lines.encode())
    assert b"\r" not in printed
    assert FACT in json.loads(printed.splitlines()[1])["result"]["content"][0]["text"]


def test_the_daemon_has_a_curator_read_a_conversation(installed, tmp_path):
    curator = Scripted(installed, tmp_path.resolve())
    curator.configure('quiet_seconds = 0.1\n[agents]\ncapture = true\nfolders = ["/"]')
    rule = {"op": "add", "kind": "convention", "quote": "nope, yarn", "text": "Use yarn here"}
    curator.answers(rule | {"scope": "project"})
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    transcript = curator.transcript("add zod", "Shall I use npm?", "nope, yarn", "Added.", at=at)
    with installed.daemon():
        installed.hook("Stop", transcript_path=str(transcript), cwd=str(curator.repository))
        installed.wait_until_filed("Use yarn", "project")
    assert installed.entry("Use yarn")["project"] == "atlas"


def test_what_a_curator_has_started_ends_with_it(vault, tmp_path):
    lock = tmp_path / "helper.lock"
    helper = (
        "import sys, time, pathlib; from hippod.base.storage import Lock\n"
        "with Lock(pathlib.Path(sys.argv[1])).held(9): time.sleep(600)"
    )
    program = (
        "import subprocess, sys, time, os\n"
        f"subprocess.Popen([sys.executable, '-c', {helper!r}, {str(lock)!r}])\n"
        f"while not os.path.exists({str(lock)!r}) or not os.path.getsize({str(lock)!r}):\n"
        "    time.sleep(0.05)\n"
        "print('{\"operations\": []}')"
    )
    curator = Scripted(vault, tmp_path.resolve())
    (tmp_path / "curator.py").write_text(program)
    curator.converse("add zod", "Added.")
    assert vault.json("curate")["calls"] == 1
    wait_for(lambda: Lock(lock).holder() is None, "the helper's end")


def test_the_models_process_answers_over_its_pipes(tmp_path):
    model = Model("none", str(tmp_path / "model.onnx"), str(tmp_path / "tokenizer.json"), "a")
    process = ModelProcess()
    try:
        for _ in range(2):
            answer = process.ask(msgspec.json.encode(CatchUp(model, str(tmp_path / "cache"))))
            assert json.loads(answer)["fault"] and not process.has_died()
    finally:
        process.stop()


def test_every_other_command_runs_and_spells_paths_with_slashes(vault, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))  # no real agent can be found
    vault.configure("[guard]\nnotify = false\n")
    facts = ["[F0] [fact] The shed is green", "[F1] [lesson] Pin the base image"]
    vault.save("shop", findings=facts, project="shop")
    vault.save("keys", results=f"Deployed with {made_up_key()}")
    entry = vault.entry("shed")["id"]
    commands = [
        *(["brief"], ["why", entry], ["confirm", entry], ["retire", entry], ["restore", entry]),
        *(["undo"], ["remember", "I prefer tea"], ["project", "list"], ["review"], ["claim"]),
        *(["project", "rename", "shop", "store"], ["scan"], ["redact", "--yes"], ["backup"]),
        *(["off", tmp_path], ["status"], ["on", tmp_path], ["model", "status"], ["doctor"]),
        *(["connect", "codex"], ["connect", "codex", "--remove"], ["service", "status"]),
        ["setup", vault.root, "--yes", "--no-service", "--no-model"],
    ]
    faults = {}
    for command in commands:
        result = vault.run(*command, "--json")
        shown = json.loads(result.out or '{"error": ""}')
        is_native = re.search(r'(?<!"message":)"[A-Z]:\\', result.out)  # prose may be
        if "error" in shown or is_native:
            faults[" ".join(map(str, command))] = result
    assert not faults, "\n".join(f"{name}: {out}" for name, out in faults.items())


def test_what_claude_code_has_stored_is_imported(vault, home, tmp_path):
    shop = repository(tmp_path.resolve() / "web shop")
    stored = home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(shop)) / "memory"
    stored.mkdir(parents=True)
    note = "---\nname: Tests\ntype: feedback\n---\nAlways run the tests before a commit.\n"
    (stored / "tests.md").write_text(note)
    shown = vault.run("import", "--yes", "--json").out
    assert "\\\\" not in shown, shown
    assert vault.entry("before a commit")["project"] == "web shop"
    assert files_holding("\\", vault.file("sessions")) == []


def test_the_demo_runs_in_a_home_of_its_own(installed, home):
    before = sorted(home.rglob("*"))
    assert json.loads(installed.output("demo", "--once", "--json"))
    assert sorted(home.rglob("*")) == before


def test_logs_outside_the_vault_are_filed_and_linked(vault, tmp_path):
    outside = tmp_path.resolve() / "Old logs"
    outside.mkdir()
    (outside / "2026-10-07-shed.md").write_text("# Shed\n- [F1] [fact] The shed is green\n")
    vault.configure(f"log_folders = [{json.dumps(str(outside))}]\n")
    vault.json("sync")
    assert (outside / "2026-10-07-shed.md").as_uri() in vault.text("long_term")
    checks = {check["name"]: check["result"] for check in vault.json("doctor")["checks"]}
    assert checks["links"] == "ok"
    assert vault.json("sync")["changed"] == []
