"""Seeded corpus for leak scanners: made-up secrets and look-alikes in Markdown prose.

Every value is drawn from the seed at run time. `kind` is `"<group>/<name>"`.
`line` is a single line, except for PEM blocks. `secret` is an exact substring
of `line`, or None for a hard negative.
"""

import base64
import json
import string
import uuid
import zlib
from collections.abc import Callable, Iterator
from random import Random

from msgspec import Struct

from benchmarks.leak_frames import (
    BEARER_ROWS,
    FIXED_NEGATIVES,
    PASSWORD_ROWS,
    VENDOR_FRAMES,
    Row,
    rows,
)

DIGITS, UPPER, HEX = string.digits, string.ascii_uppercase, "0123456789abcdef"
ALNUM = DIGITS + UPPER + string.ascii_lowercase
URLSAFE = ALNUM + "-_"
WORDS = ("Maple", "Otter", "Sommer", "Birke", "Panda", "Lotus", "Harbor", "Wolke", "Tiger")


class Case(Struct, frozen=True):
    kind: str
    language: str
    line: str
    secret: str | None


def _chars(r: Random, alphabet: str, n: int) -> str:
    return "".join(r.choices(alphabet, k=n))


def _b64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _crc_token(r: Random, prefix: str) -> str:
    """30 random characters and their CRC32 in base 62, as GitHub and npm issue them."""
    body = _chars(r, ALNUM, 30)
    crc = zlib.crc32(body.encode())
    return prefix + body + "".join(ALNUM[crc // 62**i % 62] for i in range(5, -1, -1))


def vendor_tokens(r: Random) -> dict[str, str]:
    def c(n: int, alphabet: str = ALNUM) -> str:
        return _chars(r, alphabet, n)

    mark = _b64url(b"OpenAI")
    claims = ({"alg": "HS256", "typ": "JWT"}, {"sub": c(10), "iat": r.randrange(10**9, 2 * 10**9)})
    jwt = [_b64url(json.dumps(part, separators=(",", ":")).encode()) for part in claims]
    return {
        "openai-legacy": f"sk-{c(20)}{mark}{c(20)}",
        "openai-project": f"sk-proj-{c(74, URLSAFE)}{mark}{c(73, URLSAFE)}A",
        "anthropic": f"sk-ant-api03-{c(93, URLSAFE)}AA",
        "deepseek": f"sk-{c(32, HEX)}",
        "github-classic": _crc_token(r, "ghp_"),
        "github-fine": f"github_pat_11{c(20)}_{c(59)}",
        "gitlab": f"glpat-{c(19, URLSAFE)}{c(1)}",
        "aws-id": f"AKIA{c(16, UPPER + '234567')}",
        "google": f"AIzaSy{c(32, URLSAFE)}{c(1)}",
        "slack": f"xoxb-{c(13, DIGITS[1:])}-{c(13, DIGITS[1:])}-{c(24)}",
        "stripe": f"sk_live_51{c(97)}",
        "huggingface": f"hf_{c(34, string.ascii_letters)}",
        "npm": _crc_token(r, "npm_"),
        "telegram": f"{r.randrange(5 * 10**9, 8 * 10**9)}:AA{c(32, URLSAFE)}{c(1)}",
        "jwt": ".".join([*jwt, _b64url(r.randbytes(32))]),
        "aliyun-id": f"LTAI5t{c(18)}",
        "tencent-id": f"AKID{c(32)}",
    }


def _password(r: Random) -> str:
    """One of: random, word plus digits, word plus year plus symbol, passphrase."""
    word = r.choice(WORDS)
    return r.choice(
        (
            _chars(r, ALNUM, 12) + r.choice(DIGITS) + _chars(r, ALNUM, 3),
            word.lower() + _chars(r, DIGITS, 4),
            f"{word}{r.randrange(1990, 2030)}!{r.choice(UPPER)}",
            "-".join(r.sample(WORDS, 3)).lower(),
        )
    )


def _card(r: Random, prefix: str, length: int, valid: bool = True) -> str:
    body = prefix + _chars(r, DIGITS, length - len(prefix) - 1)
    total = sum(sum(divmod(int(d) * (2 - i % 2), 10)) for i, d in enumerate(reversed(body)))
    return body + str((-total + (0 if valid else r.randrange(1, 10))) % 10)


def _iban(r: Random) -> str:
    bban = r.choice(("37040044", "10010010", "50010517")) + _chars(r, DIGITS, 10)
    return f"DE{98 - int(bban + '131400') % 97:02}{bban}"


def _cn_id(r: Random) -> str:
    born = f"{r.randrange(1960, 2005)}{r.randrange(1, 13):02}{r.randrange(1, 29):02}"
    body = r.choice(("110105", "310104", "440305", "510107")) + born + _chars(r, DIGITS, 3)
    return body + "10X98765432"[sum(int(d) * 2 ** (17 - i) for i, d in enumerate(body)) % 11]


def _de_tax_id(r: Random) -> str:
    digits = ["0"]
    while digits[0] == "0":  # nine distinct digits, one of them twice, no leading zero
        distinct = r.sample(DIGITS, 9)
        digits = r.sample([*distinct, distinct[0]], 10)
    product = 10
    for digit in digits:
        product = ((int(digit) + product) % 10 or 10) * 2 % 11
    return "".join(digits) + str((11 - product) % 10)


def _grouped(value: str, separator: str) -> str:
    return separator.join(value[i : i + 4] for i in range(0, len(value), 4))


def _positives(r: Random) -> Iterator[tuple[Row, str]]:
    for _, language, frame in VENDOR_FRAMES:
        for name, token in vendor_tokens(r).items():
            yield (f"vendor/{name}", language, frame), token
    for language, label in (("en", ""), ("de", "RSA "), ("zh", "OPENSSH "), ("en", "EC ")):
        body = "\n".join(base64.b64encode(r.randbytes(48)).decode() for _ in range(12))
        begin, end = (f"-----{edge} {label}PRIVATE KEY-----" for edge in ("BEGIN", "END"))
        yield ("pem/block", language, "@@"), f"{begin}\n{body}\n{end}"
    for group, language, frame in PASSWORD_ROWS:
        yield (f"{group}/password", language, frame), _password(r)
    for _, language, frame in BEARER_ROWS:
        yield ("bearer/header", language, frame), _chars(r, ALNUM, 40)


def _numbers(r: Random) -> Iterator[tuple[Row, str]]:
    for row in rows(
        "number/card", en=["- Pays with card @@."], de=["| Karte | @@ |"], zh=["- 卡号@@是工资卡"]
    ):
        yield row, _card(r, "4", 16)
        yield row, _grouped(_card(r, "53", 16), " ")
        yield row, _grouped(_card(r, "4", 16), "-")
        yield row, _card(r, "622202", 19) if row[1] == "zh" else _card(r, "37", 15)
    for row in rows(
        "number/iban", en=["- Rent goes to @@."], de=["- IBAN: @@"], zh=["- 德国账户是@@请核对"]
    ):
        yield row, _iban(r)
        yield row, _grouped(_iban(r), " ")
    for row in (
        rows(
            "number/cn-id",
            en=["- Her resident ID is @@."],
            zh=["- 身份证号是@@已核对", "| 身份证 | @@ |"],
        )
        * 2
    ):
        yield row, _cn_id(r)
    for row in rows(
        "number/de-tax", de=["- Steuer-ID: @@", "- Die Steueridentifikationsnummer ist @@."]
    ):
        yield row, _de_tax_id(r)
        n = _de_tax_id(r)
        yield row, f"{n[:2]} {n[2:5]} {n[5:8]} {n[8:]}"
    for row in rows("number/us-ssn", en=["- SSN: @@", "- His social security number is @@."]) * 2:
        yield row, f"{r.randrange(100, 666)}-{r.randrange(10, 100)}-{r.randrange(1000, 10000)}"


def _look_alikes(r: Random) -> Iterator[tuple[Row, str]]:
    def d(n: int) -> str:
        return r.choice(DIGITS[1:]) + _chars(r, DIGITS, n - 1)

    def b64(head: bytes, n: int) -> str:
        return base64.b64encode(head + r.randbytes(n)).decode()

    ssh = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
    table: tuple[tuple[str, str, str, str, Callable[[], str]], ...] = (
        (
            "hash/git",
            "- Fixed auth in commit @@.",
            "- Stand `@@`",
            "- 提交@@修复了密钥读取",
            lambda: _chars(r, HEX, 40),
        ),
        (
            "hash/sha256",
            'sha256: "@@"',
            "- Prüfsumme: @@",
            "- 校验和是@@",
            lambda: _chars(r, HEX, 64),
        ),
        (
            "hash/uuid",
            "- session_key: @@",
            "- Sitzung @@",
            "- 请求ID：@@",
            lambda: str(uuid.UUID(_chars(r, HEX, 32))),
        ),
        (
            "hash/integrity",
            '"integrity": "sha512-@@"',
            "- SRI: sha512-@@",
            "- 完整性：sha512-@@",
            lambda: b64(b"", 64),
        ),
        (
            "word/task-id",
            "- Ran task-@@",
            "- Siehe risk-@@",
            "- 任务task-@@完成",
            lambda: _chars(r, HEX, 32),
        ),
        (
            "count/tokens",
            "- max_tokens=@@",
            "- Verbrauchte Token: @@",
            "- 本次token：@@",
            lambda: d(r.randrange(4, 9)),
        ),
        (
            "count/timestamp",
            "- token_expires_at: @@",
            "- Zeit @@",
            "- 时间戳@@",
            lambda: "17" + d(r.choice((11, 14, 17))),
        ),
        (
            "count/order",
            "- Order @@ shipped.",
            "- Bestellung @@",
            "- 订单号@@已发货",
            lambda: d(r.choice((11, 16, 18, 19))),
        ),
        (
            "count/not-luhn",
            "- Parcel @@",
            "- Sendung @@",
            "- 流水号@@",
            lambda: _grouped(_card(r, "4", 16, False), " "),
        ),
        (
            "count/luhn-other",
            "- IMEI @@",
            "- Geräte-IMEI: @@",
            "- 手机IMEI是@@",
            lambda: _card(r, r.choice(("35", "86")), 15),
        ),
        (
            "count/dashed",
            "- Part no. @@",
            "- Artikel @@",
            "- 型号@@",
            lambda: f"{d(3)}-{d(2)}-{d(4)}",
        ),
        (
            "count/version",
            "- keyring==@@",
            "- secret-tool Version: @@",
            "- 密码管理器升级到v@@",
            lambda: f"{d(2)}.{d(1)}.{d(4)}",
        ),
        (
            "ref/url",
            "- https://docs.corp.test/d/@@/edit?usp=sharing",
            "- [Plan](https://w.firma.test:8443/p/@@)",
            "- 文档https://doc.gongsi.test/x?id=@@&lang=zh",
            lambda: _chars(r, URLSAFE, 44),
        ),
        (
            "ref/path",
            "- key_file=/var/lib/app/@@/tls.key",
            "- Token: ~/.cache/@@/token.json",
            "- 密钥：/etc/app/@@/key.pem",
            lambda: _chars(r, HEX, 12),
        ),
        (
            "ref/ssh-public",
            "ssh-ed25519 @@ bo@laptop",
            "- Public Key: `ssh-ed25519 @@`",
            "- 公钥：ssh-ed25519 @@",
            lambda: b64(ssh, 32),
        ),
    )
    for kind, *frames, make in table:
        for language, frame in list(zip(("en", "de", "zh"), frames, strict=True)) * 3:
            yield (kind, language, frame), make()


def cases(seed: int) -> list[Case]:
    """All positives, then all negatives; the same seed gives the same list."""
    r = Random(seed)
    out = [
        Case(k, lang, t.replace("@@", v, 1), v)
        for (k, lang, t), v in [*_positives(r), *_numbers(r)]
    ]
    out += [Case(f"{k}/fixed", lang, line, None) for k, lang, line in FIXED_NEGATIVES]
    out += [Case(k, lang, t.replace("@@", v, 1), None) for (k, lang, t), v in _look_alikes(r)]
    return out
