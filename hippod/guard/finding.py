"""Describe what the guard reports: where a secret is and of what kind, never its value."""

from enum import StrEnum

from msgspec import Struct

MASK = "[REDACTED]"

_FAMILIES = {
    "private-key": "private_key",
    "recovery-phrase": "private_key",
    "password": "password",
    "pin": "password",
    "url-credential": "password",
    "payment-card": "card",
    "iban": "account",
    "bank-account": "account",
    "cn-resident-id": "identity",
    "de-tax-id": "identity",
    "us-ssn": "identity",
    "id-number": "identity",
}


class Certainty(StrEnum):
    """Says how sure the guard is that a finding is a secret."""

    CERTAIN = "certain"  # a vendor's format, a checksum, or a place where only a secret stands
    LIKELY = "likely"  # judged from the words around it

    @classmethod
    def of(cls, certain: bool) -> "Certainty":
        """Return `CERTAIN` for true and `LIKELY` for false."""
        return cls.CERTAIN if certain else cls.LIKELY


class Finding(Struct, frozen=True):
    """Locates a secret. `start` and `end` are offsets into the text as it was given."""

    kind: str
    certainty: Certainty
    start: int
    end: int
    line: int  # from 1
    fingerprint: str  # a keyed hash of the value


class Sighting(Struct, frozen=True):
    """Says what one detector saw, with offsets into `View.plain`. Sightings may overlap."""

    kind: str
    start: int
    end: int
    certainty: Certainty = Certainty.CERTAIN


def family(kind: str) -> str:
    """Group a kind as `token`, `private_key`, `password`, `card`, `account` or `identity`."""
    return _FAMILIES.get(kind, "token")
