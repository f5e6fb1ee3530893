"""Define every setting with its default, and read, check and change the settings file.

`config.example.toml` explains the settings.
"""

import re
import tomllib
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from hippod.base.errors import HippodError
from hippod.base.storage import write_private

Count = Annotated[int, Meta(ge=0, le=100_000_000)]
Positive = Annotated[int, Meta(ge=1, le=100_000_000)]
Days = Annotated[int, Meta(ge=1, le=36_500)]

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * sun",
    "@monthly": "0 0 1 * *",
}
_UP_TO_SUNDAY = r"\b(mon|tue|wed|thu|fri|sat|0*[1-7])-(?:sun|0+)\b"
_SEE_EXAMPLE = "`config.example.toml` lists every key with its default."
_MODEL = r"\w[\w.-]*(?:/\w[\w.-]*)?|[/~][^\0]*"
_SERVER_URL = r"https?://[^\s/@?#]+(?:/[^\s?#]*)?"
_PLAIN_TYPE_NAMES = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


class Agents(Struct, frozen=True):
    """These settings say where agents get the memory, and whether prompts are captured."""

    folders: tuple[str, ...] = ()
    personal: tuple[str, ...] = ()
    off: tuple[str, ...] = ()
    capture: bool = False
    follow: tuple[str, ...] = ()


class Curator(Struct, frozen=True):
    """These settings say which language model reads for hippod, if any, and how often."""

    use: Literal["off", "agent", "claude-code", "codex", "openai", "command"] = "off"
    otherwise: Literal["off", "claude-code", "codex", "openai", "command"] = "off"
    command: tuple[str, ...] = ()
    url: str = ""
    key_variable: str = "OPENAI_API_KEY"
    key_file: str = ""
    model: str = ""
    imports: bool = False
    calls_per_day: Count = 20
    quiet_seconds: Annotated[float, Meta(ge=0, le=86_400)] = 60
    timeout_seconds: Annotated[float, Meta(gt=0, le=3_600)] = 120

    @property
    def named(self) -> str:
        """Return the back end that hippod calls itself, or "off". For "agent" see `otherwise`."""
        return self.otherwise if self.use == "agent" else self.use


class Search(Struct, frozen=True):
    """This setting chooses the model for search by meaning."""

    model: str = "auto"


class Watch(Struct, frozen=True):
    """These settings say how soon the daemon acts on a save."""

    settle_seconds: Annotated[float, Meta(ge=0, le=3_600)] = 2.0
    rescan_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 300


class Schedule(Struct, frozen=True):
    """These settings say when the review and the leak scan run."""

    review: str = "0 4 * * sun"  # 04:00 exists exactly once on the nights when clocks change
    scan: str = "30 4 * * *"


class Budgets(Struct, frozen=True):
    """These settings limit the size of the files that an agent reads at every start."""

    rules_lines: Positive = 60
    rules_chars: Positive = 6_000
    manual_lines: Positive = 150
    profile_chars: Positive = 2_000
    long_term_chars: Positive = 15_000
    short_term_chars: Positive = 4_000
    project_chars: Positive = 1_500
    index_lines: Positive = 50
    index_chars: Positive = 2_500
    brief_chars: Annotated[int, Meta(ge=500, le=100_000)] = 4_000


class ShortTerm(Struct, frozen=True):
    """These settings say how many lines short-term memory keeps, and for how long."""

    days: Days = 28
    mood_days: Days = 7
    guess_days: Days = 14
    timeline: Count = 8
    next_steps: Count = 8
    to_confirm: Count = 6
    in_progress: Count = 4
    mood: Count = 3
    steps_per_log: Count = 5
    guesses_per_log: Count = 2


class Review(Struct, frozen=True):
    """These settings limit what the review asks and keeps."""

    questions: Count = 10
    reports_kept: Positive = 2
    spot_checks: Count = 3
    silent_days: Days = 7
    scratch_days: Days = 30
    todo_days: Days = 60
    unused_days: Days = 180
    dormant_days: Days = 180
    f2_sightings: Positive = 3
    f2_days: Days = 30


class Guard(Struct, frozen=True):
    """These settings steer the leak scan and its warnings."""

    exclude: tuple[str, ...] = ()
    notify: bool = True
    large_file_mb: Positive = 10
    large_batch_mb: Positive = 50


class Names(Struct, frozen=True):
    """These settings rename files and folders. An empty one means the language's own name."""

    memory: str = ".AGENT"
    rules: str = "AGENTS.md"
    manual: str = "README.md"
    profile_folder: str = ""
    profile: str = ""
    library: str = ""
    index: str = ""
    long_term: str = ""
    short_term: str = ""
    projects: str = ""
    project_pages: str = ""
    sessions: str = ""
    changes: str = ""
    scratch: str = ""
    references: str = ""
    briefs: str = ""


class Settings(Struct, frozen=True):
    """The settings are all that the settings file holds, with defaults for the rest."""

    vault: str = ""
    timezone: str = ""
    language: str = ""
    promotion: Literal["auto", "ask"] = "auto"
    log_folders: tuple[str, ...] = ()
    backup_folder: str = ""
    agents: Agents = field(default_factory=Agents)
    curator: Curator = field(default_factory=Curator)
    search: Search = field(default_factory=Search)
    watch: Watch = field(default_factory=Watch)
    schedule: Schedule = field(default_factory=Schedule)
    budgets: Budgets = field(default_factory=Budgets)
    short_term: ShortTerm = field(default_factory=ShortTerm)
    review: Review = field(default_factory=Review)
    guard: Guard = field(default_factory=Guard)
    names: Names = field(default_factory=Names)


def load_settings(path: Path, *, required: bool = False) -> Settings:
    """Read and check the settings. A missing file gives the defaults, unless it is `required`."""
    if required and not path.exists():
        raise HippodError(f"The settings file {path} does not exist.", "Check the path.")
    try:
        table = tomllib.loads(_read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HippodError(f"{path} is not valid TOML: {error}.", "Correct that line.") from None
    return _checked(table, path) if table else Settings()


def bad_value(path: Path, key: str, reason: str) -> HippodError:
    """Return the error for a setting whose value cannot be used."""
    return HippodError(f"{path}: `{key}` has a bad value: {reason}.", _SEE_EXAMPLE)


def store_settings(path: Path, values: Mapping[str, object]) -> None:
    """Set dotted keys in the file and keep its comments. Nothing is written if they are set."""
    import tomlkit  # slow to import, and only needed here

    before = _read_text(path)
    document = tomlkit.parse(before)
    for key, value in values.items():
        table, _, name = key.rpartition(".")
        holder = document.setdefault(table, tomlkit.table()) if table else document
        if holder.get(name) != value:
            holder[name] = value
    after = tomlkit.dumps(document)
    if after != before:
        write_private(path.resolve(), after.encode())


def all_keys() -> list[str]:
    """Return the dotted name of every setting."""
    keys = []
    for name, value in msgspec.structs.asdict(Settings()).items():
        if isinstance(value, Struct):
            keys += [f"{name}.{key}" for key in value.__struct_fields__]
        else:
            keys.append(name)
    return keys


def next_firing(expression: str, after: datetime) -> datetime:
    """Return the first time after `after` that a schedule names, in the same zone.

    Raises ValueError, with the reason, if the expression is no schedule.
    """
    from cronsim import CronSim, CronSimError

    fields = _SHORTHANDS.get(expression.strip(), expression).lower().split()
    if len(fields) != 5:
        raise ValueError("it needs five fields: minute, hour, day, month, weekday")
    fields[4] = re.sub(_UP_TO_SUNDAY, r"\1-7", fields[4])  # cronsim refuses `mon-sun`
    try:
        # In wall time, so that the hour which autumn repeats fires once.
        firing = next(CronSim(" ".join(fields), after.replace(tzinfo=None, fold=0)))
    except CronSimError as error:
        raise ValueError(str(error).lower()) from None
    except StopIteration:
        raise ValueError("it names no day that exists") from None
    return firing.replace(tzinfo=after.tzinfo)


def _read_text(path: Path) -> str:
    """Return the text of the settings file, which is empty if there is none."""
    try:
        data = path.read_bytes()
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise HippodError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None
    except UnicodeError:
        raise HippodError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None


def _checked(table: dict[str, Any], path: Path) -> Settings:
    """Turn the parsed file into settings. Raises HippodError for an unknown key or a bad value."""
    _refuse_unknown_keys(table, path)
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        reason, _, where = str(error).partition(" - at `$.")
        key = where.rstrip("`")
        raise bad_value(path, key, _plain_reason(reason, key)) from None
    _refuse_bad_values(settings, path)
    return settings


def _refuse_unknown_keys(table: dict[str, Any], path: Path) -> None:
    known = all_keys()
    known += {key.partition(".")[0] for key in known}
    for name, value in table.items():
        inner = value if isinstance(value, dict) else ()
        for key in [f"{name}.{part}" for part in inner] or [name]:
            if key not in known:
                remedy = f"Did you mean `{_nearest(key, known)}`? {_SEE_EXAMPLE}"
                raise HippodError(f"{path}: there is no setting `{key}`.", remedy)


def _nearest(key: str, known: list[str]) -> str:
    """Suggest a known key: the same name in another table, or else the closest spelling."""
    from difflib import get_close_matches

    misplaced = [k for k in all_keys() if k.rpartition(".")[2] == key.rpartition(".")[2]]
    return get_close_matches(key, misplaced or known, n=1, cutoff=0)[0]


def _plain_reason(reason: str, key: str) -> str:
    """Reword msgspec's complaint about a value for someone who does not know Python's types."""
    if key == "promotion":
        return 'expected "auto" or "ask"'
    if key == "curator.use":
        return 'expected "off", "agent", "claude-code", "codex", "openai" or "command"'
    if key == "curator.otherwise":
        return 'expected "off", "claude-code", "codex", "openai" or "command"'
    return re.sub(r"`(\w+)`", lambda name: _PLAIN_TYPE_NAMES.get(name[1], name[0]), reason).lower()


def _refuse_bad_values(settings: Settings, path: Path) -> None:
    """Raise HippodError for the first bad value that the types alone cannot rule out."""
    for job, expression in msgspec.structs.asdict(settings.schedule).items():
        try:
            next_firing(expression, datetime.now())
        except ValueError as error:
            raise bad_value(path, f"schedule.{job}", str(error)) from None
    for role, name in msgspec.structs.asdict(settings.names).items():
        if (name or role in ("memory", "rules", "manual")) and not _stays_inside(name):
            raise bad_value(path, f"names.{role}", "expected a name inside the vault, without `..`")
    if not re.fullmatch(_MODEL, settings.search.model):
        expected = 'expected "auto", "off", a model\'s name, or a folder that starts with / or ~'
        raise bad_value(path, "search.model", expected)
    curator = settings.curator
    if curator.named == "command" and not (curator.command and curator.command[0]):
        expected = "expected the program and its arguments, as a list"
        raise bad_value(path, "curator.command", expected)
    if curator.named == "openai" and not re.fullmatch(_SERVER_URL, curator.url):
        expected = "expected an http:// or https:// address without a key"
        raise bad_value(path, "curator.url", expected)


def _stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts
