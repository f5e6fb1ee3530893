"""Manage the model for search by meaning: `model`."""

import click

from hippod.cli.app import Call, command, safe
from hippod.commands.status import ModelStatus, model_status


@command("model", "model install")
@click.argument("verb", type=click.Choice(("install", "remove", "status")))
def model_command(call: Call, verb: str) -> None:
    """Manage the model for search by meaning.

    `install` downloads it once from Hugging Face. It then runs on this computer, offline.
    """
    ws = call.open()
    if verb == "install":
        from hippod.commands.init import install_model

        install_model(ws)
    elif verb == "remove":
        from hippod.commands.init import remove_model

        remove_model(ws)
    now = model_status(ws, try_it=True)
    lines = [f"Search: {model_line(now)}"]
    if now.problem:
        lines.append(safe(now.problem, "yellow"))
    call.show(now, lines)


def model_line(now: ModelStatus) -> str:
    """Say in one line how search works now."""
    if now.state == "off":
        return "by keywords; the model is switched off"
    if now.state == "not installed" and not now.problem:
        return "by keywords; `hippod model install` adds search by meaning"
    if now.state != "ready":
        return f"by keywords; {safe(now.name)} is {now.state}"
    waiting = f"; {now.waiting} lines wait for their vectors" if now.waiting else ""
    return f"by keywords and meaning, with {safe(now.name)}{waiting}"
