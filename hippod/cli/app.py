"""Find and run a command. A command's module is imported only when it is called."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from typing import Any

import click
import msgspec

from hippod import __version__
from hippod.base.errors import HippodError
from hippod.base.model import Problem
from hippod.lang.text import printable
from hippod.memory.workspace import Options, Workspace

DATE = click.DateTime(["%Y-%m-%d"])
_WORTH_A_BAR = 200  # files
Handler = Callable[..., int | None]


@dataclass
class Call:
    """One run of a command, with its global options."""

    options: Options = field(default_factory=Options)
    as_json: bool = False

    def open(self) -> Workspace:
        """Open the vault that the options name."""
        return self.options.open(progress_bar)

    def show(self, result: object, lines: Iterable[str]) -> None:
        """Print `result` if JSON was asked for, and else `lines`."""
        if self.as_json:
            print_json(result)
        else:
            for line in lines:
                click.echo(line)

    def confirm(self, question: str, *, yes: bool) -> bool:
        """Tell whether the user agrees: by `--yes`, or when asked on a terminal."""
        return yes or (is_interactive() and click.confirm(question, err=True))


def is_interactive() -> bool:
    """Tell whether a person at a terminal can be asked."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def print_json(result: object) -> None:
    """Print `result` as one line of JSON that cannot steer a terminal."""
    text = msgspec.json.encode(result).decode()
    if not text.isprintable():  # JSON leaves some characters raw that steer a terminal
        text = "".join(c if printable(c) == c else f"\\u{ord(c):04x}" for c in text)
    print(text, flush=True)


def safe(text: object, colour: str | None = None, *, dim: bool = False) -> str:
    """Put text from a note or a file name on one line that cannot steer the terminal."""
    line = printable(str(text)).replace("\n", " ")
    return click.style(line, fg=colour, dim=dim or None) if colour or dim else line


def tell(message: str) -> None:
    """Print a message on standard error, where it does not disturb JSON."""
    click.echo(message, err=True)


def tell_problems(problems: Iterable[Problem]) -> None:
    """Print each problem on standard error, with its path."""
    for problem in problems:
        tell(f"{safe(problem.path, 'yellow')}: {safe(problem.message)}")


def counted(count: int, noun: str) -> str:
    """Put a number before an English noun, as in "1 file" and "2 files"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def progress_bar(label: str, items: Sequence[Any]) -> Iterator[Any]:
    """Yield the items, and show a bar on a terminal if there are many."""
    if len(items) < _WORTH_A_BAR or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import track

    yield from track(items, label, console=Console(stderr=True))


def global_options(*, hidden: bool) -> list[click.Option]:
    """Return the options that may stand before or after any command."""
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember, "hidden": hidden}
    return [
        click.Option(["--vault"], metavar="PATH", help="The vault to work on.", **shared),
        click.Option(["--config"], metavar="FILE", help="Another settings file.", **shared),
        click.Option(
            ["--today"], type=DATE, metavar="YYYY-MM-DD", help="Act as of this date.", **shared
        ),
        click.Option(
            ["--json"], is_flag=True, help="Print one JSON object.", **shared | {"hidden": False}
        ),
    ]


def command(name: str, example: str) -> Callable[[Handler], click.Command]:
    """Make a click command of a handler, which takes the Call and may return an exit status."""

    def decorate(handler: Handler) -> click.Command:
        epilog = f"\b\nExample:\n  hippod {example}"
        made = click.command(name, epilog=epilog)(click.pass_obj(handler))
        made.params += global_options(hidden=True)
        return made

    return decorate


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    call = context.ensure_object(Call)
    if option.name == "json":
        call.as_json = call.as_json or bool(value)
    elif value is not None:
        if isinstance(value, datetime) and not 1971 <= value.year <= 9000:
            raise click.BadParameter("the year is out of range")
        value = value.date() if isinstance(value, datetime) else value
        call.options = msgspec.structs.replace(call.options, **{str(option.name): value})


# Each module of `hippod.cli`, under its heading in `--help`, with its commands.
_MODULES = {
    "setup": ("Set up", ("setup",)),
    "init": ("Set up", ("init", "move", "completion")),
    "models": ("Set up", ("model", "curate")),
    "demo": ("Set up", ("demo",)),
    "agents": ("Agents", ("connect", "off", "on", "mcp", "hook")),
    "importing": ("Agents", ("import",)),
    "upkeep": ("Run", ("run", "service", "claim", "sync", "review", "backup")),
    "health": ("Run", ("status", "doctor")),
    "reading": ("Read", ("recall", "brief", "list")),
    "changing": ("Change", ("remember", "confirm", "retire", "restore", "why", "undo", "project")),
    "secrets": ("Secrets", ("scan", "redact", "purge", "dismiss")),
}
_INTERRUPTED = 130


class _Commands(click.Group):
    """A click group that loads its commands on demand and lists them under headings."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for _, names in _MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, (_, names) in _MODULES.items():
            if cmd_name in names:
                members = vars(import_module(f"hippod.cli.{module}")).values()
                return next(
                    m for m in members if isinstance(m, click.Command) and m.name == cmd_name
                )
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[str]] = {}
        for heading, members in _MODULES.values():
            sections.setdefault(heading, []).extend(members)
        for heading, names in sections.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:10}", c.get_short_help_str(66)) for c in commands])


@click.group(cls=_Commands, params=[*global_options(hidden=False)])
@click.version_option(__version__, prog_name="hippod")
def hippod() -> None:
    """Keep an AI agent's Markdown memory true, small and clean.

    Try `hippod demo`, then `hippod setup`.
    """


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status. No mistake of a user ends in a traceback."""
    call = Call()
    try:
        return int(hippod.main(arguments, "hippod", obj=call, standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        tell(error.format_message())
        return error.exit_code
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "hippod"
        return _fail(call, HippodError(error.format_message(), f"See `{path} --help`."))
    except click.Abort:
        return _INTERRUPTED
    except HippodError as error:
        return _fail(call, error)
    except OSError as error:
        cause = f"{error.filename or 'A file'} cannot be used: {error.strerror}."
        return _fail(call, HippodError(cause, "Check its permissions and its disk."))


def _fail(call: Call, error: HippodError) -> int:
    from hippod.guard.gate import Gate  # a message may repeat an argument, and that a secret
    from hippod.guard.never import NeverList

    gate = Gate(NeverList(), os.urandom(16))
    cause, remedy = (safe(gate.mask(text)) for text in (error.cause, error.remedy))
    print(f"hippod: {cause} {remedy}", file=sys.stderr)
    if call.as_json:
        print_json({"error": cause, "remedy": remedy})
    return error.exit_code
