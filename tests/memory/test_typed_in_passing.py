"""Hurried prompts file what they state, move deadlines, and never lose a rule unnoticed."""

import pytest

from tests.agents.test_capture import Chat, logs
from tests.memory.test_overtaken import say, shop, texts  # noqa: F401
from tests.repositories import repository

RIVERPOD = "always use riverpod for state in this app"
LEFT_OUT = "matched the do-not-record list"


def deadlines(vault):
    return sorted({(entry["text"], entry["due"]) for entry in vault.entries() if entry["due"]})


@pytest.mark.parametrize(
    "prompt",
    [
        "why did it not remember? i told you the staging db port and when the cancel flow is due",
        "I already gave you the API port and my address",
        "ich hab dir doch den Port gesagt und wann der Bericht fällig ist",
        "我告诉过你端口和截止日期",
        "the token must expire by tomorrow",
        "add a test for an invoice due tomorrow",
        "show invoices due friday",
        "payment due on friday should show in red",
        "the build was pushed to dec 2 branch",
    ],
)
def test_naming_a_subject_states_nothing(vault, prompt):
    say(vault, "talk", prompt)
    assert texts(vault) == []


def test_what_was_told_before_is_filed_as_if_it_stood_alone(vault):
    say(vault, "talk", "i told you I live in Graz", "i told you we never merge on red")
    assert sorted(texts(vault)) == ["I live in Graz", "We never merge on red"]
    assert (vault.entry("Graz")["project"], vault.entry("red")["project"]) == (None, "shop")


def test_a_figure_that_has_to_be_given_again_is_kept(vault):
    say(vault, "talk", "i told you the staging db is on port 6543!!")
    assert vault.entry("port 6543")["project"] == "shop"


@pytest.mark.parametrize(
    "rule", ["never mention my ex Tobias when you write messages for me", "never say sorry"]
)
def test_a_ban_on_saying_something_is_a_firm_rule(vault, rule):
    say(vault, "talk", rule, project=None)
    entry = vault.entry(rule[6:])
    assert (entry["section"], entry["trust"]) == ("preferences", "F1")


def test_a_date_ends_its_sentence(vault):
    say(vault, "talk", f"{RIVERPOD}. beta build due jan 8. remind me to renew the signing cert")
    assert deadlines(vault) == [("Beta build", "2027-01-08")]
    assert "Renew the signing cert" in texts(vault)


@pytest.mark.parametrize(
    ("first", "later", "task"),
    [
        ("beta build due jan 8", "beta got pushed to jan 15", "Beta build"),
        ("export has to ship by jan 8", "export slipped to jan 15", "Export has to ship"),
        (
            "cancel flow has to ship by friday",
            "cancel flow slipped to jan 15",
            "Cancel flow has to ship",
        ),
    ],
)
def test_a_deadline_moves(vault, first, later, task):
    say(vault, "talk", first)
    say(vault, "then", later)
    assert deadlines(vault) == [(task, "2027-01-15")]


def test_remembering_a_later_day_moves_the_deadline(vault, shop):  # noqa: F811
    say(vault, "talk", "beta build due jan 8. remind me to renew the signing cert")
    shop("remember", text="Beta build", kind="todo", due="2027-01-15", confirmed=True)
    assert deadlines(vault) == [("Beta build", "2027-01-15")]


@pytest.mark.parametrize(
    ("later", "is_doubted"),
    [
        ("ugh riverpod is a pain, were switching to bloc", True),
        ("riverpod keeps leaking so we've switched to signals", True),
        ("riverpod nervt, wir wechseln zu bloc", True),
        ("riverpod is a pain, maybe we're switching to bloc", False),
        ("riverpod is a pain, we're not switching to bloc", False),
        ("riverpod works, we're switching to the login page", False),
        ("state is a mess, we're switching to main", False),
    ],
)
def test_switching_away_from_a_tool_casts_doubt_on_its_rule(vault, later, is_doubted):
    say(vault, "talk", RIVERPOD)
    say(vault, "then", later)
    assert vault.entry("Always use riverpod")["disputed"] is is_doubted


@pytest.mark.parametrize("is_in_repository", [True, False])
def test_the_next_brief_there_says_that_a_prompt_was_barred(vault, home, is_in_repository):
    vault.configure('[agents]\nfolders = ["/"]\n')
    with vault.file("profile").open("a") as profile:
        profile.write("\n## Do not record\n- health\n")
    here, other = repository(home / "shop") if is_in_repository else home, repository(home / "blog")
    chat = Chat(home / "s1.jsonl")
    chat.say("never commit the .g.dart files. my migraine is killing me", cwd=str(here))
    vault.run("import", chat.path)

    def brief(folder):
        return vault.run("brief", "--folder", folder).out

    assert LEFT_OUT not in brief(other)
    told = brief(here)
    assert LEFT_OUT in told and "migraine" not in told + logs(vault)
    assert LEFT_OUT not in brief(here)


def test_an_order_on_how_to_answer_holds_in_every_repository(vault):
    say(vault, "talk", "From now on you must answer in short sentences")
    assert vault.entry("short sentences")["place"] == "profile"
