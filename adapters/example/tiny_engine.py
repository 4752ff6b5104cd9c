"""A whole streaming engine and its adapter: filters, projections and TUMBLE aggregates, built from plans."""

import json
import operator
import sys
from datetime import datetime, timedelta
from typing import Any

Json = dict[str, Any]
Row = list[Any]
EPOCH, MILLI = datetime.fromisoformat("1970-01-01"), timedelta(milliseconds=1)
TESTS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt}
AGGREGATES: Json = {"COUNT": len, "MIN": min, "MAX": max}
HELLO = {"protocol": 1, "engine": "tiny", "version": "1", "features": ["tumble"], "clock": False}


def millis(time: str) -> int:
    return (datetime.fromisoformat(time).replace(tzinfo=None) - EPOCH) // MILLI


def timestamp(time: int) -> str:
    return (EPOCH + time * MILLI).isoformat(" ", "milliseconds")


def value(expr: Json, row: Row) -> Any:
    if "call" not in expr:
        return row[expr["column"]] if "column" in expr else expr["literal"]
    given = [value(argument, row) for argument in expr["arguments"]]
    types = {argument["type"] for argument in expr["arguments"]}
    if expr["call"] in TESTS and types <= {"INT", "BIGINT", "STRING", "TIMESTAMP(3)"}:
        return None if None in given else TESTS[expr["call"]](*given)
    if expr["call"] == "-" and expr["type"] == "TIMESTAMP(3)" and not any("MONTH" in each for each in types):
        return None if None in given else timestamp(millis(given[0]) - given[1])
    raise NotImplementedError(expr["call"])


def result(call: Json, rows: list[Row]) -> Any:
    if call["function"] not in AGGREGATES or call["distinct"] or call["filter"] or "DECIMAL" in call["type"]:
        raise NotImplementedError(call["function"])
    values = [value(call["arguments"][0], row) if call["arguments"] else 1 for row in rows]
    values = [each for each in values if each is not None]
    return AGGREGATES[call["function"]](values) if values or call["function"] == "COUNT" else None


def push(node: Json, rows: list[Row], before: float, after: float) -> list[Row]:
    """What the node emits for a step's rows, while the watermark moves from `before` to `after`."""
    if node["op"] == "scan":
        return rows
    if node["op"] not in ("filter", "project", "window_aggregate"):
        raise NotImplementedError(node["op"])
    rows = push(node["inputs"][0], rows, before, after)
    if node["op"] == "filter":
        return [row for row in rows if value(node["condition"], row)]
    if node["op"] == "project":
        return [[value(each, row) for each in node["values"]] for row in rows]
    window, groups = node["window"], node.setdefault("groups", {})
    if window["kind"] != "tumble" or window["zoned"] or window["processing"] or node["attached"]:
        raise NotImplementedError("this window")
    for row in rows:
        time = millis(row[node["time"]])
        end = time - (time - window["offset"]) % window["size"] + window["size"]
        if end - 1 > before:  # Otherwise the row is late.
            groups.setdefault((end, *(value(key, row) for key in node["keys"])), []).append(row)
    closed = {group: groups.pop(group) for group in list(groups) if group[0] - 1 <= after}
    return [
        [*key, *(result(call, held) for call in node["calls"])]
        + [timestamp(time) for time in (end - window["size"], end, end - 1)]
        for (end, *key), held in closed.items()
    ]


def run(case: Json) -> Json:
    tables = case["plan"]["tables"] if "plan" in case else []
    if len(tables) != 1 or tables[0]["mode"] != "append" or "call" in (tables[0]["event_time"] or {}):
        raise NotImplementedError("anything but one plain append-only table")
    changelog: list[Json] = []
    watermark = -float("inf")
    for number, step in enumerate(case["steps"]):
        before, rows = watermark, [step["row"]] if "row" in step else []
        if rows and tables[0]["event_time"] and value(tables[0]["event_time"], rows[0]) is None:
            return {"changelog": changelog, "fails": "an event time is NULL"}
        time = value(tables[0]["watermark"], rows[0]) if rows and tables[0]["watermark"] else None
        if "watermark" in step or (time and millis(time) > 0):  # As in Flink, rows before 1970 set none.
            watermark = max(watermark, millis(step.get("watermark", time)))
        watermark = float("inf") if "end" in step else watermark
        emitted = push(case["plan"]["root"], rows, before, watermark)
        changelog += [{"step": number, "op": "+I", "row": row} for row in emitted]
    return {"changelog": changelog}


for line in sys.stdin:
    request = json.loads(line)
    if request["request"] == "hello":
        print(json.dumps(HELLO), flush=True)
    for case in request.get("cases", []):
        try:
            print(json.dumps({"id": case["id"], **run(case)}), flush=True)
        except NotImplementedError as missing:
            print(json.dumps({"id": case["id"], "unsupported": f"no {missing}"}), flush=True)
