"""Find and run a command, and give all commands their shared options and ways to print.

A command's module is imported only when it is called.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Any, cast

import click
import msgspec

from hippod import __version__
from hippod.base.errors import HippodError
from hippod.base.model import Problem
from hippod.lang.text import printable
from hippod.memory.workspace import Options, Workspace

Handler = Callable[..., int | None]

# The commands in the order of `--help`: a heading, a module of `hippod.cli`, and the names of its
# commands. The module defines each as `NAME_command`.
_COMMANDS = (
    ("Set up", "setup", ("setup",)),
    ("Set up", "init", ("init", "move", "completion")),
    ("Set up", "health", ("model",)),
    ("Set up", "demo", ("demo",)),
    ("Agents", "agents", ("connect", "off", "on", "mcp", "hook")),
    ("Agents", "importing", ("import",)),
    ("Agents", "agents", ("curate",)),
    ("Run", "upkeep", ("run", "service", "claim", "sync", "review", "backup")),
    ("Run", "health", ("status", "doctor")),
    ("Read", "reading", ("recall", "brief", "list")),
    ("Change", "changing", ("remember", "confirm", "retire", "restore", "why", "undo", "project")),
    ("Secrets", "secrets", ("scan", "redact", "purge", "dismiss")),
)
_MODULE_OF = {name: module for _, module, names in _COMMANDS for name in names}
_WORTH_A_BAR = 200  # files
_INTERRUPTED = 130


class OneOf(click.Choice[StrEnum]):
    """This type of option takes a member of an enumeration by its value."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        """Return the text that stands for a member, where click would use its name."""
        return str(choice) if self.case_sensitive else str(choice).casefold()


def day(text: str) -> date:
    """Read an option's value as a date."""
    return click.DateTime(["%Y-%m-%d"]).convert(text, None, None).date()


def user_path(text: str) -> Path:
    """Read an option's value as a path, in which `~` stands for the home folder."""
    return Path(os.path.expanduser(text))


@dataclass
class Call:
    """A call is one run of a command, with its global options."""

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

    def warn(self, message: str) -> None:
        """Print a message beside the result."""
        tell(message)


def is_interactive() -> bool:
    """Tell whether a person at a terminal can be asked."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def print_json(result: object) -> None:
    """Print `result` as one line of JSON."""
    print(json_line(result), flush=True)


def json_line(result: object) -> str:
    """Return `result` as one line of JSON that cannot steer a terminal."""
    text = msgspec.json.encode(result).decode()
    if not text.isprintable():  # JSON leaves some characters raw that steer a terminal
        text = "".join(c if printable(c) == c else f"\\u{ord(c):04x}" for c in text)
    return text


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


def bold(text: object) -> str:
    """Make a text safe for the terminal, and bold."""
    return click.style(safe(text), bold=True)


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


def global_options(*, hidden: bool) -> list[click.Parameter]:
    """Return the options that may stand before or after any command."""
    shared: dict[str, Any] = {"expose_value": False, "callback": _note_option, "hidden": hidden}
    return [
        click.Option(["--vault"], metavar="PATH", help="The vault to work on.", **shared),
        click.Option(["--config"], metavar="FILE", help="Another settings file.", **shared),
        click.Option(
            ["--today"], type=day, metavar="YYYY-MM-DD", help="Act as of this date.", **shared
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


def _note_option(context: click.Context, option: click.Parameter, value: object) -> None:
    call = context.ensure_object(Call)
    if option.name == "json":
        call.as_json = call.as_json or bool(value)
    elif value is not None:
        if isinstance(value, date) and not 1971 <= value.year <= 9000:
            raise click.BadParameter("the year is out of range.")
        call.options = msgspec.structs.replace(call.options, **{str(option.name): value})


class _Commands(click.Group):
    """This click group loads its commands on demand, and lists them under headings."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the names of all commands."""
        return list(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import and return one command, or None if there is none of that name."""
        if cmd_name not in _MODULE_OF:
            return None
        module = import_module(f"hippod.cli.{_MODULE_OF[cmd_name]}")
        return cast(click.Command, getattr(module, f"{cmd_name}_command"))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the commands into `--help`, under their headings."""
        sections: dict[str, list[str]] = {}
        for heading, _, members in _COMMANDS:
            sections.setdefault(heading, []).extend(members)
        for heading, names in sections.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:10}", c.get_short_help_str(66)) for c in commands])


@click.group(cls=_Commands, params=global_options(hidden=False))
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
    except (HippodError, OSError) as error:
        return _fail(call, with_remedy(error))


def with_remedy(error: HippodError | OSError) -> HippodError:
    """Return the error as one that has a cause and a remedy to show."""
    if isinstance(error, HippodError):
        return error
    cause = f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    return HippodError(cause, "Check its permissions and its disk.")


def _fail(call: Call, error: HippodError) -> int:
    from hippod.guard.gate import Gate  # a message may repeat an argument, and that a secret
    from hippod.guard.never import NeverList
    from hippod.lang.packs import PackError

    texts = [error.cause, error.remedy]
    if not isinstance(error, PackError):  # it repeats no argument, and the guard may need that pack
        texts = list(map(Gate(NeverList(), os.urandom(16)).mask, texts))
    cause, remedy = map(safe, texts)
    print(f"hippod: {cause} {remedy}", file=sys.stderr)
    if call.as_json:
        print_json({"error": cause, "remedy": remedy})
    return error.exit_code
