"""Spark Structured Streaming, local and on loopback. Cases with the same plan share a query."""

import json
import shutil
import sys
from collections.abc import Iterator

from protocol import Json, serve
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from spark_expr import Unsupported
from spark_query import SharedQuery, first_line

FEATURES = [
    *["tumble", "hop", "session", "window-offset", "bare-window", "deduplication"],
    *["group-by", "filtered-aggregate", "join", "outer-join", "interval-join", "union-all"],
]

JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms512m -XX:ReservedCodeCacheSize=256m"
CHECKPOINTING = "org.apache.spark.sql.execution.streaming.checkpointing"
SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",
    "spark.sql.shuffle.partitions": "1",
    # The ticks set the watermark, and every batch is one that the adapter sent.
    "spark.sql.streaming.multipleWatermarkPolicy": "max",
    "spark.sql.streaming.noDataMicroBatches.enabled": "false",
    # The rest only saves time, of which tiny batches spend most on code generation and checkpoints.
    "spark.driver.extraJavaOptions": JVM_OPTIONS,
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.streaming.pollingDelay": "5ms",
    "spark.sql.streaming.checkpointFileManagerClass": f"{CHECKPOINTING}.FileSystemBasedCheckpointFileManager",
    "spark.sql.streaming.checkpoint.fileChecksum.enabled": "false",
    "spark.sql.streaming.ui.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "100",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.shuffle.compress": "false",
    "spark.broadcast.compress": "false",
    "spark.broadcast.blockSize": "16k",
    "spark.buffer.pageSize": "64k",
}


class Engine:
    def __init__(self, scratch: str) -> None:
        self.spark = SparkSession.builder.config(map={**SETTINGS, "spark.local.dir": scratch}).getOrCreate()
        # Every batch would compress each of Hadoop's thousand defaults, to send them to its tasks.
        hadoop = self.spark._jsparkSession.sparkContext().hadoopConfiguration()
        hadoop.size()  # Loads them now, or else they would come back.
        hadoop.clear()
        hadoop.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem")

    def hello(self) -> Json:
        return {
            "engine": "spark",
            "version": self.spark.version,
            "profile": "spark",
            "clock": False,
            "lockstep": 50,
            "features": FEATURES,
        }

    def answer(self, cases: list[Json]) -> Iterator[Json]:
        by_plan: dict[str, list[Json]] = {}
        for case in cases:
            by_plan.setdefault(json.dumps(case.get("plan")), []).append(case)
        for alike in by_plan.values():
            yield from self.answer_together(alike)

    def answer_together(self, cases: list[Json]) -> Iterator[Json]:
        answers = self.run(cases)
        if len(cases) > 1 and "fails" in answers[0]:  # Find the cases that cause it.
            yield from self.answer_together(cases[: len(cases) // 2])
            yield from self.answer_together(cases[len(cases) // 2 :])
        else:
            yield from ({"id": case["id"], **answer} for case, answer in zip(cases, answers))

    def run(self, cases: list[Json]) -> list[Json]:
        try:
            if "plan" not in cases[0]:
                raise Unsupported("SQL that Tidemark cannot plan")
            return SharedQuery(self.spark, cases[0]["plan"], [case["steps"] for case in cases]).run()
        except Unsupported as reason:
            return [{"unsupported": f"no translation for {reason}"}] * len(cases)
        except AnalysisException as refusal:
            return [{"unsupported": f"Spark refuses it: {first_line(str(refusal))}"}] * len(cases)


if __name__ == "__main__":
    try:
        serve(lambda: Engine(sys.argv[1]))
    finally:
        shutil.rmtree(sys.argv[1], ignore_errors=True)
