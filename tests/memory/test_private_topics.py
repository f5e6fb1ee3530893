import pytest

from hippod.guard.never import NeverList


@pytest.mark.parametrize(
    "text",
    [
        "also i make 78k and want to ask for 85 in january",
        "I'm making about $6,500 a month",
        "they pay me 52,000 a year",
        "ich verdiene 4.200 € brutto",
        "我一个月到手2万",
    ],
)
def test_salary_bars_a_sum_that_someone_earns(text):
    assert NeverList(["salary"]).matches(text)
    assert not NeverList(["health"]).matches(text)


@pytest.mark.parametrize(
    "text",
    ["I make 3 commits a day", "i made 12,000 requests", "The laptop costs $2k", "I make 5 kinds"],
)
def test_salary_leaves_other_numbers_alone(text):
    assert not NeverList(["salary"]).matches(text)


def test_another_persons_private_matter_gives_the_index_no_keyword(vault):
    said = ["my boss Henrik is getting divorced and its hell", "any tips for sourdough?"]
    vault.save("chat", requests=[f'User said: "{text}"' for text in said])
    index = vault.text("index")
    assert "sourdough" in index and "Henrik" not in index and "divorc" not in index
