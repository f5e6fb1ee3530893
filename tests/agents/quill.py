"""A made-up agent with events, answers and transcripts of its own. Run this in place of hippod."""

from hippod.agents import AGENTS
from hippod.agents.agent import Agent
from hippod.agents.parts import JsonServer
from hippod.agents.turns import TranscriptParser, moment, string


class QuillParser(TranscriptParser):
    @staticmethod
    def recognises(record):
        return "quill" in record

    def take(self, record):
        self.identify(string(record, "thread"), string(record, "desk"))
        if record["quill"] == "heard":
            self.add_turn(string(record, "id"), [string(record, "words")], moment(record["at"]))


QUILL = Agent(
    name="quill",
    title="Quill",
    program="quill",
    folder=".quill",
    hook_file="triggers.json",
    hook_events={"wake": {}, "rest": {}},
    groups_hooks=False,
    start_event="wake",
    session_field="thread",
    context=lambda text: {"whisper": text},
    other_parts=lambda home: [JsonServer(home / "servers.json")],
    advice=["Sharpen Quill."],
    instructions=["QUILL.md"],
    transcripts=["threads/{id}.jsonl"],
    parser=QuillParser,
)

if __name__ == "__main__":
    from hippod.cli import main

    AGENTS[QUILL.name] = QUILL
    main()
