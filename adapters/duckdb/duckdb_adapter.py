"""DuckDB as a batch engine. Tidemark translates each case, and DuckDB gives its last table."""

import math
from collections.abc import Iterator
from decimal import Decimal

import duckdb
from protocol import Json, serve

FEATURES = [
    *["tumble", "hop", "cumulate", "session", "window-offset", "bare-window", "window-rank"],
    *["group-by", "grouping-sets", "distinct-aggregate", "filtered-aggregate"],
    *["top-n", "limit", "deduplication", "over", "sort"],
    *["join", "outer-join", "semi-join", "window-join", "interval-join"],
    *["union-all", "set-operations", "unnest", "values"],
    *["retract-input", "upsert-input"],
]

SETTINGS = [
    "GLOBAL integer_division = true",  # As in PostgreSQL.
    "threads = 1",
    # A case can read no file, write none, load no extension, and not undo any of this.
    "temp_directory = ''",
    "autoinstall_known_extensions = false",
    "autoload_known_extensions = false",
    "python_enable_replacements = false",
    "enable_external_access = false",
    "lock_configuration = true",
]

REFUSALS = (duckdb.ProgrammingError, duckdb.NotSupportedError, duckdb.PermissionException)


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(":memory:")
    for setting in SETTINGS:
        database.execute(f"SET {setting}")
    return database


def as_json(value: object) -> object:
    if isinstance(value, (list, tuple)):
        return [as_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(Decimal(value))
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value if isinstance(value, (int, float, type(None))) else str(value)


class Engine:
    def __init__(self) -> None:
        self.database = connect()

    def hello(self) -> Json:
        return {
            "engine": "duckdb",
            "version": duckdb.__version__,
            "profile": "duckdb",
            "observes": "final",
            "dialect": "postgres-batch",
            "plan": False,
            "clock": False,
            "features": FEATURES,
        }

    def answer(self, cases: list[Json]) -> Iterator[Json]:
        for case in cases:
            yield {"id": case["id"], **self.run(case["translation"])}

    def run(self, translation: Json) -> Json:
        try:
            self.database.execute(";".join(["BEGIN", *translation["setup"]]))
            rows = self.database.execute(translation["query"]).fetchall()
            self.database.rollback()
        except duckdb.Error as error:
            self.database = connect()  # Some errors leave a database unusable.
            message = str(error).splitlines()[0]
            if isinstance(error, REFUSALS):
                return {"unsupported": message}
            return {"changelog": [], "fails": message}
        return {"changelog": [{"row": as_json(row)} for row in rows]}


if __name__ == "__main__":
    serve(Engine)
