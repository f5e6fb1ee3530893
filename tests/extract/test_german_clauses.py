import pytest


def filed(vault, prompt):
    vault.save("talk", requests=f'User said: "{prompt}"')
    return {entry["text"] for entry in vault.entries() if entry["section"] != "timeline"}


@pytest.mark.parametrize(
    ("prompt", "entry"),
    [
        ("Merk dir, dass Staging auf Port 5433 läuft", "Staging läuft auf Port 5433"),
        ("merk dir dass wir immer pnpm benutzen", "Wir benutzen immer pnpm"),
        ("Vergiss nicht, dass meine Tochter Lena heißt.", "Meine Tochter heißt Lena"),
        ("Denk dran, dass die Tests nur mit Docker laufen", "Die Tests laufen nur mit Docker"),
        (
            "Merk dir bitte, dass ich kein Brot esse, weil ich Zöliakie habe",
            "Ich esse kein Brot, weil ich Zöliakie habe",
        ),
    ],
)
def test_a_dass_clause_is_filed_as_a_sentence(vault, prompt, entry):
    assert filed(vault, prompt) == {entry}


@pytest.mark.parametrize(
    "prompt",
    [
        "Merk dir, dass ich früh aufstehe",
        "Merk dir bitte, dass der alte Server in Berlin abgeschaltet wurde",
        "Merk dir, dass die Tests für das Backend langsam sind",
        "Merk dir, dass ich lieber Tee trinke als kaffee",
    ],
)
def test_a_clause_whose_verb_cannot_safely_move_stays_whole(vault, prompt):
    assert filed(vault, prompt) == {prompt}
