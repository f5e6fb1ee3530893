"""Do the whole set-up, or take it out again: `setup`. Each step is one of the other commands."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
from msgspec.structs import replace

from hippod.agents import AGENTS
from hippod.agents.agent import Agent
from hippod.agents.connect import connect, installed_commands, vault_of
from hippod.agents.hook import EVERYWHERE
from hippod.base import channel
from hippod.base.errors import HippodError, RefusedError
from hippod.base.storage import LockBusyError
from hippod.cli.agents import CURATORS, agrees_to_curator, connect_agent, turn_curator_on
from hippod.cli.app import (
    Call,
    command,
    counted,
    is_interactive,
    safe,
    tell,
    tell_problems,
    with_remedy,
)
from hippod.cli.health import check_lines, check_up
from hippod.cli.importing import choose_sources
from hippod.cli.init import ask_basics, ask_language, choose_vault, with_init_options
from hippod.cli.upkeep import service_manager
from hippod.commands.doctor import Diagnosis, has_service_manager, how_to_start
from hippod.commands.init import Answers, init, install_model, remove_model
from hippod.config.folders import user_folders
from hippod.config.settings import Settings, load_settings, store_settings
from hippod.curator.backlog import CURATING_AGENTS, keep_environment
from hippod.importing.bringing import FOLLOWED, bring, start_following
from hippod.importing.finding import find
from hippod.lang.locale import check_locale
from hippod.lang.text import fold
from hippod.memory.workspace import Workspace
from hippod.vault.layout import USUAL_MEMORY, detect_language, has_memory

Step = tuple[str, Callable[[], str]]  # its name, and the work, which says what came of it

_PLAIN_FOLDER = "Memory"  # in the home folder, for someone without Obsidian
_STOP_SECONDS = 20
_VISIBLE_NAMES = ("Agent", "Agent-Memory")
_CONNECTING = """
Found {titles}.
  Connected, each gets a brief from your memory in every folder, and so does its provider.
  A repository gets its own memory and how you work, but nothing personal.
  What you type becomes a log in the vault, without secrets. `hippod off` exempts a folder."""
_FOLLOWING = """
An agent also keeps memory notes of its own, outside the vault.
  hippod can copy new ones from {titles} to the vault, so that all your agents know them."""
_MODEL = """
A small model lets hippod search by meaning, and remind agents as you type.
  It is downloaded once from Hugging Face ({size} MB) and runs here. Nothing of yours is sent."""
_TO_TRY = (
    'Try it: tell your agent "From now on, always answer in short sentences."'
    " Then open a new conversation, and ask what it knows about you and from which file."
)


@command("setup", "setup ~/Notes --yes --curator")
@with_init_options
@click.option("--curator", is_flag=True, help="Let your agents' models read for hippod.")
@click.option("--no-service", is_flag=True, help="Do not install the background service.")
@click.option("--no-model", is_flag=True, help="Do not download the search model.")
@click.option("--no-import", is_flag=True, help="Do not import what agents have stored.")
@click.option("--remove", is_flag=True, help="Undo the set-up. The memory stays.")
def setup_command(
    call: Call,
    folder: str | None,
    language: str | None,
    yes: bool,
    name: str,
    timezone: str,
    never: tuple[str, ...],
    curator: bool,
    no_service: bool,
    no_model: bool,
    no_import: bool,
    remove: bool,
) -> int:
    """Set up vault, agents, service and search. Safe to repeat.

    --yes takes the recommended answers, but the curator needs --curator. It exits with 1 if a step
    fails; the other steps are done all the same.
    """
    call.options = replace(call.options, vault=folder or call.options.vault)
    if remove:
        return _remove(call)
    if not (yes or is_interactive()):
        raise HippodError(
            "There is no terminal to ask on.", "Add --yes for the recommended answers."
        )
    vault = _make_vault(call, language, Answers(name, timezone, never), asking=not yes)
    ws = call.open()
    steps = _agent_steps(call, ws, yes)
    if curator or (steps and not yes and _wants_curator(ws)):
        steps.append(("curator", partial(_turn_curator_on, call)))
    if not no_import:  # before the daemon starts, so that one `undo` takes all of it back
        steps.append(("import", partial(_import, call, yes=yes)))
    if not no_service and _wants_service(call, ws, yes):
        steps.append(("service", partial(_install_service, call)))
    if not no_model and _wants_model(ws, yes):
        steps.append(("model", partial(_install_model, call)))
    done = _take_steps(call, [("vault", lambda: vault), *steps])
    checks = check_up(call.open())
    is_well = all(each.result != "failed" for each in (*done, *checks))
    result = {"ok": is_well, "vault": ws.layout.root.as_posix(), "steps": done, "checks": checks}
    call.show(result, ["", *check_lines(checks), "", *_last_lines(ws, done)])
    return int(not is_well)


def _take_steps(call: Call, steps: Sequence[Step]) -> list[Diagnosis]:
    """Take each step, whatever became of the others, and print its outcome at once."""
    done: list[Diagnosis] = []
    for name, work in steps:
        try:
            outcome = Diagnosis(name, "ok", work())
        except (HippodError, OSError) as error:
            failure = with_remedy(error)
            outcome = Diagnosis(name, "failed", failure.cause, failure.remedy)
        if not call.as_json:
            click.echo("\n" * (not done) + "\n".join(check_lines([outcome])))
        done.append(outcome)
    return done


def _last_lines(ws: Workspace, done: Sequence[Diagnosis]) -> Iterator[str]:
    """Say what is left to do. Where no service can run, a second `setup` would not help."""
    failed = [step.name for step in done if step.result == "failed"]
    if not has_service_manager():
        failed = [name for name in failed if name != "service"]
    if failed:
        yield f"Not done: {', '.join(failed)}. See above, then run `hippod setup` again."
    is_starting = any(step.name == "service" and step.result == "ok" for step in done)
    if not is_starting and ws.daemon_lock.holder() is None:
        yield f"The daemon is not running, so nothing is filed by itself. {how_to_start()}"
    yield _TO_TRY


def _agrees(explanation: str, question: str) -> bool:
    tell(explanation)
    return click.confirm(question, default=True, err=True)


def _make_vault(call: Call, language: str | None, answers: Answers, *, asking: bool) -> str:
    """Run `init`, with a memory folder that Obsidian shows. Every other step needs the vault."""
    config_file = call.options.config_file
    settings = check_locale(load_settings(config_file), config_file)
    plain = Path.home() / _PLAIN_FOLDER
    root = choose_vault(call.options.vault, settings, config_file, asking, plain)
    if is_new := not has_memory(root, settings):
        settings = _with_visible_folder(root, settings)
    if is_new and asking:
        language = detect_language(root, settings) or language or ask_language()
        answers = ask_basics(root, settings, language, answers)
    done = init(root, settings, language, answers, call.options.today)
    if not settings.vault:
        store_settings(config_file, {"vault": str(root)})
    call.options = replace(call.options, vault=str(root))
    memory = root / call.open().layout.memory
    return f"The memory is in {memory}." if done.changed else f"{memory} is set up already."


def _with_visible_folder(root: Path, settings: Settings) -> Settings:
    if settings.names.memory != USUAL_MEMORY:
        return settings
    taken = {fold(child.name) for child in root.glob("*")}
    name = next((name for name in _VISIBLE_NAMES if fold(name) not in taken), USUAL_MEMORY)
    return replace(settings, names=replace(settings.names, memory=name))


def _agent_steps(call: Call, ws: Workspace, yes: bool) -> list[Step]:
    """Return a step for each installed agent, if the user agrees or has agreed before."""
    found = [agent for agent in AGENTS.values() if agent.is_installed()]
    scope, connected = ws.settings.agents, installed_commands()
    is_settled = scope.capture and EVERYWHERE in scope.folders
    is_settled = is_settled and all(agent.name in connected for agent in found)
    explanation = _CONNECTING.format(titles=", ".join(agent.title for agent in found))
    if not found or not (is_settled or yes or _agrees(explanation, "Connect?")):
        return []
    return [(agent.name, partial(_connect, call, agent)) for agent in found]


def _connect(call: Call, agent: Agent) -> str:
    ws = call.open()
    changes = connect_agent(call, ws, agent)
    folders = list(dict.fromkeys([*ws.settings.agents.folders, EVERYWHERE]))
    store_settings(call.options.config_file, {"agents.folders": folders, "agents.capture": True})
    return "Connected in every folder, with capture." if changes else "Connected already."


def _wants_curator(ws: Workspace) -> bool:
    """Offer the curator, if an agent's program is there to be called."""
    able = [AGENTS[name].title for name in CURATING_AGENTS if shutil.which(AGENTS[name].program)]
    if ws.settings.curator.use != "off" or not able:
        return False
    return agrees_to_curator(ws, " or ".join(able), default=True)


def _turn_curator_on(call: Call) -> str:
    ws = call.open()
    if ws.settings.curator.use != "off":
        return "It is on already."
    if not any(AGENTS[name].is_installed() for name in CURATING_AGENTS):
        remedy = f"Install one, or set `curator.use` in {call.options.config_file}."
        raise RefusedError(f"The curator needs {CURATORS}, and none is installed.", remedy)
    turn_curator_on(call, ws)
    return f"Each conversation is read by the agent that held it, {CURATORS}."


def _wants_service(call: Call, ws: Workspace, yes: bool) -> bool:
    explanation = "\nA background service files what is new, and tidies up once a week."
    is_installed = service_manager(call, ws).path.exists()
    return is_installed or yes or _agrees(explanation, "Start it at every login?")


def _install_service(call: Call) -> str:
    ws = call.open()
    manager = service_manager(call, ws)
    if manager.status().active and manager.path.read_bytes() == manager.render().encode():
        return "It runs already."
    keep_environment(ws)
    manager.install()
    return "It runs now, and starts at every login."


def _wants_model(ws: Workspace, yes: bool) -> bool:
    state = ws.meaning.choice().state
    explanation = _MODEL.format(size=23 if ws.layout.language == "en" else 480)
    return state != "off" and (state == "ready" or yes or _agrees(explanation, "Download it?"))


def _install_model(call: Call) -> str:
    install_model(call.open())
    return "Search by meaning is on."


def _import(call: Call, *, yes: bool) -> str:
    """Import what other tools have stored, and follow the memory of the connected agents."""
    ws = call.open()
    findings = find(ws, (), ())
    if findings and not yes:
        tell("\nOther tools have stored this. An import copies it to the vault, and sends nothing.")
    declined = [] if yes else choose_sources(ws, findings)
    brought = bring(ws, findings)
    tell_problems(brought.problems)
    said = [brought.summary]
    if secrets := sum(one.secrets for one in brought.imported):
        said.append(f"The conversations hold {counted(secrets, 'secret')}, not copied. Rotate!")
    connected = [AGENTS[name] for name in installed_commands() if name in FOLLOWED]
    new = [a for a in connected if str(a.home()) not in ws.settings.agents.follow]
    new = [agent for agent in new if agent.name not in declined]
    titles = " and ".join(agent.title for agent in new)
    if new and (yes or _agrees(_FOLLOWING.format(titles=titles), "Copy them as they come?")):
        start_following(call.options, [agent.name for agent in new])
        said.append(f"The daemon follows the notes of {titles}.")
    return " ".join(said)


def _remove(call: Call) -> int:
    """Take out the agents' entries, the service, the cache, the model and their settings."""
    ws = None
    with suppress(HippodError):  # without a vault, the agents can still be freed of hippod
        ws = call.open()
    root = ws.layout.root if ws else None
    steps: list[Step] = []
    other_vault_is_connected = False
    for name, commands in installed_commands().items():
        if root and vault_of(commands[0]) not in (root, None):
            other_vault_is_connected = True
        else:
            steps.append((name, partial(_disconnect, AGENTS[name])))
    if root or call.options.vault or load_settings(call.options.config_file).vault:
        steps.append(("service", partial(_uninstall_service, call)))
    if ws:  # now, since it holds the model's files, and closes its socket when settings change
        steps.append(("daemon", partial(_stop_daemon, ws)))
    if root and not other_vault_is_connected:  # all vaults share the model and the settings
        steps += [("model", partial(_remove_model, call)), ("settings", partial(_unset, call))]
    if ws:
        cache = ws.folders.cache if other_vault_is_connected else user_folders().user_cache_path
        steps.append(("cache", partial(_delete_cache, ws, cache)))
    done = _take_steps(call, steps)
    is_well = all(step.result == "ok" for step in done)
    kept = _what_stays(call, ws) if ws else {}
    lines = [f"  {safe(path)}: {what}" for path, what in kept.items()]
    result = {"ok": is_well, "vault": root and root.as_posix(), "steps": done, "kept": kept}
    call.show(result, ["", "This stays:" if ws else "No vault was found.", *lines])
    return int(not is_well)


def _what_stays(call: Call, ws: Workspace) -> dict[str, str]:
    """Say of each place that is still there what it holds."""
    layout, user = ws.layout, user_folders()
    places = {
        layout.locate(layout.memory): "the memory and its logs, as plain Markdown",
        layout.locate(layout.briefs): "the reports",
        layout.locate(layout.rules): "the rules, by which agents can keep the memory by hand",
        call.options.config_file: "your settings",
        user.user_state_path: "hippod's state, with the lines of memory that `undo` needs",
        ws.folders.logs: "the daemon's log, which holds paths and counts",
    }
    places |= {Path(archive).parent: "your backups" for archive in ws.state().backups}
    return {path.as_posix(): what for path, what in places.items() if path.exists()}


def _stop_daemon(ws: Workspace) -> str:
    """Ask a daemon that was started by hand to end, and wait until it has."""
    if (pid := ws.daemon_lock.holder()) is None:
        return "None is running."
    try:
        channel.ask(channel.socket_of(str(ws.layout.root)), channel.STOP, b"", _STOP_SECONDS)
        with ws.daemon_lock.held(_STOP_SECONDS):
            return f"The one with pid {pid} has ended."
    except (OSError, LockBusyError):
        cause = f"The daemon with pid {pid} is still running."
        raise RefusedError(cause, "End it where you started it, and run this again.") from None


def _delete_cache(ws: Workspace, folder: Path) -> str:
    ws.drop_cache()
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
    return "Deleted."


def _disconnect(agent: Agent) -> str:
    connect(agent, None)
    return "Disconnected."


def _uninstall_service(call: Call) -> str:
    service_manager(call, call.open()).uninstall()
    return "No service is installed now."


def _remove_model(call: Call) -> str:
    with suppress(RefusedError):  # it is switched off, or the user's own
        remove_model(call.open())
    return "No downloaded model is left."


def _unset(call: Call) -> str:
    settings = call.options.settings()
    unset: dict[str, object] = {}
    if EVERYWHERE in settings.agents.folders:
        unset["agents.folders"] = [each for each in settings.agents.folders if each != EVERYWHERE]
    if settings.agents.follow:
        unset["agents.follow"] = []
    if settings.agents.capture:
        unset["agents.capture"] = False
    if settings.curator.use != "off":
        unset["curator.use"] = "off"
    if settings.curator.imports:
        unset["curator.imports"] = False
    store_settings(call.options.config_file, unset)
    return "Capture, following and the curator are off."
