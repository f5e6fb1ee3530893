"""Speak MCP over standard input and output, as far as a server with nothing but tools must.

The official SDK takes a second or two to import, and an agent sends its first request without
waiting that long. The tests drive this module with the SDK's own client.
"""

import inspect
import os
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import Empty, Queue
from threading import Thread
from typing import Any, BinaryIO, get_type_hints

import msgspec
from msgspec import Struct

from hippod import __version__
from hippod.agents.mcp_client import Client
from hippod.agents.turns import decode, string, table, tables

Json = dict[str, Any]

_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = "2026-07-28"  # each request names its version, and there is no `initialize`
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_SERVER_KEY = "io.modelcontextprotocol/serverInfo"
_CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
_OFFERS_KEY = "io.modelcontextprotocol/clientCapabilities"
_ROOTS = "roots"  # the client's folders; also the ID under which they are asked for
_LIST_ROOTS = {"method": "roots/list"}
_ROOTS_SECONDS = 3.0  # that a call waits for them
_SERVER = {"name": "hippod", "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
# Some clients ask for these lists whatever a server says that it offers.
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_MAX_MESSAGE_BYTES = 4_000_000
_NOT_JSON, _NO_REQUEST, _NO_METHOD, _OTHER_VERSION = -32700, -32600, -32601, -32022


class ToolError(Exception):
    """A tool could not do what was asked. The agent gets the message as the tool's answer."""


class Tool:
    """A tool is a function, whose signature and docstring describe it to the agent."""

    def __init__(
        self, function: Callable[..., str | Json], annotations: Mapping[str, bool]
    ) -> None:
        self.name = function.__name__
        self._function = function
        self._annotations = annotations
        types = get_type_hints(function, include_extras=True)
        fields: list[Any] = []
        for name, parameter in inspect.signature(function).parameters.items():
            default = () if parameter.default is parameter.empty else (parameter.default,)
            fields.append((name, types[name], *default))
        self._arguments = msgspec.defstruct(self.name, fields, forbid_unknown_fields=True)

    def described(self) -> Json:
        """Describe the tool for `tools/list`."""
        definitions = msgspec.json.schema(self._arguments)["$defs"]
        return {
            "name": self.name,
            "description": inspect.getdoc(self._function),
            "inputSchema": _inlined(definitions[self.name], definitions),
            "annotations": self._annotations,
        }

    def __call__(self, given: Json) -> str | Json:
        """Check the arguments and run the function. Raises ToolError."""
        lists = {f.name for f in msgspec.structs.fields(self._arguments) if "list[" in str(f.type)}
        given = {key: _as_list(value) if key in lists else value for key, value in given.items()}
        try:
            arguments = msgspec.convert(given, self._arguments, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise ToolError(f"The arguments do not fit `{self.name}`: {error}.") from None
        return self._function(**msgspec.structs.asdict(arguments))


class _Message(Struct):
    """This is one JSON-RPC message from the client."""

    id: int | str | None = None  # a notification has none
    method: str | None = None  # and a response has none of these
    params: Json | None = None
    result: Any = None


class Server:
    """A server answers one message after the other."""

    _output: BinaryIO

    def __init__(self, instructions: str, tools: list[Tool], client: Client) -> None:
        self._client = client
        self._lines: Queue[bytes] = Queue(maxsize=1)
        self._postponed: deque[bytes] = deque()  # what came in while a call waited for the roots
        self._times_asked = 0
        self._has_asked = False  # since the roots last changed
        self._instructions = instructions
        self.tools = {tool.name: tool for tool in tools}

    def run(self) -> None:
        """Serve until the input ends. Nothing else in the process can reach the two streams."""
        # A thread reads, so that the wait for a client's answer can end on every system.
        Thread(target=_read_lines, args=(os.dup(0), self._lines), daemon=True).start()
        with suppress(BrokenPipeError), open(os.dup(1), "wb") as self._output:
            with open(os.devnull, "rb") as nothing:
                os.dup2(nothing.fileno(), 0)
            os.dup2(2, 1)
            while line := self._postponed.popleft() if self._postponed else self._lines.get():
                if answer := self._answer_line(line):
                    self._send(answer)

    def _send(self, message: Json | list[Json]) -> None:
        self._output.write(msgspec.json.encode(message) + b"\n")
        self._output.flush()

    def _answer_line(self, line: bytes) -> Json | list[Json] | None:
        if _is_cut(line):
            return _error(None, _NO_REQUEST, f"A message has at most {_MAX_MESSAGE_BYTES} bytes.")
        if not line.strip():
            return None
        try:
            text = line.decode(errors="replace")
            message = msgspec.json.decode(text, type=_Message | list[_Message])
        except msgspec.ValidationError:
            return _error(None, _NO_REQUEST, "That is no JSON-RPC request.")
        except (msgspec.DecodeError, RecursionError):
            return _error(None, _NOT_JSON, "That line is no valid JSON.")
        if isinstance(message, list):
            return [answer for answer in map(self._answer, message) if answer]
        return self._answer(message)

    def _answer(self, message: _Message) -> Json | None:
        """Return the response to a request, or None for any other message."""
        if message.method == "notifications/roots/list_changed":
            self._has_asked = False
            self._client.forget_roots()
        elif message.method is None and message.id == self._roots_id:
            self._take_roots(message.result)
        if message.id is None or message.method is None:
            return None
        params = message.params or {}
        version = table(params, "_meta").get(_VERSION_KEY)
        if version not in (None, _STATELESS, *_WITH_HANDSHAKE):
            versions = {"supported": [_STATELESS], "requested": version}
            return _error(message.id, _OTHER_VERSION, "Unsupported protocol version", versions)
        result = self._learn_of_client(message.method, params, is_stateless=version == _STATELESS)
        result = result or self._result(message.method, params)
        if result is None:
            return _error(message.id, _NO_METHOD, "Method not found")
        if version == _STATELESS:
            result = {"resultType": "complete", "_meta": {_SERVER_KEY: _SERVER}} | result
            if message.method.endswith(("/list", "/discover")):
                result |= {"cacheScope": "private", "ttlMs": 0}
        return {"jsonrpc": "2.0", "id": message.id, "result": result}

    def _learn_of_client(self, method: str, params: Json, *, is_stateless: bool) -> Json | None:
        """Note who calls, and before a tool runs, in which folders.

        Without a handshake a server may send no request. This then returns a result that asks
        the client to call again, with its roots.
        """
        client, meta = self._client, table(params, "_meta")
        if method == "initialize" or is_stateless:
            info = table(params, "clientInfo") or table(meta, _CLIENT_KEY)
            client.name = string(info, "name").lower() or client.name
            client.has_roots = _ROOTS in (table(params, "capabilities") or table(meta, _OFFERS_KEY))
        if method != "tools/call" or not client.should_list_roots:
            return None
        if is_stateless and "inputResponses" not in params:
            return {"resultType": "input_required", "inputRequests": {_ROOTS: _LIST_ROOTS}}
        if is_stateless:
            self._take_roots(table(params, "inputResponses").get(_ROOTS))
        elif not self._has_asked:
            self._ask_for_roots()
        return None

    @property
    def _roots_id(self) -> str:
        return f"{_ROOTS}-{self._times_asked}"

    def _ask_for_roots(self) -> None:
        """Request the client's folders, and wait a little. A later answer serves later calls."""
        self._has_asked, self._times_asked = True, self._times_asked + 1
        self._send({"jsonrpc": "2.0", "id": self._roots_id, **_LIST_ROOTS})
        deadline = time.monotonic() + _ROOTS_SECONDS
        with suppress(Empty):
            while True:
                line = self._lines.get(timeout=max(deadline - time.monotonic(), 0))
                answer = decode(line) or {}
                if answer.get("id") == self._roots_id and "method" not in answer:
                    return self._take_roots(answer.get("result"))
                self._postponed.append(line)
                if not line:
                    return None
        return None

    def _take_roots(self, result: object) -> None:
        if isinstance(result, dict):
            self._client.take_roots(string(root, "uri") for root in tables(result, "roots"))

    def _result(self, method: str, params: Json) -> Json | None:
        """Return the result of a method, or None if the server has no such method."""
        offer = {"capabilities": _CAPABILITIES, "instructions": self._instructions}
        match method:
            case "initialize":
                wanted = params.get("protocolVersion")
                version = wanted if wanted in _WITH_HANDSHAKE else _WITH_HANDSHAKE[-1]
                return {**offer, "protocolVersion": version, "serverInfo": _SERVER}
            case "server/discover":
                return {**offer, "supportedVersions": [_STATELESS]}
            case "ping":
                return {}
            case "tools/list":
                return {"tools": [tool.described() for tool in self.tools.values()]}
            case "tools/call":
                return self._call(str(params.get("name")), params.get("arguments") or {})
        return {_EMPTY_LISTS[method]: []} if method in _EMPTY_LISTS else None

    def _call(self, name: str, arguments: object) -> Json:
        try:
            if name not in self.tools or not isinstance(arguments, dict):
                raise ToolError(f"Give one of {', '.join(self.tools)}, and an object of arguments.")
            answer = self.tools[name](arguments)
        except ToolError as error:
            return {"content": [{"type": "text", "text": str(error)}], "isError": True}
        text = answer if isinstance(answer, str) else msgspec.json.encode(answer).decode()
        return {
            "content": [{"type": "text", "text": text}],
            "structuredContent": {"result": answer} if isinstance(answer, str) else answer,
            "isError": False,
        }


def _read_lines(descriptor: int, lines: Queue[bytes]) -> None:
    """Pass on each line of the input, or the start of one that is too long, and last no bytes."""
    with suppress(OSError), open(descriptor, "rb") as stream:
        while line := stream.readline(_MAX_MESSAGE_BYTES):
            rest = line
            while _is_cut(rest):
                rest = stream.readline(_MAX_MESSAGE_BYTES)
            lines.put(line)
    lines.put(b"")


def _is_cut(line: bytes) -> bool:
    return len(line) == _MAX_MESSAGE_BYTES and not line.endswith(b"\n")


def _error(request: int | str | None, code: int, message: str, data: Json | None = None) -> Json:
    error = {"code": code, "message": message, **({"data": data} if data else {})}
    return {"jsonrpc": "2.0", "id": request, "error": error}


def _as_list(value: object) -> object:
    """Read a list that came as a string, as some clients send it: in JSON, or as its one item."""
    if not isinstance(value, str):
        return value
    try:
        return msgspec.json.decode(value, type=list[str] | None)
    except (msgspec.DecodeError, RecursionError):
        return [value]


def _inlined(schema: Any, definitions: Json) -> Any:
    """Put each definition in the place of its reference, which not every model's API accepts."""
    if isinstance(schema, list):
        return [_inlined(part, definitions) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        choices = definitions[schema["$ref"].rpartition("/")[2]]["enum"]
        return {"type": "string", "enum": choices}
    return {key: _inlined(part, definitions) for key, part in schema.items() if key != "title"}
