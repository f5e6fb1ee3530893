import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest

from hippod.base.errors import HippodError
from hippod.config.settings import Settings, all_keys, load_settings, next_firing, store_settings
from hippod.lang.locale import check_locale, find_zone
from tests.support import Vault

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"


def test_the_example_has_every_key_with_its_default():
    table = tomllib.loads(EXAMPLE.read_text())
    keys = {f"{t}.{k}" for t, value in table.items() if isinstance(value, dict) for k in value}
    keys |= {name for name, value in table.items() if not isinstance(value, dict)}
    assert keys == set(all_keys())
    assert load_settings(EXAMPLE) == Settings()


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("[watch]\nsetle_seconds = 1", ["watch.setle_seconds", "`watch.settle_seconds`"]),
        ("settle_seconds = 1", ["`watch.settle_seconds`"]),
        ("[shedule]\nreview = 'x'", ["`schedule.review`"]),
        ('[watch]\nsettle_seconds = "soon"', ["watch.settle_seconds", "a number"]),
        ("[watch]\nsettle_seconds = nan", ["watch.settle_seconds"]),
        ('promotion = "aks"', ["promotion", '"ask"']),
        ('timezone = "Europe/Berlni"', ["timezone", "Europe/Berlin"]),
        ('[schedule]\nreview = "0 4 31 2 *"', ["schedule.review"]),
        ('[names]\nmemory = "../elsewhere"', ["names.memory"]),
        ('vault = "unclosed', ["not valid TOML"]),
    ],
)
def test_a_fault_names_file_key_and_remedy(tmp_path, toml, words):
    path = tmp_path / "config.toml"
    path.write_text(toml)
    with pytest.raises(HippodError) as raised:
        check_locale(load_settings(path), path)
    assert all(word in str(raised.value) for word in [str(path), *words])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_on_windows_are_read(tmp_path, encoding):
    path = tmp_path / "config.toml"
    path.write_bytes('promotion = "ask"\r\n'.encode(encoding))
    assert load_settings(path).promotion == "ask"


def test_storing_a_setting_keeps_the_rest(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text("# mine\n[watch]\nsettle_seconds = 1 # quick\n")
    store_settings(path, {"vault": "/notes", "agents.capture": True})
    settings = load_settings(path)
    assert (settings.vault, settings.agents.capture, settings.watch.settle_seconds) == (
        "/notes",
        True,
        1,
    )
    assert "# mine" in path.read_text() and "# quick" in path.read_text()


def test_every_name_can_be_overridden(tmp_path, vault):
    vault.configure('[names]\nmemory = "Agent"\nsessions = "Logs"\nlong_term = "Facts.md"')
    other = Vault(tmp_path / "other").init()
    other.json("remember", "--confirmed", "Lives in Leipzig")
    entry = other.entry("Leipzig")
    assert entry["path"] == "Agent/02-Memory/Facts.md"
    assert entry["sources"] == ["Agent/02-Memory/Logs/2026-10-08-remember.md"]


@pytest.mark.parametrize(
    ("expression", "firings"),
    [
        ("0 4 * * 0", "10-11 04:00, 10-18 04:00"),
        ("0 4 * * 7", "10-11 04:00, 10-18 04:00"),
        ("0 4 * * SUN", "10-11 04:00, 10-18 04:00"),
        ("0 4 * * sun-sun", "10-11 04:00, 10-18 04:00"),
        ("@weekly", "10-11 00:00, 10-18 00:00"),
        ("0 4 * * sat-sun", "10-10 04:00, 10-11 04:00, 10-17 04:00"),
        ("0 4 * * 5-0/2", "10-09 04:00, 10-11 04:00, 10-16 04:00"),
        ("0 4 10 * mon", "10-10 04:00, 10-12 04:00"),
        ("*/30 1-5/2 1,15 jan-mar *", "01-01 01:00, 01-01 01:30, 01-01 03:00"),
    ],
)
def test_schedules_mean_what_they_mean_in_a_crontab(expression, firings):
    moment = datetime(2026, 10, 8, 12, tzinfo=UTC)
    for expected in firings.split(", "):
        moment = next_firing(expression, moment)
        assert f"{moment:%m-%d %H:%M}" == expected


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        ("Europe/Berlin · F1 · [[2026-10-08-setup]]", "Europe/Berlin"),
        ("UTC+8，晚睡", "UTC+08:00"),
        ("GMT-3:30", "UTC-03:30"),
        ("北京时间", "Asia/Shanghai"),
        ("works best late", "None"),
    ],
)
def test_zones_as_people_name_them(text, zone):
    assert str(find_zone(text)) == zone
