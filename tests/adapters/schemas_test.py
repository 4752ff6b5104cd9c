"""Holds the schemas to real traffic and to the bundled files. The argument is the program."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from jsonschema import Draft202012Validator

PROGRAM = sys.argv.pop(1)


def bundled(path):
    """The schema, to be part of one that holds them all. Versions of jsonschema link files in unlike ways."""
    text = re.sub(
        r'"\$ref": "([^"#]*)#?', lambda ref: f'"$ref": "#/$defs/{ref[1] or path.name}', path.read_text()
    )
    return json.loads(text)


SCHEMAS = {path.name: bundled(path) for path in Path("schemas").glob("*.json")}


def validator(name, part=""):
    return Draft202012Validator({"$ref": f"#/$defs/{name}{part}", "$defs": SCHEMAS})


def documents(path):
    text = Path(path).read_text(encoding="utf-8")
    return [json.loads(line) for line in (text.split("\n") if str(path).endswith("l") else [text]) if line]


def traffic(arguments, adapter):
    """The requests and the replies of one command."""
    with tempfile.TemporaryDirectory() as folder:
        tapped = f"tee {folder}/in.jsonl | {adapter} | tee {folder}/out.jsonl"
        command = [PROGRAM, *(each.format(folder) for each in arguments), "--adapter", tapped]
        subprocess.run(command, capture_output=True, check=False)
        return documents(f"{folder}/in.jsonl"), documents(f"{folder}/out.jsonl")


class Schemas(unittest.TestCase):
    def check_traffic(self, requests, replies):
        self.assertGreater(len(replies), 10)
        for lines, part in ((requests, "request"), (replies, "reply")):
            schema = validator("protocol.json", f"/$defs/{part}")
            for line in lines:
                schema.validate(line)

    def test_schemas_are_schemas(self):
        for schema in SCHEMAS.values():
            Draft202012Validator.check_schema(schema)

    def test_generated_cases_reach_every_operator(self):
        requests, replies = traffic(["check", "--cases", "2400", "--out", "{}"], f"{PROGRAM} serve")
        # Validation is slow, so one case stands for each operator, and each kind of window or join.
        cases = {
            form: case
            for request in requests[1:]
            for case in request["cases"][::6]
            for form in re.findall(r'"(?:op|kind)": "\w+"', json.dumps(case["plan"]))
        }
        self.check_traffic([requests[0], {"request": "run", "cases": list(cases.values())}], replies[::40])
        plan = SCHEMAS["plan.json"]
        for op in plan["$defs"]["node"]["properties"]["op"]["enum"]:
            self.assertIn(f'"op": "{op}"', cases)

    def test_example_engine(self):
        self.check_traffic(
            *traffic(["engines", "smoke"], f"{sys.executable} adapters/example/tiny_engine.py")
        )

    def test_translations(self):
        for dialect in ("postgres-batch", "postgres-streaming"):
            asking = f"""{PROGRAM} serve | sed -u '1s/}}$/, "dialect": "{dialect}"}}/'"""
            requests, replies = traffic(["engines", "smoke"], asking)
            self.assertIn("translation", requests[1]["cases"][0])
            self.check_traffic(requests, replies)

    def test_scenarios(self):
        schema = validator("scenario.json")
        for folder in ("scenarios/conformance", "scenarios/findings", "scenarios/profiles"):
            for path in Path(folder).rglob("*.json*"):
                for scenario in documents(path)[::20]:
                    schema.validate(scenario)

    def test_profiles(self):
        schema = validator("profile.json")
        for path in Path("profiles").glob("*.json"):
            schema.validate(documents(path)[0])
        probe = [PROGRAM, "engines", "probe", "--adapter", f"{PROGRAM} serve --profile spark"]
        probed = json.loads(subprocess.run(probe, capture_output=True, check=True).stdout)
        schema.validate(probed)
        self.assertEqual(set(probed) | {"about"}, set(SCHEMAS["profile.json"]["properties"]))

    def test_mistakes_are_refused(self):
        self.assertFalse(validator("profile.json").is_valid({"format": 1, "late_rows": "sometimes"}))
        self.assertFalse(validator("scenario.json").is_valid({"sql": "", "steps": [{"end": False}]}))
        self.assertFalse(validator("protocol.json").is_valid({"id": 1, "changelog": [{"op": "+I"}]}))
        root = {"op": "filter", "updating": False, "columns": [], "inputs": []}
        self.assertFalse(validator("plan.json").is_valid({"zone": "UTC", "tables": [], "root": root}))


if __name__ == "__main__":
    unittest.main()
