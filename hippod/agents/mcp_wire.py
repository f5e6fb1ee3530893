"""Speak MCP over standard input and output, as far as a server with nothing but tools must.

The official SDK takes a second or two to import, and an agent sends its first request without
waiting that long. The tests drive this module with the SDK's own client.
"""

import inspect
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, BinaryIO, get_type_hints

import msgspec
from msgspec import Struct

from hippod import __version__

Json = dict[str, Any]

_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = "2026-07-28"  # each request names its version, and there is no `initialize`
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_SERVER_KEY = "io.modelcontextprotocol/serverInfo"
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


class Server:
    """A server answers one message after the other."""

    def __init__(self, instructions: str, tools: list[Tool]) -> None:
        self._instructions = instructions
        self.tools = {tool.name: tool for tool in tools}

    def run(self) -> None:
        """Serve until the input ends. Nothing else in the process can reach the two streams."""
        with (
            suppress(BrokenPipeError),
            open(os.dup(0), "rb") as requests,
            open(os.dup(1), "wb") as answers,
            open(os.devnull, "rb") as nothing,
        ):
            os.dup2(nothing.fileno(), 0)
            os.dup2(2, 1)
            while line := requests.readline(_MAX_MESSAGE_BYTES):
                if answer := self._answer_line(line, requests):
                    answers.write(msgspec.json.encode(answer) + b"\n")
                    answers.flush()

    def _answer_line(self, line: bytes, rest: BinaryIO) -> Json | list[Json] | None:
        if len(line) == _MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
            while (more := rest.readline(_MAX_MESSAGE_BYTES)) and not more.endswith(b"\n"):
                pass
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
        if message.id is None or message.method is None:
            return None
        params = message.params or {}
        meta = params.get("_meta")
        version = meta.get(_VERSION_KEY) if isinstance(meta, dict) else None
        if version not in (None, _STATELESS, *_WITH_HANDSHAKE):
            versions = {"supported": [_STATELESS], "requested": version}
            return _error(message.id, _OTHER_VERSION, "Unsupported protocol version", versions)
        result = self._result(message.method, params)
        if result is None:
            return _error(message.id, _NO_METHOD, "Method not found")
        if version == _STATELESS:
            result |= {"resultType": "complete", "_meta": {_SERVER_KEY: _SERVER}}
            if message.method.endswith(("/list", "/discover")):
                result |= {"cacheScope": "private", "ttlMs": 0}
        return {"jsonrpc": "2.0", "id": message.id, "result": result}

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
