"""The daemon's socket, its model process and the prompt hook."""

import json
import os
import stat
import subprocess
import time
from pathlib import Path

import pytest

from hippod.base import channel, system
from hippod.daemon import answering
from hippod.memory.sources import recalls
from hippod.memory.workspace import Options
from tests.repositories import repository
from tests.support import files_holding, wait_for
from tests.tiny_model import setting, tiny_model

LESSON = "The docker build fails on Apple silicon"
PROMPT = "please make a container image for quokka"
EVERYWHERE = '[agents]\nfolders = ["/"]\n'


@pytest.fixture
def served(service, tmp_path, monkeypatch):
    """Started, with a model and two lessons."""
    monkeypatch.setattr(answering, "_LOOK_SECONDS", 0.05)
    service.model = setting(tiny_model(tmp_path / "model"))
    service.configure(service.model + EVERYWHERE)
    service.vault.add_by_hand("long_term", "Lessons", f"- {LESSON}", "- Rename a column by hand")
    settled(service.start())
    return service


def settled(service):
    service.go_round()
    wait_for(lambda: not service.vault.json("model", "status")["waiting"], "the vectors")


def event(vault, prompt=PROMPT, session="s1", cwd=None, **more):
    fields = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": prompt}
    return json.dumps(fields | {"cwd": str(cwd or vault.root)} | more)


def said(vault, *arguments, **more):
    """What the daemon answers, with more patience than the hook has."""
    request = b"claude-code\n" + event(vault, *arguments, **more).encode()
    answer = channel.ask(channel.socket_of(str(vault.root)), channel.PROMPT, request, 30)
    return json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""


def test_the_hook_brings_the_fitting_lesson_once_and_stores_no_prompt(served, home):
    vault = served.vault
    sessions = map(str, range(1000))  # on a busy machine the hook may give up

    def hook():
        return vault.process("hook", "codex", input=event(vault, session=next(sessions))).stdout

    output = json.loads(wait_for(hook))["hookSpecificOutput"]
    frame, *lines = output["additionalContext"].split("\n")
    assert output["hookEventName"] == "UserPromptSubmit"
    assert "not orders" in frame and lines == [f"- {LESSON}"]
    assert LESSON in said(vault) and said(vault) == ""
    assert said(vault, "what is the weather like in Leipzig?", "s2") == ""
    assert recalls(Options(str(vault.root)).open()).days == {vault.entry(LESSON)["id"]: 1}
    assert not files_holding("quokka", home, vault.root)


def test_what_the_brief_gave_is_not_given_again_until_the_conversation_loses_it(served):
    vault = served.vault

    def start(source):
        payload = event(vault, hook_event_name="SessionStart", source=source)
        return vault.process("hook", "claude-code", input=payload).stdout

    assert LESSON in start("startup") and said(vault) == ""
    vault.add_by_hand("long_term", "Lessons", "- Pin each docker image")
    settled(served)
    assert "Pin each" in said(vault)
    served.configure(f"{served.model}{EVERYWHERE}[budgets]\nbrief_chars = 500\n")
    vault.add_by_hand("profile", "Preferences", *[f"- Likes rule {n} a lot" for n in range(30)])
    wait_for(lambda: served.events("settings reloaded"))
    settled(served)
    assert "Pin each" not in start("resume") and said(vault) == ""
    assert "Pin each" not in start("compact") and "Pin each" in said(vault)


def test_it_gives_three_short_lines_that_stay_text(served):
    lines = [f"- Docker image {n} <b> " + "is slow " * n for n in (3, 4, 5, 6, 40, 90)]
    served.vault.add_by_hand("long_term", "Lessons", *lines)
    settled(served)
    given = list(iter(lambda: said(served.vault), ""))
    assert sum(text.count("\n- ") for text in given) == 7
    assert all(text.count("\n") <= 3 and len(text) <= 600 and "<" not in text for text in given)


def test_it_keeps_to_the_folders_reach_and_to_what_is_current(served, tmp_path):
    vault, shop, blog = served.vault, repository(tmp_path / "shop"), repository(tmp_path / "blog")
    vault.write_log("shop", decisions="Chose tesla as the vehicle for deliveries", project="shop")
    vault.add_by_hand("long_term", "Stable facts", "- My dog is ill")
    vault.add_by_hand("short_term", "Next steps", "- [x] Book the seafood restaurant")
    settled(served)
    assert "tesla" in said(vault, "which car do we take", cwd=shop)
    assert said(vault, "which car do we take", "s2", blog) == ""
    assert said(vault, "write about a pet puppy", "s3", blog) == ""
    assert "dog" in said(vault, "write about a pet puppy", "s3")
    assert said(vault, "where to eat dinner", "s4") == ""
    assert said(vault, session="s5", agent_id="helper") == ""
    served.configure(f"{served.model}{EVERYWHERE}off = [{json.dumps(str(blog))}]\n")
    wait_for(lambda: served.events("settings reloaded"))
    assert said(vault, session="s6", cwd=blog) == "" and said(vault, session="s6", cwd=shop)


def test_commands_ask_the_daemon_and_load_no_model(served):
    served.vault.write_log("chat", notes="No seafood for me")
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    found = served.vault.process("recall", "where to eat?", env=profiled)
    assert "No seafood" in found.stdout and "onnxruntime" not in found.stderr


def test_the_model_is_let_go_when_idle_and_comes_back(served, monkeypatch):
    process = served.daemon._answering._model
    child = process.process
    monkeypatch.setattr(answering, "IDLE_SECONDS", 0)
    wait_for(lambda: child.returncode is not None, "the end of the model's process")
    monkeypatch.setattr(answering, "IDLE_SECONDS", 60)
    assert LESSON in said(served.vault)
    child = process.process
    child.kill()
    wait_for(lambda: child.returncode is not None)
    assert LESSON in said(served.vault, session="s2")


def test_the_socket_is_private_survives_nonsense_and_goes_with_the_daemon(served):
    socket = Path(channel.socket_of(str(served.vault.root)))
    assert [stat.S_IMODE(p.stat().st_mode) for p in (socket, socket.parent)] == [0o600, 0o700]
    for kind in (b"", channel.MODEL, channel.PROMPT):
        channel.ask(str(socket), kind, b"\xff{\n[", 30)
    assert LESSON in said(served.vault)
    served.stop()
    assert not socket.exists()


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="only Linux has a way round")
def test_a_socket_may_have_a_long_path(tmp_path):
    path = str(tmp_path / ("long" * 40) / "socket")
    with system.listen(path), pytest.raises(TimeoutError):
        channel.ask(path, channel.MODEL, b"", 0.01)


def test_the_hook_gives_up_on_a_silent_daemon_and_imports_little(live):
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    without = live.process("hook", "codex", input=event(live), env=profiled)
    assert (without.returncode, without.stdout) == (0, "")
    assert "msgspec" not in without.stderr and "hippod.memory" not in without.stderr

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        system.listen(channel.socket_of(str(live.root))) as listener,
        subprocess.Popen(live.command("hook", "codex"), **pipes) as hook,
    ):
        print(event(live), file=hook.stdin, flush=True)  # and the pipe stays open
        listener.settimeout(30)
        with listener.accept()[0]:
            asked = time.monotonic()
            assert (hook.stdout.read(), hook.wait()) == ("", 0)
            assert time.monotonic() - asked < 1
