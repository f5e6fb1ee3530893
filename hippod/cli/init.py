"""Set up a vault: `init` with its interview, `move` and `completion`."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
from click.shell_completion import get_completion_class
from msgspec.structs import replace

from hippod.agents import AGENTS
from hippod.base import system
from hippod.base.errors import HippodError, RefusedError
from hippod.cli.app import Call, Handler, command, is_interactive, safe, tell, user_path
from hippod.commands.init import Answers, Initialised, init, known_vaults, move
from hippod.config.settings import Schedule, Settings, load_settings, store_settings
from hippod.guard import vendor
from hippod.lang import packs
from hippod.lang.locale import check_locale, find_zone
from hippod.vault.layout import detect_language, find_vault

_REVIEWS = {"weekly": Schedule().review, "daily": "0 4 * * *", "monthly": "0 4 1 * *"}
_DENIALS = ("", "no", "n", "none", "nein", "nichts", "没有", "否", "无")


def with_init_options(handler: Handler) -> Handler:
    """Give a command the argument and the options of `init`."""
    options = (
        click.argument("folder", metavar="[VAULT]", required=False),
        click.option("--language", type=click.Choice(packs.codes()), help="Of a new vault."),
        click.option("--yes", is_flag=True, help="Ask nothing."),
        click.option("--name", default="", metavar="NAME", help="How agents should address you."),
        click.option("--timezone", default="", metavar="ZONE", help="Such as Europe/Berlin."),
        click.option(
            "--never", multiple=True, metavar="TERM", help="Never record this; may be repeated."
        ),
    )
    for option in reversed(options):
        handler = option(handler)
    return handler


@command("init", "init ~/Notes --language en --yes --never salary")
@with_init_options
def init_command(
    call: Call,
    folder: str | None,
    language: str | None,
    yes: bool,
    name: str,
    timezone: str,
    never: tuple[str, ...],
) -> None:
    """Set up a vault, or adopt one. Safe to repeat."""
    config_file, asking = call.options.config_file, is_interactive() and not yes
    settings = check_locale(load_settings(config_file), config_file)
    root = choose_vault(folder or call.options.vault, settings, config_file, asking)
    answers, to_store = Answers(name, timezone, never), dict[str, object]()
    if asking:
        language = detect_language(root, settings) or language or ask_language()
        answers, to_store = _interview(root, settings, language, answers)
    done = init(root, settings, language, answers, call.options.today)
    store_settings(config_file, to_store | ({} if settings.vault else {"vault": str(root)}))
    call.show(done, _init_lines(done))
    if asking:
        tell("\nPreparing the leak scanner's rules, once…")
        vendor.warm()


@command("move", "move Agent")
@click.argument("name")
def move_command(call: Call, name: str) -> None:
    """Rename the memory folder, with every mention of it.

    Obsidian shows and syncs a folder whose name does not start with a dot.
    """
    moved = move(call.open(), name, call.options)
    changed = [f"Changed {safe(path)}" for path in moved.changed]
    call.show(moved, [f"The memory folder is {safe(moved.memory)}.", *changed])


@command("completion", "completion bash >> ~/.bashrc")
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish")))
def completion_command(call: Call, shell: str) -> None:
    """Print the completion script for a shell."""
    group = click.get_current_context().find_root().command
    completer = get_completion_class(shell)
    script = completer(group, {}, "hippod", "_HIPPOD_COMPLETE").source() if completer else ""
    call.show({"script": script}, [script])


def choose_vault(
    named: str | None,
    settings: Settings,
    config_file: Path,
    asking: bool,
    plain: Path | None = None,
) -> Path:
    """Return the named vault or the usual one, or else ask.

    `plain` is a folder to offer to someone who has no vault, since hippod needs no Obsidian.
    """
    try:
        usual = [find_vault(named, settings, config_file)]
    except HippodError:
        usual = [Path.cwd()] if Path(".obsidian").is_dir() else []
    if named or (usual and not asking):
        return usual[0]
    offered = list(dict.fromkeys([*usual, *known_vaults()]))
    if plain and not usual:
        offered = list(dict.fromkeys([*offered, plain.resolve()]))
    if plain and not asking:
        return offered[0]
    if not asking:
        known = f" Obsidian knows: {', '.join(map(str, offered))}" if offered else ""
        raise HippodError("No vault is named.", f"Run `hippod init VAULT`.{known}")
    return _ask_vault(offered)


def ask_language() -> str:
    """Ask for the language of a new vault, and recommend the system's."""
    codes = packs.codes()
    spoken = os.environ.get("LANG", "")[:2]
    default = spoken if spoken in codes else packs.DEFAULT
    return str(click.prompt("Language", default, type=click.Choice(codes), err=True))


def ask_basics(root: Path, settings: Settings, language: str, given: Answers) -> Answers:
    """Ask for leave to write, for what must never be recorded, and for name and time zone."""
    _ask_permission(root, settings, language)
    never = given.never or _ask_never(language)
    name = given.name or _ask(language, "name")
    zone = given.timezone or _ask_zone(language, getattr(system.local_zone(), "key", None) or "")
    return replace(given, never=never, name=name, timezone=zone)


def _ask_vault(offered: list[Path]) -> Path:
    for number, path in enumerate(offered, 1):
        note = "" if path.exists() else " (a new folder; it needs no Obsidian)"
        tell(f"  {number}  {safe(path)}{note}")
    question = "Which vault? Give its number or a path" if offered else "The vault's path"
    typed: str = click.prompt(question, "1" if offered else None, err=True).strip()
    if typed.isdecimal() and 1 <= int(typed) <= len(offered):
        return offered[int(typed) - 1].resolve()
    return user_path(typed).resolve()


def _ask_permission(root: Path, settings: Settings, language: str) -> None:
    tell(safe(root))
    names = settings.names
    question = packs.say(language, "interview.create", memory=names.memory, rules=names.rules)
    if not click.confirm(question, True, err=True):
        raise RefusedError("Nothing was set up.", "Run it again when you like.")


def _ask_never(language: str) -> tuple[str, ...]:
    tell(packs.say(language, "interview.never_means"))
    return tuple(re.split("[,，、;；]", _ask(language, "never")))


def _ask_zone(language: str, offered: str = "") -> str:
    """Ask for a time zone until the answer is a known one or none."""
    while True:
        zone = _ask(language, "time_zone", offered)
        if not zone or find_zone(zone):
            return zone


def _ask(language: str, key: str, default: str = "") -> str:
    question = packs.say(language, f"interview.{key}")
    answer = click.prompt(
        question, default, show_default=bool(default), prompt_suffix=" ", err=True
    )
    return "" if answer.strip().lower() in _DENIALS else str(answer).strip()


def _interview(
    root: Path, settings: Settings, language: str, given: Answers
) -> tuple[Answers, dict[str, object]]:
    """Ask all of `init`'s questions. Return the answers, and the settings to store."""

    def words(key: str) -> str:
        return packs.say(language, f"interview.{key}")

    ask = partial(_ask, language)
    _ask_permission(root, settings, language)
    sync = ask("sync")
    never = given.never or _ask_never(language)
    tell(words("optional"))
    name, zone = given.name or ask("name"), given.timezone or _ask_zone(language)
    answers = replace(given, name=name, timezone=zone, never=never, sync=sync)
    answers = replace(answers, matter=ask("matter"), communication=ask("preferences"))
    rhythms = {words(key): schedule for key, schedule in _REVIEWS.items()}
    rhythm = click.prompt(
        words("review"), words("weekly"), type=click.Choice(list(rhythms)), err=True
    )
    changed = rhythms[rhythm] != settings.schedule.review
    return answers, {"schedule.review": rhythms[rhythm]} if changed else {}


def _init_lines(done: Initialised) -> Iterator[str]:
    if not done.changed:
        yield f"{safe(done.vault)} is set up already; nothing changed."
        return
    yield f"{'Adopted' if done.adopted else 'Set up'} {safe(done.vault)} ({done.language}):"
    yield from (f"  {safe(path)}" for path in done.changed)
    yield "\nNext:"
    yield "  hippod service install       run the daemon in the background"
    first, *others = AGENTS
    yield f"  hippod connect {first:13} or {', '.join(others)}"
