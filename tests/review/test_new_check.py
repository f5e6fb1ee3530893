"""A new check is one module and its messages: a copy of hippod gets one, and nothing else."""

import json
import shutil
from pathlib import Path

import hippod

CHECK = """
from hippod.review.checks import Check, Question, ReviewItem

def _shouting(survey):
    return [Question(SHOUTING, (entry,)) for entry in survey.entries() if entry.text.isupper()]

def _count(survey):
    yield ReviewItem("shouting", "noted", f"Lines in capitals: {len(_shouting(survey))}")

SHOUTING = Check("shouting", _shouting, ("retire", "keep"), tell=_count)
"""


def test_a_module_and_a_message_make_a_check_that_asks_tells_and_takes_a_tick(vault, tmp_path):
    package = shutil.copytree(Path(hippod.__file__).parent, tmp_path / "source" / "hippod")
    (package / "review" / "checks" / "shouting.py").write_text(CHECK)
    for messages in package.glob("lang/packs/*/messages.toml"):
        text = messages.read_text(encoding="utf-8")
        added = '[question]\nshouting = "Must this be so loud?"\n'
        messages.write_text(text.replace("[question]\n", added), encoding="utf-8")
    vault.add_by_hand("profile", "Preferences", "- NO TABS", "- Likes tea")

    def run(command):
        done = vault.process("--today", vault.today, command, "--json", cwd=package.parent)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    report = run("review")["report"]
    text = (vault.root / report).read_text(encoding="utf-8")
    assert "Must this be so loud?" in text and "Lines in capitals: 1" in text
    vault.tick(report, "NO TABS")
    run("sync")
    assert [entry["text"] for entry in vault.entries(section="preferences")] == ["Likes tea"]
