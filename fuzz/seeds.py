"""Writes a fuzzer's first inputs, from the project's scenarios: seeds.py NAME FOLDER."""

import json
import sys
from pathlib import Path

SCENARIOS = Path(__file__).resolve().parent.parent / "scenarios"


def seeds(reader: str) -> list[str]:
    if reader == "tableau":
        return [path.read_text() for path in SCENARIOS.rglob("*.out")]
    lines = [
        line
        for path in SCENARIOS.glob("conformance/*.jsonl")
        for line in path.read_text().split("\n")
        if line
    ]
    cases = [json.loads(line) for line in lines]
    if reader == "sql":
        return [case["sql"] if isinstance(case["sql"], str) else "\n".join(case["sql"]) for case in cases]
    return [json.dumps(case["expect"]) for case in cases] if reader == "protocol" else lines


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(seeds(sys.argv[1])):
        (folder / f"seed-{number}").write_text(text)
