"""Times `tidemark sweep` over 20 delays against one `tidemark run` of the same script.

usage: python3 bench/sweep.py [--rows N] [--program PATH]
"""

import argparse
import json
import random
import resource
import subprocess
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from workloads import TEN_MINUTES, Data, windowed

DELAYS = "0s..19s/1s"
QUERIES = {
    "TUMBLE": windowed("TUMBLE", TEN_MINUTES),
    "HOP": windowed("HOP", f"INTERVAL '5' MINUTE, {TEN_MINUTES}"),
    "SESSION": windowed("SESSION", "INTERVAL '5' MINUTE", "PARTITION BY shop"),
}


def write_orders(data: Data, folder: Path) -> None:
    dice = random.Random(1)
    start = datetime(2026, 3, 2)
    with data.file_in(folder).open("w") as file:
        for order in range(data.rows):
            millis = order * 86_400_000 // data.rows - dice.randrange(data.disorder * 1000 + 1)
            moment = (start + timedelta(milliseconds=millis)).isoformat(" ", "milliseconds")
            file.write(f"{order},shop{dice.randrange(data.shops)},{dice.randrange(10_000)},{moment}\n")


def processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(command: list[str]) -> tuple[float, float]:
    """The least wall time and the least processor time of three runs."""
    walls, cpus = [], []
    for _ in range(3):
        wall, cpu = time.perf_counter(), processor_seconds()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        walls.append(time.perf_counter() - wall)
        cpus.append(processor_seconds() - cpu)
    return min(walls), min(cpus)


def check_agreement(run: list[str], sweep: list[str]) -> None:
    """The sweep must find what a separate run does."""
    found = json.loads(subprocess.run(sweep, check=True, capture_output=True).stdout)["delays"][5]
    delayed = [*run, "--watermark-delay", "5s"]
    told = subprocess.run(delayed, check=True, capture_output=True, text=True).stderr
    if f" {found['late_rows']} late, {found['dropped_rows']} dropped" not in told:
        raise SystemExit(f"sweep found {found}, but run says: {told}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--program", default=str(Path(__file__).parent.parent / "build" / "tidemark"))
    options = parser.parse_args()
    data = Data(options.rows, shops=1000, disorder=20)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_orders(data, folder)
        print("| Query | run | sweep | Ratio | Ratio of processor time |\n|---|---|---|---|---|")
        for title, query in QUERIES.items():
            script = folder / "job.sql"
            script.write_text(data.table(folder) + query + ";\n")
            run = [options.program, "run", str(script), "--format", "summary"]
            sweep = [options.program, "sweep", str(script), "--delays", DELAYS, "--format", "json"]
            check_agreement(run, sweep)
            (run_wall, run_cpu), (wall, cpu) = timed(run), timed(sweep)
            ratios = f"{wall / run_wall:.1f} | {cpu / run_cpu:.1f}"
            print(f"| {title} | {run_wall:.2f} s | {wall:.2f} s | {ratios} |")


if __name__ == "__main__":
    main()
