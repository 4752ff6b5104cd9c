"""Runs the cases of one plan as one streaming query.

All input is a single MemoryStream, with a line of JSON for each micro-batch: the rows by table, and
a tick that sets the watermark. Spark evicts by a tick one batch later, and finds rows late by it two
batches later. So a batch is a step: its rows meet the old watermark, and then the new one acts.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from protocol import Json
from pyspark.errors import PySparkException, StreamingQueryException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from spark_expr import Unsupported, expression
from spark_plan import Translation, WatermarkedScan, grouping_key, names, rows_of
from spark_schedule import END_OF_TIME, NO_WATERMARK, Batch, schedule

EPOCH = datetime.fromtimestamp(0, UTC)
JSON_OPTIONS = "map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSS')"
INFER_NO_FILTERS = {
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.optimizer.excludedRules": "org.apache.spark.sql.catalyst.optimizer.PushExtraPredicateThroughJoin",
}
Steps = list[Json]


class Changelog:
    """What Spark gave for one case, as changes."""

    def __init__(self, key: list[int] | None) -> None:
        self.key = key
        self.changes: list[Json] = []
        self.keys_seen: set[str] = set()
        self.table: Counter[str] = Counter()

    def add(self, step: int, rows: list[list[object]]) -> None:
        for row in rows:
            identity = json.dumps([row[column] for column in self.key or []])
            updates = self.key and identity in self.keys_seen
            self.keys_seen.add(identity)
            self.changes.append({"step": step, "op": "+U" if updates else "+I", "row": row})

    def replace(self, step: int, rows: list[list[object]]) -> None:
        table = Counter(json.dumps(row) for row in rows)
        for op, changed in (("-D", self.table - table), ("+I", table - self.table)):
            self.changes += [{"step": step, "op": op, "row": json.loads(row)} for row in changed.elements()]
        self.table = table


class SharedQuery:
    def __init__(self, spark: SparkSession, plan: Json, cases: list[Steps]) -> None:
        self.spark, self.plan, self.cases = spark, plan, cases
        root = plan["root"]
        self.key = grouping_key(root) if root["updating"] else None
        self.mode = "update" if self.key else "complete" if root["updating"] else "append"
        self.changelogs = [Changelog(self.key) for _ in cases]
        self.jvm: Any = spark._jvm
        streams = self.jvm.org.apache.spark.sql.execution.streaming.runtime.MemoryStream
        self.stream = streams.apply(self.jvm.org.apache.spark.sql.Encoders.STRING(), spark._jsparkSession)
        self.batches = DataFrame(self.stream.toDF(), spark)
        self.translation = Translation(plan, self.batches)

    def run(self) -> list[Json]:
        """An answer for each case. If Spark fails, so do all, though only some may be the cause."""
        outcome: Json = (
            {"key": [self.plan["root"]["columns"][i]["name"] for i in self.key]} if self.key else {}
        )
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as checkpoint:
            writer = self.output().writeStream.format("memory").queryName("answers")
            query = writer.outputMode(self.mode).option("checkpointLocation", checkpoint).start()
            try:
                self.play(query, schedule(self.watermarks()))
            except StreamingQueryException as error:
                outcome["fails"] = first_line(str(error).rpartition("terminated with exception: ")[2])
            finally:
                query.stop()
        return [{"changelog": changelog.changes, **outcome} for changelog in self.changelogs]

    def output(self) -> DataFrame:
        values = [
            f"CAST(c{place} AS STRING)" if column["type"].startswith("DECIMAL") else f"c{place}"
            for place, column in enumerate(self.plan["root"]["columns"])
        ]
        lines = self.translation.frame.selectExpr(f"to_json(struct(id, {', '.join(values)}), {JSON_OPTIONS})")
        if not self.translation.scans:
            return lines
        ticks = self.batches.selectExpr("timestamp_millis(from_json(value, 'tick BIGINT').tick) AS tick")
        return lines.union(ticks.withWatermark("tick", "0 seconds").where("tick IS NULL").selectExpr("''"))

    def play(self, query: Any, batches: list[Batch]) -> None:
        sink = query._jsq.streamingQuery().sink()
        playing: dict[int, int] = {}
        for number, batch in enumerate(batches[:-1]):  # The last only marks where cases are over.
            tick = batches[min(number + 2, len(batches) - 1)].watermark
            line = json.dumps({"tick": tick, **self.rows_by_table(batch.steps.items())})
            self.stream.addData(self.jvm.PythonUtils.toSeq([line]))
            query.processAllAvailable()
            rows: list[list[list[object]]] = [[] for _ in self.cases]
            for [record] in json.loads(sink.latestBatchData().mkString("[", ",", "]")):
                case, *row = record.values()
                rows[case].append(row)
            playing.update(batch.steps)
            for case, step in playing.items():
                changelog = self.changelogs[case]
                if step < len(self.cases[case]):
                    (changelog.replace if self.mode == "complete" else changelog.add)(step, rows[case])

    def rows_by_table(self, steps: Iterable[tuple[int, int]]) -> dict[str, list[Json]]:
        tables: dict[str, list[Json]] = {}
        places = {table["name"]: place for place, table in enumerate(self.plan["tables"])}
        for case, number in steps:
            step = self.cases[case][number] if number < len(self.cases[case]) else {}
            if "row" in step:
                values = dict(zip(names(len(step["row"])), step["row"]))
                tables.setdefault(f"t{places[step['table']]}", []).append(
                    {"id": case, "step": number, **values}
                )
        return tables

    def watermarks(self) -> list[list[int]]:
        """For each case, the least of its scans' watermarks after each step."""
        scans = [
            (self.plan["tables"][scan.table]["name"], self.proposals(scan)) for scan in self.translation.scans
        ]
        watermarks: list[list[int]] = [[] for _ in self.cases]
        for case, steps in enumerate(self.cases):
            highest = [NO_WATERMARK] * len(scans)
            for number, step in enumerate(steps):
                for place, (table, proposals) in enumerate(scans):
                    proposal = END_OF_TIME if "end" in step else proposals.get((case, number), NO_WATERMARK)
                    if "watermark" in step and step["table"] == table:
                        proposal = millis(step["watermark"])
                    highest[place] = max(highest[place], proposal)
                watermarks[case].append(min(highest, default=NO_WATERMARK))
        return watermarks

    def proposals(self, scan: WatermarkedScan) -> dict[tuple[int, int], int]:
        """By case and step, the watermark that each row asks for, as Spark evaluates it."""
        table = self.plan["tables"][scan.table]
        if not table["watermark"]:
            return {}
        steps = [(case, number) for case, each in enumerate(self.cases) for number in range(len(each))]
        everything = self.spark.range(1).select(F.lit(json.dumps(self.rows_by_table(steps))).alias("value"))
        rows = rows_of(everything, scan.table, table)
        for condition in self.filters_before(scan):
            rows = rows.where(condition)
        watermark = expression(table["watermark"], names(len(table["columns"])))
        try:
            found = rows.selectExpr("id", "step", f"unix_millis({watermark})").collect()
        except PySparkException as error:
            raise Unsupported(f"a watermark that cannot be worked out: {first_line(str(error))}") from error
        return {(case, step): time for case, step, time in found if time is not None}

    def filters_before(self, scan: WatermarkedScan) -> list[str]:
        """The query's own conditions that Spark's optimiser moves ahead of the scan's watermark."""
        for key, value in INFER_NO_FILTERS.items():
            self.spark.conf.set(key, value)
        optimiser = self.spark._jsparkSession.sessionState().optimizer()
        nodes = [(optimiser.execute(self.translation.frame._jdf.queryExecution().analyzed()), False)]
        for key in INFER_NO_FILTERS:
            self.spark.conf.unset(key)
        conditions = []
        while nodes:
            node, ahead = nodes.pop()
            if node.nodeName() == "EventTimeWatermark":
                ahead = node.eventTime().name() == scan.time_column
            if ahead and node.nodeName() == "Filter":
                conditions.append(node.condition().sql())
            if node.nodeName() != "Generate":
                children = node.children()
                nodes += [(children.apply(i), ahead) for i in range(children.size())]
        return conditions


def millis(time: str) -> int:
    return (datetime.fromisoformat(time).replace(tzinfo=UTC) - EPOCH) // timedelta(milliseconds=1)


def first_line(message: str) -> str:
    return message.strip().partition("\n")[0][:300]
