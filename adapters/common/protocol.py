"""The adapter's side of the protocol, for the bundled adapters that are written in Python."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, Protocol

Json = dict[str, Any]


class Adapter(Protocol):
    def hello(self) -> Json: ...

    def answer(self, cases: list[Json]) -> Iterable[Json]:
        """A reply for each case."""


def serve(start: Callable[[], Adapter]) -> None:
    """Replies to requests until the input ends."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever the engine prints is log.
    adapter = start()
    for line in sys.stdin:
        request = json.loads(line)
        greets = request["request"] == "hello"
        for reply in [{"protocol": 1, **adapter.hello()}] if greets else adapter.answer(request["cases"]):
            print(json.dumps(reply), file=replies, flush=True)
