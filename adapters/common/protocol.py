"""The adapter's side of the protocol, for the bundled adapters that are written in Python."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

Json = dict[str, Any]


def serve(hello: Json, answer: Callable[[list[Json]], Iterable[Json]]) -> None:
    """Replies to requests until the input ends. `answer` gives a reply for each case."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever the engine prints is log.
    for line in sys.stdin:
        request = json.loads(line)
        greets = request["request"] == "hello"
        for reply in [{"protocol": 1, **hello}] if greets else answer(request["cases"]):
            print(json.dumps(reply), file=replies, flush=True)
