"""Times Tidemark beside Flink and DuckDB, checks that their results agree, and prints Markdown tables.

python3 bench/replay.py [lab] [windows] [operators] [scaling] [formats] [commands] [sweep] [check]
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from workloads import OTHERS, WINDOWS, Data, Query

ROOT = Path(__file__).resolve().parent.parent
FEW_KEYS = Data(1_000_000, shops=10, disorder=0)
MANY_KEYS = Data(1_000_000, shops=1_000_000, disorder=3600)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def cost_of(command: Sequence[str | Path], repeats: int = 1, folder: Path | None = None) -> Cost:
    """The fastest of some runs, start-up included."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        found_difference = "--against" in command and os.waitstatus_to_exitcode(status) == 1
        if status != 0 and not found_difference:
            sys.exit(f"this failed: {' '.join(map(str, command))}")
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(costs, key=lambda cost: cost.seconds)


def output_of(command: Sequence[str | Path]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def growth(short: float, long: float) -> str:
    return f"{short:.2f} s, {long:.2f} s: {long / short:.1f}"


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


class Bench:
    def __init__(self, tidemark: Path, folder: Path, flink_parallelism: int) -> None:
        self.tidemark = tidemark
        self.folder = folder
        self.parallelism = flink_parallelism
        self.scratch = TemporaryDirectory()  # Each run of Flink leaves 20 MB behind.
        self.duckdb = folder / "duckdb/bin/duckdb"
        folder.mkdir(parents=True, exist_ok=True)
        if not self.duckdb.exists():
            prefix = folder / "duckdb"
            output_of(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "duckdb-cli"])
        engine = ROOT / "adapters/flink/engine"
        output_of([engine, "install"])
        self.jars = output_of([engine, "list"]).splitlines()[0].split("\t")[2] + "/lib/*"
        output_of(["javac", "-proc:none", "-cp", self.jars, "-d", folder, ROOT / "bench/FlinkScript.java"])

    def script(self, data: Data, statements: str) -> Path:
        if not data.file_in(self.folder).exists():
            output_of([self.duckdb, "-c", data.generator(self.folder)])
        path = self.folder / "query.sql"
        path.write_text(f"{data.table(self.folder)}{statements};\n")
        return path

    def flink(self, script: Path) -> list[str | Path]:
        opened = [
            f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("lang", "util", "time", "nio")
        ]
        options = ["-Xmx8g", "-XX:+UseParallelGC", "-Dlog4j2.level=OFF", "-cp", f"{self.folder}:{self.jars}"]
        scratch = f"-Djava.io.tmpdir={self.scratch.name}"
        return ["java", *opened, *options, scratch, "FlinkScript", script, str(self.parallelism)]

    def replay(self, data: Data, query: Query, output: str = "summary", repeats: int = 3) -> Cost:
        return cost_of(
            [self.tidemark, "run", self.script(data, query.views + query.sql), "--format", output], repeats
        )

    def beside_flink(self, data: Data, query: Query) -> list[str]:
        self.check_agreement(data, query)
        ours = self.replay(data, query)
        into_blackhole = f"{query.views}CREATE TABLE sink WITH ('connector' = 'blackhole') AS {query.sql}"
        theirs = cost_of(self.flink(self.script(data, into_blackhole)))
        return [
            *(f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB" for cost in (ours, theirs)),
            f"{theirs.seconds / ours.seconds:.1f}",
        ]

    def batch(self, data: Data, sql: str) -> list[str | Path]:
        return [self.duckdb, "-csv", "-c", data.batch_table(self.folder) + sql]

    def check_agreement(self, data: Data, query: Query) -> None:
        digest = "SELECT COUNT(*), SUM(n) FROM ({})".format
        script = self.script(data, query.views + digest(query.sql))
        ours: list[str | Path] = [self.tidemark, "run", script, "--format", "final"]
        commands = [ours, self.flink(script)]
        if query.batch_sql:
            commands.append(self.batch(data, digest(query.batch_sql)))
        answers = [re.findall(r"(\d+)[ |,]+(\d+)", output_of(command))[-1] for command in commands]
        if len(set(answers)) > 1:
            sys.exit(f"{query.name} over {data}: Tidemark, Flink and DuckDB give {answers}")

    def lab(self) -> None:
        heading("Lab, 120 rows", "Tidemark", "Flink", "Flink / Tidemark")
        script = ROOT / "scenarios/examples/lab/tumble.sql"
        ours = cost_of([self.tidemark, "run", script], repeats=20)
        theirs = cost_of(self.flink(script), repeats=2, folder=script.parent)
        row(
            "TUMBLE",
            f"{ours.seconds * 1000:.1f} ms",
            f"{theirs.seconds:.2f} s",
            f"{theirs.seconds / ours.seconds:.0f}",
        )

    def windows(self) -> None:
        data = Data(10_000_000, shops=1000, disorder=20)
        heading(f"{data.rows:,} rows", "Tidemark", "Flink", "Flink / Tidemark", "DuckDB, as a batch")
        for query in WINDOWS:
            cells = self.beside_flink(data, query)
            batch = cost_of(self.batch(data, f"SELECT MAX(COLUMNS(*)) FROM ({query.batch_sql})"))
            row(query.name, *cells, f"{batch.seconds:.2f} s")

    def operators(self) -> None:
        data = Data(2_000_000, shops=1000, disorder=20)
        heading(f"{data.rows:,} rows", "Tidemark", "Flink", "Flink / Tidemark")
        for query in OTHERS:
            rows = data.rows // 100 if query.quadratic_in_flink else data.rows
            title = query.name if rows == data.rows else f"{query.name}, {rows:,} rows"
            row(title, *self.beside_flink(replace(data, rows=rows), query))
        row("TUMBLE from JSON Lines", *self.beside_flink(replace(data, format="json"), WINDOWS[0]))
        for query in (WINDOWS[0], WINDOWS[1], WINDOWS[4]):
            row(f"{query.name}, {MANY_KEYS}", *self.beside_flink(replace(MANY_KEYS, rows=data.rows), query))

    def scaling(self) -> None:
        """A day of rows, against ten such days, or against a day of ten times as many."""
        streams = {
            "10 shops, ten days": (FEW_KEYS, 10),
            "A million shops, ten days": (MANY_KEYS, 10),
            "A million shops, a busier day": (MANY_KEYS, 1),
            "Long keys, a busier day": (replace(MANY_KEYS, rows=200_000, long_keys=True), 1),
        }
        heading("Query", *streams)
        for query in WINDOWS + OTHERS:
            row(
                query.name,
                *(
                    self.tenfold(query, data, replace(data, rows=10 * data.rows, days=days))
                    for data, days in streams.values()
                ),
            )

    def tenfold(self, query: Query, small: Data, large: Data) -> str:
        """Ten short runs meet as much of the host's noise as one long one, so a round takes their mean."""
        rounds = []
        for _ in range(3):
            mean = fmean(self.replay(small, query, repeats=1).seconds for _ in range(10))
            rounds.append((mean, self.replay(large, query, repeats=1).seconds))
            short, long = map(min, zip(*rounds))
            if long <= 12 * short:
                return growth(short, long)
        output = self.changes(large, query) / max(self.changes(small, query), 1)
        return growth(short, long) + (f", for {output:.1f} times the output" if output > 11 else "")

    def changes(self, data: Data, query: Query) -> int:
        summary = output_of(
            [self.tidemark, "run", self.script(data, query.views + query.sql), "--format", "summary"]
        )
        return int(re.findall(r"changes: (\d+)", summary)[0])

    def formats(self) -> None:
        data = Data(2_000_000, shops=1000, disorder=20)
        heading(f"{data.rows:,} rows in and out", "Tidemark")
        for output in ("summary", "csv", "tableau", "json", "final"):
            row(
                f"`--format {output}`",
                f"{self.replay(data, Query('all', 'SELECT * FROM orders'), output).seconds:.2f} s",
            )

    def commands(self) -> None:
        """Over a TUMBLE with late rows. `test` replays what `--save` wrote."""
        heading("Command", "Inputs", "Small, large: ratio")
        saved, page = self.folder / "saved.json", self.folder / "page.html"
        for title, rows in (
            ("explain", 2_000_000),
            ("explain --against spark", 2_000_000),
            ("run --html", 2_000_000),
            ("run --save", 200_000),
            ("test", 200_000),
        ):
            costs = []
            for size in (rows // 10, rows):
                late: list[str | Path] = [
                    self.script(Data(size, shops=1000, disorder=20), WINDOWS[0].sql),
                    "--watermark-delay",
                    "5s",
                ]
                arguments: dict[str, list[str | Path]] = {
                    "explain": ["explain", *late],
                    "explain --against spark": ["explain", *late, "--against", "spark"],
                    "run --html": ["run", *late, "--html", page],
                    "run --save": ["run", *late, "--save", saved],
                    "test": ["test", saved],
                }
                if title == "test":
                    output_of([self.tidemark, *arguments["run --save"]])
                costs.append(cost_of([self.tidemark, *arguments[title]], repeats=2).seconds)
            row(f"`{title}`", f"{rows // 10:,} and {rows:,} rows", growth(*costs))
        small, large = self.class_costs(10), self.class_costs(100)
        for title, pair in zip(("lesson window-lab", "grade"), zip(small, large)):
            row(f"`{title}`", "10 and 100 students", growth(*pair))

    def class_costs(self, students: int) -> tuple[float, float]:
        """Of writing their lessons, and of marking the right solutions, which takes the longest."""
        folder = self.folder / "class"
        shutil.rmtree(folder, ignore_errors=True)
        writing = cost_of([self.tidemark, "lesson", "window-lab", "--count", str(students), "--out", folder])
        for key in (folder / "teacher").iterdir():
            shutil.copytree(key / "solution", folder / "students" / key.name, dirs_exist_ok=True)
        return writing.seconds, cost_of([self.tidemark, "grade", folder]).seconds

    def sweep(self) -> None:
        data = Data(1_000_000, shops=1000, disorder=20)
        heading(f"20 delays, {data.rows:,} rows", "`run`", "`sweep`", "In runs")
        for query in WINDOWS + OTHERS:
            if not query.swept:
                continue
            script = self.script(data, query.sql)
            sweep: list[str | Path] = [
                self.tidemark,
                "sweep",
                script,
                "--delays",
                "0s..19s/1s",
                "--format",
                "json",
            ]
            found = json.loads(output_of(sweep))["delays"][5]
            delayed = [
                str(self.tidemark),
                "run",
                str(script),
                "--format",
                "summary",
                "--watermark-delay",
                "5s",
            ]
            told = subprocess.run(delayed, check=True, capture_output=True, text=True).stderr
            if f" {found['late_rows']} late, {found['dropped_rows']} dropped" not in told:
                sys.exit(f"sweep found {found}, but run says: {told}")
            one, twenty = self.replay(data, query).seconds, cost_of(sweep, repeats=3).seconds
            row(query.name, f"{one:.2f} s", f"{twenty:.2f} s", f"{twenty / one:.1f}")

    def check(self) -> None:
        heading("`check`", "Cases", "Cases a second")
        for title, cases, options in (
            ("the simulator against the model", 20_000, ["--jobs", "2"]),
            ("Flink, with start-up and shrinking", 1000, ["--engine", "flink"]),
        ):
            command = [
                str(self.tidemark),
                "check",
                "--cases",
                str(cases),
                "--out",
                str(self.folder / "check"),
            ]
            start = time.perf_counter()
            if subprocess.run([*command, *options], check=False, capture_output=True).returncode > 1:
                sys.exit(f"checking {title} failed")
            row(title, f"{cases:,}", f"{cases / (time.perf_counter() - start):,.0f}")


def main() -> None:
    parts: dict[str, Callable[[Bench], None]] = {
        part.__name__: part
        for part in (
            Bench.lab,
            Bench.windows,
            Bench.operators,
            Bench.scaling,
            Bench.formats,
            Bench.commands,
            Bench.sweep,
            Bench.check,
        )
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="the tables to measure; all by default")
    parser.add_argument("--tidemark", type=Path, default=ROOT / "build/tidemark")
    parser.add_argument(
        "--data", type=Path, default=ROOT / "build/bench", help="where to keep about 3 GB of input"
    )
    parser.add_argument("--flink-parallelism", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    bench = Bench(options.tidemark.resolve(), options.data.resolve(), options.flink_parallelism)
    for name in options.parts or parts:
        parts[name](bench)


if __name__ == "__main__":
    main()
