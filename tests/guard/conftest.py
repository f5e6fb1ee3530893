from collections.abc import Iterator

import pytest

from hippod.guard import vendor
from hippod.guard.gate import Gate
from hippod.guard.never import NeverList


@pytest.fixture
def gate() -> Gate:
    return Gate(NeverList(), b"test key")


@pytest.fixture(autouse=True)
def _scratch_rule_cache(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Iterator[None]:
    """Shared by the tests, so that the vendor rules are compiled only once."""
    home = tmp_path_factory.getbasetemp() / "guard-home"
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    yield
    vendor.release()
