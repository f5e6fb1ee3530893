"""A home folder with made-up stores of every source. `FACTS` are spread over them."""

import json
import os
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from datetime import datetime

from hippod.agents.claude_code import folder_slug

FACTS = (
    "Leipzig",
    "force-push",
    "data engineer",
    "real Postgres",
    "Grafana",
    "British English",
    "ripgrep",
    "conventional commits",
    "stale lockfile",
    "Europe/Berlin",
    "peanuts",
    "Caddy",
    "idempotency",
    "vegetarian",
    "cello",
)


def put(path, text, day="2026-06-01"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    time = datetime.fromisoformat(f"{day}T12:00:00Z").timestamp()
    os.utime(path, (time, time))
    return path


def repository(home, name="web-shop"):
    folder = home / "code" / name
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def claude_store(home, folder):
    return home / ".claude" / "projects" / folder_slug(folder)


def claude_memory(home, folder, name, kind, body, day="2026-06-01"):
    front = f"name: {name}\ndescription: About {name}\nmetadata:\n  type: {kind}\n"
    text = f"---\n{front}  modified: {day}T09:00:00.000Z\n---\n\n{body}\n"
    return put(claude_store(home, folder) / "memory" / f"{name}.md", text, "2026-10-01")


def conversation(home, folder, name, *prompts, day="2026-03-02"):
    shared = {
        "type": "user",
        "sessionId": name,
        "timestamp": f"{day}T10:00:00Z",
        "cwd": str(folder),
    }
    records = [
        {**shared, "uuid": f"{name}-{n}", "message": {"role": "user", "content": prompt}}
        for n, prompt in enumerate(prompts)
    ]
    text = "".join(json.dumps(record) + "\n" for record in records)
    return put(claude_store(home, folder) / f"{name}.jsonl", text, day)


def chatgpt_chat(key, *messages, time=1_770_000_000):
    """Each message is a role, or `bio` for a memory write, with its text."""
    mapping = {"n0": {"parent": None, "message": None}}
    for n, (role, text) in enumerate(messages, 1):
        message = {
            "author": {"role": "assistant" if role == "bio" else role},
            "recipient": "bio" if role == "bio" else "all",
            "create_time": time + n + 0.5,
            "content": {"content_type": "text", "parts": [text]},
        }
        mapping[f"n{n}"] = {"parent": f"n{n - 1}", "message": message}
    return {"id": key, "title": "Chat", "mapping": mapping, "current_node": f"n{len(messages)}"}


def archive(path, **members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(f"{name}.json", json.dumps(content))
    return path


def fill(home):
    """Write all stores, and return the repository and the two exports."""
    shop = repository(home)
    conversation(home, home, "s1", "I live in Leipzig", "What is the capital of Peru?")
    conversation(home, shop, "s2", "Fix the cart test", "From now on, never force-push to main.")
    claude_memory(home, shop, "role", "user", "The user is a data engineer. Might move to Oslo.")
    rule = "Integration tests must hit a real Postgres, not mocks.\n\n**Why:** A mock hid a broken"
    how = "**How to apply:** Start the database with `make db` first."
    claude_memory(home, shop, "tests", "feedback", f"{rule} migration.\n\n{how}")
    claude_memory(
        home, shop, "board", "reference", "Checkout latency is on the Grafana board `pay`."
    )
    put(claude_store(home, shop) / "memory" / "MEMORY.md", "# Index\n- [Role](role.md) — who\n")
    rules = "# Global\n\n## Style\n- Write in British English\n\n<!-- - Be rude -->\n@tools.md\n"
    put(home / ".claude" / "CLAUDE.md", rules)
    put(home / ".claude" / "tools.md", "Use ripgrep instead of grep.\n\n```sh\nrg -n x\n```\n")
    put(shop / "CLAUDE.md", "- Indent with tabs\n")
    _codex(home, shop)
    _notebooks(home)
    saved = chatgpt_chat("c1", ("user", "I have two cats."), ("bio", "User is vegetarian."))
    memory = {
        "conversations_memory": "**Personal context**\n\nMara plays the cello in an orchestra.",
        "project_memories": {"p1": "**Purpose**\n\nThe garden plan uses raised beds only."},
    }
    said = [{"uuid": "m1", "sender": "human", "text": "I am left-handed."}]
    chat = {"uuid": "a1", "created_at": "2026-02-03T10:00:00Z", "chat_messages": said}
    exports = (
        archive(home / "Downloads" / "a.zip", conversations=[saved], user={"id": "u"}),
        archive(
            home / "Downloads" / "b.zip",
            memories=[memory],
            projects=[{"uuid": "p1", "name": "Garden"}],
            conversations=[chat],
        ),
    )
    return shop, exports


def _codex(home, shop):
    summary = "v1\n\n## User preferences\n- Always write conventional commits.\n\n"
    put(
        home / ".codex/memories/memory_summary.md",
        f"{summary}## What's in Memory\n- cart, deploy\n",
    )
    group = f"""# Task Group: shop builds

scope: Builds of the shop.
applies_to: cwd={shop}; reuse_rule=safe for this repository

## Task 1: Mend the build, success

### rollout_summary_files

- rollout_summaries/a.md (cwd={shop}, updated_at=2026-05-15T20:07:51+00:00, thread_id=1)

### keywords

- build, lockfile, continuous integration

## User preferences

- when a test fails, the user said "show me" -> quote the failing assertion before a fix [Task 1]

## Failures and how to do differently

- Symptom: CI fails. Cause: a stale lockfile. Fix: run `pnpm install` and commit it [Task 1]
"""
    put(home / ".codex/memories/MEMORY.md", group)


def _notebooks(home):
    workspace = home / ".openclaw" / "workspace"
    user = "# USER.md - About Your Human\n\n_Learn about the person you're helping._\n\n"
    fields = "- **Name:** Mara\n- **Pronouns:** _(optional)_\n- **Timezone:** Europe/Berlin\n"
    put(workspace / "USER.md", f"{user}{fields}- **Notes:**\n")
    put(workspace / "MEMORY.md", "# Memory\n- Mara is allergic to peanuts <!-- importance: 9 -->\n")
    put(
        workspace / "memory/2026-04-05.md", "# 2026-04-05\n\n## Done\n- Repaired the boiler timer\n"
    )
    put(workspace / "DREAMS.md", "- Dreamt of electric sheep\n")
    note = "---\ntitle: Hosting\npermalink: hosting\nmodified: 2026-07-01\n---\n## Observations\n"
    lines = "- [decision] Serve the blog with Caddy #web\n- [idea] Try a CDN for the images\n"
    put(home / "basic-memory" / "Hosting.md", f"{note}{lines}- [ ] Renew\n- relates_to [[Blog]]\n")
    (home / ".claude-mem").mkdir()
    with closing(sqlite3.connect(home / ".claude-mem" / "claude-mem.db")) as db, db:
        db.execute("PRAGMA journal_mode = WAL")
        columns = "id, project, request, learned, completed, next_steps, notes, created_at"
        db.execute(f"CREATE TABLE session_summaries ({columns})")
        learned = "Webhooks must carry an idempotency key, because the provider retries them."
        row = (1, "web-shop", "Stop double charges", learned, "Fixed the handler.", None, None)
        db.execute(
            f"INSERT INTO session_summaries VALUES ({'?,' * 7}?)", (*row, "2026-08-01T10:00Z")
        )
