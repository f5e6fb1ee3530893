"""Explicit requests and plain rules last however they are typed, and in the right project."""

import pytest

from tests.agents.test_capture import Chat
from tests.repositories import repository

RULES = {
    "always run ruff before u commit. and never push to main directly": [
        "Always run ruff before u commit",
        "Never push to main directly",
    ],
    "Always run the linter. And never force-push.": ["Always run the linter", "Never force-push"],
    "remember the db is postgres 16 on port 6543": ["The db is postgres 16 on port 6543"],
    "fix the test and remeber the ci uses node 20": ["The ci uses node 20"],
    "prod is on hetzner, remember that": ["Prod is on hetzner"],
    "i told u yesterday never push to main!! why did u not remember": ["Never push to main"],
    "for the last time: tabs not spaces": ["Tabs not spaces"],
    "drop it, card numbers must never end up in exports": [
        "Card numbers must never end up in exports"
    ],
    "ich hab dir doch gesagt nie auf main pushen": ["Nie auf main pushen"],
    "我说过不要直接推main": ["不要直接推main"],
    "save for later sessions: the sandbox is wiped weekly": ["The sandbox is wiped weekly"],
    "worth writing down so we keep it: seeds must be fixed": ["Seeds must be fixed"],
    "can you memorize that redis is on 6380? tired of saying it": ["Redis is on 6380"],
    "prices are always net in this codebase": ["Prices are always net in this codebase"],
    "keep the image in memory for later use": [],
    "set restart: always on the container": [],
    "remember that bug we had with the cache, its back": [],
    "remember the selected tab across reloads": [],
    "i told you before, fix the import": [],
    "remember deploys happen on tuesdays": ["Deploys happen on tuesdays"],
    "i told you the button is blue": [],
    "never do that again": [],
    "the offer should expire two days from now": [],
}
OF_THE_PROJECT = [
    "Staging moved to port 5434",
    "Search moved to Algolia",
    "Customers get their invoices on the first of the month",
    "The birthday discount is 10 percent",
    "My staging db is called blue",
    "Uses Tailwind",
    "Ab 15 Prozent gilt ein Abzug, die Mühle hat ihre Bedingungen geändert",
    "我们的测试环境在上海",
]
OF_THE_USER = [
    "We moved to Rostock",
    "Anna lives in Graz",
    "The kids swim on Tuesdays",
    "Earns 78k at the company",
    "My wife works on a database",
]


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


def typed(vault, shop, *prompts):
    chat = Chat(shop.parent / "s1.jsonl")
    chat.say(*prompts, cwd=str(shop))
    vault.json("import", chat.path)


def texts(vault, **where):
    return [entry["text"] for entry in vault.entries(**where)]


@pytest.mark.parametrize("prompt", RULES)
def test_each_rule_of_a_hurried_prompt_is_filed(vault, shop, prompt):
    typed(vault, shop, prompt)
    assert texts(vault, project="shop", section="conventions") == RULES[prompt]


def test_a_typed_todo_is_filed_with_its_deadline(vault, shop):
    dated = "todo: write the csv export, needs to be done by 2099-01-04"
    typed(vault, shop, dated, "todo: update the readme", "todo: buy milk")
    todos = vault.entries(project="shop", section="todos")
    assert {entry["text"]: entry["due"] for entry in todos} == {
        "Write the csv export": "2099-01-04",
        "Update the readme": None,
    }
    assert vault.entry("milk", project=None)
    assert "milk" not in vault.run("brief", "--folder", shop).out


def test_what_is_to_be_remembered_for_all_projects_is_a_preference(vault, shop):
    typed(vault, shop, "pls remember across all my projects: i want to see the diff first")
    assert vault.entry("the diff", place="profile")


def test_a_name_goes_to_the_profile_and_a_state_does_not(vault, shop):
    typed(vault, shop, "im Sam", "I'm Done", "im back")
    assert texts(vault, section="name")[-1:] == ["Sam"]
    assert "- Name: Sam" in vault.run("brief", "--folder", shop).out


def test_a_line_with_its_own_label_gets_no_second_one_in_the_brief(vault):
    vault.add_by_hand("profile", "Name", "- Form of address: Sam")
    assert "- Form of address: Sam" in vault.run("brief").out


def test_a_fragment_takes_the_clause_that_it_leans_on(vault, shop):
    typed(vault, shop, "dinner idea please. no peanuts, im allergic", "im allergic")
    assert texts(vault, place="long_term") == ["No peanuts, im allergic"]


def test_a_fact_in_a_repository_is_the_projects_unless_it_is_personal(vault, shop):
    for text in [*OF_THE_PROJECT, *OF_THE_USER]:
        vault.json("remember", text, "--confirmed", "--folder", shop)
    assert texts(vault, project="shop", section="conventions") == OF_THE_PROJECT
    brief = vault.run("brief", "--folder", shop).out
    assert [text for text in OF_THE_USER if text in brief or not vault.entries(text)] == []


def test_an_errand_that_an_agent_notes_is_no_todo_of_the_repository(vault, shop):
    for text in ("Pick up the kids", "Get a haircut", "Add a birthday field to the form"):
        vault.json("remember", text, "--kind", "todo", "--folder", shop)
    assert texts(vault, project="shop", section="todos") == ["Add a birthday field to the form"]
    assert "kids" not in vault.run("brief", "--folder", shop).out


LOG = """---
project: shop
---
# Scale driver

**Finding:** The terminal talks at 4800 baud, whatever the manual says.

**Rule from the owner:** Tickets are printed twice.

Convention: Weights are stored as integer grams.

From now on releases are installed as a package.

| Option | Verdict |
|---|---|
| Poll the port | too slow |

## Open questions
- Is the short timeout enough?
"""


def test_labelled_lines_of_a_log_are_filed_without_their_labels(vault):
    vault.write_log("scale", LOG)
    vault.json("sync")
    assert texts(vault, section="lessons") == [
        "The terminal talks at 4800 baud, whatever the manual says"
    ]
    assert texts(vault, section="conventions") == [
        "Tickets are printed twice",
        "Weights are stored as integer grams",
        "From now on releases are installed as a package",
    ]
    assert texts(vault, section="decisions") == []
    assert texts(vault, section="to_confirm") == ["Scale driver: Is the short timeout enough?"]
