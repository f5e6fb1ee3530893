import pytest

from hippod.match.sentences import Candidates


@pytest.fixture(scope="module")
def crowd() -> Candidates[int]:
    candidates = Candidates[int]()
    for number in range(1000):
        candidates.add(number, f"User prefers option{number % 40} with setting{number // 40}")
    return candidates


def test_a_crowd_of_alike_lines_gives_few_candidates_and_the_repeat_first(
    crowd: Candidates[int],
) -> None:
    near = crowd.near("The user prefers option3 with setting0.")
    assert near[0] == 3
    assert len(near) < 20


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("User lives in Leipzig", "User moved to Tartu"),
        ("User uses Foo", "User switched from Foo to Bar"),
        ("Die Miete beträgt 950 Euro", "Monatsmiete: 990 €"),
        ("提交报告", "报告已提交"),
    ],
)
def test_partners_are_found_by_sense_and_by_the_parts_of_words(old: str, new: str) -> None:
    candidates = Candidates[str]()
    candidates.add("partner", old)
    candidates.add("other", "The printer is broken")
    assert candidates.near(new) == ["partner"]


def test_a_key_follows_its_latest_text_until_it_is_discarded() -> None:
    candidates = Candidates[str]()
    candidates.add("key", "The printer is broken")
    candidates.add("key", "User has two cats")
    assert candidates.near("printer") == []
    assert candidates.near("cats") == ["key"]
    candidates.discard("key")
    candidates.discard("key")
    assert candidates.near("cats") == []
