import pytest

from hippod.extract.log import read_log
from hippod.extract.speakers import names_in, naming_the_user
from hippod.markdown.blocks import parse


def last_item(*lines, title="Day", names=()):
    log = read_log(parse(f"# {title}\n\n## Key findings\n" + "".join(f"- {x}\n" for x in lines)))
    return naming_the_user(log.items, names)[-1].text


@pytest.mark.parametrize(
    ("first", "second", "read"),
    [
        ("The user wants a planner.", "She lives in Otley.", "The user lives in Otley."),
        ("The user wants a planner.", "His laptop runs Arch.", "The user's laptop runs Arch."),
        ("Der Nutzer plant den Umzug.", "Er wohnt in Jena.", "Der Nutzer wohnt in Jena."),
        ("用户想做温度监控。", "她住在成都。", "用户住在成都。"),
    ],
)
def test_a_pronoun_after_the_user_is_the_user(first, second, read):
    assert last_item(first, second) == read


@pytest.mark.parametrize(
    "lines",
    [
        ("The import is slow.", "She lives in Otley."),
        ("The user's sister came by.", "She lives in Otley."),
        ("The user had a call with Dana.", "She lives in Otley."),
        ("The user wants a quote.", "The architect came at noon.", "He lives in Otley."),
        ("The user wants a quote.", "Dana said hello.", "She lives in Otley."),
        ("Der Nutzer traf Frau Petzold.", "Sie wohnt in Jena."),
        ("Der Nutzer startete den Import.", "Er dauert zehn Minuten."),
        ("用户的同事来了。", "他住在成都。"),
        ("用户想做温度监控。", "他们住在成都。"),
    ],
)
def test_a_pronoun_that_may_mean_someone_else_stays(lines):
    assert last_item(*lines) == lines[-1]


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("Mira lives in Otley.", "User lives in Otley."),
        ("According to Mira, the depot is shut.", "According to User, the depot is shut."),
        ("Dana told Mira a story.", "Dana told Mira a story."),
        ("Miranda lives in Otley.", "Miranda lives in Otley."),
    ],
)
def test_the_users_name_counts_as_subject_or_source(line, read):
    assert last_item(line, names=["Mira"]) == read


@pytest.mark.parametrize(
    ("wish", "names"),
    [
        ("Asked me to call her Tam", ["Tam"]),
        ("Don't call me Tamsin", []),
        ("Will Konrad genannt werden", ["Konrad"]),
        ("以后叫她“知遥”就行，别叫她“沈总”", ["知遥"]),
    ],
)
def test_a_name_is_learnt_from_a_wish(wish, names):
    assert names_in([], [wish]) == names
