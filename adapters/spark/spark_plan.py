"""A plan as a streaming DataFrame that many cases share.

Each frame has the column `id`, which tells the cases apart and is part of every key, and the
node's columns as c0, c1 and so on. Spark allows one event time in a frame: where the operator
above needs one, it is the further column `time`.
"""

from dataclasses import dataclass

from protocol import Json
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from spark_expr import Unsupported, aggregate, expression, interval, spark_type

# So long that no row moves the watermark. The adapter moves it, to keep the cases in step.
ENDLESS_DELAY = "3650000 days"
BOUNDS = ["window.start", "window.end", "date_trunc('MILLISECOND', window_time(window))"]


@dataclass(frozen=True)
class WatermarkedScan:
    table: int
    time_column: str  # Its own name for its event time, to find it by in Spark's plan.


def names(count: int, prefix: str = "c") -> list[str]:
    return [f"{prefix}{place}" for place in range(count)]


def rows_of(batches: DataFrame, number: int, table: Json) -> DataFrame:
    """The rows of one table, from the JSON text of micro-batches."""
    fields = "".join(f", c{i} {spark_type(each['type'])}" for i, each in enumerate(table["columns"]))
    schema = f"t{number} ARRAY<STRUCT<id INT, step INT{fields}>>"
    return batches.selectExpr(f"inline(from_json(value, '{schema}', map('mode', 'FAILFAST')).t{number})")


def select(frame: DataFrame, values: list[str], time: str | None, case: str = "id") -> DataFrame:
    columns = [f"{value} AS c{place}" for place, value in enumerate(values)]
    return frame.selectExpr(f"{case} AS id", *columns, *([f"{time} AS time"] if time else []))


def window_over(window: Json, time: str) -> str:
    if window["zoned"] or window["processing"] or window["kind"] == "cumulate":
        raise Unsupported("CUMULATE, and windows in a time zone or on processing time")
    size, slide = window["size"], window["slide"]
    if window["kind"] == "session":
        return f"session_window({time}, '{size} milliseconds')"
    lengths = [f"'{length} milliseconds'" for length in (size, slide, window["offset"] % slide)]
    return f"window({time}, {', '.join(lengths)})"


def grouping_key(node: Json) -> list[int] | None:
    """Where the keys of an updating result's GROUP BY are; None if some are lost or filtered."""
    if node["op"] == "aggregate" and not node["inputs"][0]["updating"]:
        return list(range(len(node["keys"]))) or None
    if node["op"] not in ("project", "filter", "upsert"):
        raise Unsupported(f"an updating result from {node['op']}: Spark cannot retract")
    key = grouping_key(node["inputs"][0])
    if node["op"] == "upsert":
        if sorted(key or []) != sorted(node["key"]):
            raise Unsupported("a sink with a key of its own")
        return list(node["key"])
    kept = [value.get("column") for value in node.get("values", [])]
    return [kept.index(column) for column in key] if key and set(key) <= set(kept) else None


class Translation:
    """Each operator's method takes its node, and which column must come out as `time`, if any."""

    def __init__(self, plan: Json, batches: DataFrame) -> None:
        self.tables = plan["tables"]
        self.batches = batches
        self.scans: list[WatermarkedScan] = []
        self.scans_below: list[int] = []  # How many each operator that waits goes by.
        self.frame = self.translate(plan["root"], None)
        if any(count < len(self.scans) for count in self.scans_below):
            raise Unsupported("operators with watermarks of their own: a Spark query has one")

    def translate(self, node: Json, timed: int | None) -> DataFrame:
        operators = {
            "scan": self.scan,
            "filter": self.filter,
            "project": self.project,
            "union_all": self.union_all,
            "upsert": self.input,
            "aggregate": self.aggregate,
            "window_table": self.window_table,
            "window_aggregate": self.window_aggregate,
            "keep_first": self.keep_first,
            "join": self.join,
        }
        if node["op"] not in operators:
            raise Unsupported(f"the operator {node['op']}")
        return operators[node["op"]](node, timed)

    def input(self, node: Json, timed: int | None) -> DataFrame:
        return self.translate(node["inputs"][0], timed)

    def timed_inputs(self, node: Json, times: list[int]) -> list[DataFrame]:
        before = len(self.scans)
        frames = [self.translate(below, time) for below, time in zip(node["inputs"], times)]
        self.scans_below.append(len(self.scans) - before)
        return frames

    def scan(self, node: Json, timed: int | None) -> DataFrame:
        table = self.tables[node["table"]]
        if table["mode"] != "append":
            raise Unsupported("a table that changes")
        values = names(len(table["columns"]))
        if len(node["columns"]) > len(values):
            values.append(expression(table["event_time"], values))
        rows = rows_of(self.batches, node["table"], table)
        if timed is None:
            return select(rows, values, None)
        time = f"time{len(self.scans)}"
        self.scans.append(WatermarkedScan(node["table"], time))
        rows = rows.selectExpr("*", f"{values[timed]} AS {time}").withWatermark(time, ENDLESS_DELAY)
        values[timed] = f"date_trunc('MILLISECOND', {time})"  # The same value, as a plain column.
        return select(rows, values, time)

    def filter(self, node: Json, timed: int | None) -> DataFrame:
        return self.input(node, timed).where(expression(node["condition"], input_names(node)))

    def project(self, node: Json, timed: int | None) -> DataFrame:
        values = [expression(value, input_names(node)) for value in node["values"]]
        if timed is None:
            return select(self.input(node, None), values, None)
        return select(self.input(node, node["values"][timed]["column"]), values, "time")

    def union_all(self, node: Json, timed: int | None) -> DataFrame:
        frame = self.input(node, timed)
        for below in node["inputs"][1:]:
            frame = frame.union(self.translate(below, timed))
        return frame

    def aggregate(self, node: Json, _timed: int | None) -> DataFrame:
        frame, values = grouped(node, self.input(node, None), [])
        return select(frame, values, None)

    def window_table(self, node: Json, timed: int | None) -> DataFrame:
        values = input_names(node)
        if node["window"]["kind"] == "session" or (timed or 0) >= len(values):
            raise Unsupported("a window's own rows, for SESSION or as event time")
        window = window_over(node["window"], values[node["time"]])
        frame = self.input(node, timed).selectExpr("*", f"{window} AS window")
        return select(frame, values + BOUNDS, None if timed is None else "time")

    def window_aggregate(self, node: Json, timed: int | None) -> DataFrame:
        if node["attached"]:
            raise Unsupported("an aggregate over windows that its rows already carry")
        window = window_over(node["window"], "time")
        frame, values = grouped(node, self.timed_inputs(node, [node["time"]])[0], [window])
        frame = frame.withColumnRenamed("session_window", "window")
        return select(frame, values + BOUNDS, None if timed is None else "window_time(window)")

    def keep_first(self, node: Json, timed: int | None) -> DataFrame:
        if timed not in (None, node["time"]):
            raise Unsupported("two event times in a row")
        frame = self.timed_inputs(node, [node["time"]])[0]
        frame = frame.dropDuplicates(["id", *(f"c{column}" for column in node["partition"])])
        frame = frame.where("time IS NOT NULL")  # Spark drops no late row if nothing reads its time.
        return select(frame, input_names(node), None if timed is None else "time")

    def join(self, node: Json, timed: int | None) -> DataFrame:
        timing = node["timing"]
        left, right = (names(len(each["columns"]), side) for each, side in zip(node["inputs"], "lr"))
        conditions = ["lid = rid", expression(node["condition"], left + right)]
        time = None
        if timing["kind"] == "interval" and not timing["processing"]:
            frames = self.timed_inputs(node, timing["time"])
            conditions.append(f"ltime >= rtime + {interval(timing['lower'])}")
            conditions.append(f"ltime <= rtime + {interval(timing['upper'])}")
            times = {None: None, timing["time"][0]: "ltime", len(left) + timing["time"][1]: "rtime"}
            if timed not in times:
                raise Unsupported("two event times in a row")
            time, extra = times[timed], ["time"]
        elif timing["kind"] == "regular" and node["kind"] == "inner":
            frames, extra = [self.translate(below, None) for below in node["inputs"]], []
        else:
            raise Unsupported(f"a {node['kind']} {timing['kind']} join")
        first, second = (
            frame.toDF(side + "id", *columns, *(side + name for name in extra))
            for frame, side, columns in zip(frames, "lr", (left, right))
        )
        pairs = first.join(second, F.expr(" AND ".join(conditions)), node["kind"])
        return select(pairs, left + right, time, "coalesce(lid, rid)")


def input_names(node: Json) -> list[str]:
    return names(len(node["inputs"][0]["columns"]))


def grouped(node: Json, frame: DataFrame, windows: list[str]) -> tuple[DataFrame, list[str]]:
    """The groups, and the names of their keys and results."""
    columns = input_names(node)
    keys = {f"k{i}": expression(key, columns) for i, key in enumerate(node["keys"])}
    calls = {f"a{i}": aggregate(each, columns) for i, each in enumerate(node["calls"])}
    frame = frame.selectExpr("*", *(f"{value} AS {name}" for name, value in keys.items()))
    results = [F.expr(value).alias(name) for name, value in calls.items()] or [F.count("id")]
    groups = frame.groupBy(*(F.expr(key) for key in ["id", *keys, *windows]))
    return groups.agg(*results), [*keys, *calls]
