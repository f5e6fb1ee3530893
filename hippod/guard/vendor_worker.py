"""The child process of `vendor`: one JSON line in, one out, until its input closes.

Only `Rules` and `Scanner` are used. Kingfisher's other classes talk to the vendors.
"""

import contextlib
import json
import sys
from pathlib import Path

from kingfisher_sdk import Rules, Scanner


def serve(rule_cache: Path) -> None:
    with contextlib.suppress(OSError):  # without a cache, loading is only slower
        rule_cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    scanner = Scanner(Rules(cache_dir=rule_cache), base64=False)
    for request in sys.stdin:
        answer = [
            [(found.rule_id, found.secret) for found in scanner.scan(excerpt) if found.visible]
            for excerpt in json.loads(request)
        ]
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
