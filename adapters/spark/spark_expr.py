"""A plan's types and expressions as Spark SQL. What Spark cannot say exactly is unsupported.

Integer arithmetic, SUM and AVG are left as Spark has them: the profile says how they differ.
No name of the user's reaches Spark, and a string does only as its bytes.
"""

import re
from collections.abc import Sequence

from protocol import Json


class Unsupported(Exception):
    """The message says what has no translation."""


INTEGER_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INT": 10, "BIGINT": 19}
INFIX = ["=", "<>", "<", "<=", ">", ">=", "AND", "OR", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
POSTFIX = ["IS NULL", "IS NOT NULL", "IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE"]
ALIKE = ["ABS", "SIGN", "COALESCE", "IFNULL", "IF", "CHAR_LENGTH", "CONCAT", "CONCAT_WS"]
FIELDS = ["YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"]
STATISTICS = ["VAR_POP", "VAR_SAMP", "VARIANCE", "STDDEV_POP", "STDDEV_SAMP", "STDDEV"]


def spark_type(name: str) -> str:
    if re.fullmatch(r"STRING|(VAR)?CHAR\(\d+\)", name):
        return "STRING"
    if re.fullmatch(r"TIMESTAMP\([0-3]\)", name):
        return "TIMESTAMP"  # The session's zone is UTC.
    if name in INTEGER_DIGITS or re.fullmatch(r"BOOLEAN|DOUBLE|DATE|DECIMAL\(.*\)", name):
        return name
    if element := re.fullmatch(r"ARRAY<(.*)>", name):
        return f"ARRAY<{spark_type(element[1])}>"
    raise Unsupported(f"the type {name}")


def digits(name: str) -> tuple[int, int] | None:
    """How many an exact number has before and after its point."""
    if decimal := re.fullmatch(r"DECIMAL\((\d+), (\d+)\)", name):
        return int(decimal[1]) - int(decimal[2]), int(decimal[2])
    return (INTEGER_DIGITS[name], 0) if name in INTEGER_DIGITS else None


def is_exact_cast(source: str, target: str) -> bool:
    had, has = digits(source), digits(target)
    if target in INTEGER_DIGITS or target == "DOUBLE":
        return had is not None or source in ("DOUBLE", "BOOLEAN")
    if had and has:  # Spark fails where Flink gives NULL.
        return has[0] >= had[0] + (has[1] < had[1])
    if target == "STRING":
        return had is not None or spark_type(source) in ("STRING", "DATE")
    return target in ("DATE", "TIMESTAMP(3)") and spark_type(source) in ("DATE", "TIMESTAMP")


def interval(millis: int) -> str:
    return f"INTERVAL {millis:d} MILLISECONDS"


def literal(value: object, name: str) -> str:
    if isinstance(value, int) and name.startswith("INTERVAL"):
        return f"INTERVAL {value:d} MONTHS" if "MONTH" in name else interval(value)
    if isinstance(value, list):
        raise Unsupported(f"a constant {name}")
    text = "NULL" if value is None else f"CAST(X'{str(value).encode().hex()}' AS STRING)"
    return f"CAST({text} AS {spark_type(name)})"


def expression(expr: Json, columns: Sequence[str]) -> str:
    if "column" in expr:
        return columns[int(expr["column"])]
    if "literal" in expr:
        return literal(expr["literal"], expr["type"])
    name, arguments = expr["call"], expr["arguments"]
    if name == "EXTRACT" and arguments[0]["literal"] in FIELDS and "INTERVAL" not in arguments[1]["type"]:
        text = f"{arguments[0]['literal']}({expression(arguments[1], columns)})"
    else:
        text = call(expr, [expression(argument, columns) for argument in arguments])
    is_quotient = name == "/" and expr["type"] in INTEGER_DIGITS
    return f"({text})" if is_quotient else f"CAST({text} AS {spark_type(expr['type'])})"


def call(expr: Json, parts: list[str]) -> str:
    name, arguments = expr["call"], expr["arguments"]
    types = [argument["type"] for argument in arguments]
    constants = [argument.get("literal") for argument in arguments]
    listed = ", ".join(parts)
    if name in INFIX or name == "||":
        return f" {name} ".join(parts)
    if name in POSTFIX:
        return f"{parts[0]} {name}"
    if name == "NOT" or (name in ("+", "-") and len(parts) == 1):
        return f"{name} {parts[0]}"
    if name in ("+", "-", "*") and (expr["type"] != "DATE" or any("MONTH" in each for each in types)):
        return f" {name} ".join(parts)
    integers = all(each in INTEGER_DIGITS for each in types)
    # Only for integers does the profile say what a divisor of zero does.
    if name in ("/", "%", "MOD") and (integers or (expr["type"] == "DOUBLE" and constants[1])):
        return f"{parts[0]} {'/' if name == '/' else '%'} {parts[1]}"
    if name == "CAST" and is_exact_cast(types[0], expr["type"]):
        return parts[0]
    if name == "IN":
        return f"{parts[0]} IN ({', '.join(parts[1:])})"
    if name == "CASE":
        arms = " ".join(f"WHEN {when} THEN {then}" for when, then in zip(parts[::2], parts[1::2]))
        return f"CASE {arms} ELSE {parts[-1]} END"
    if name in ("GREATEST", "LEAST") and len(parts) > 1:
        return f"IF({' OR '.join(f'{part} IS NULL' for part in parts)}, NULL, {name}({listed}))"
    if name == "LIKE" and len(parts) == 2 and "\\" not in (constants[1] or "\\"):
        return f"{parts[0]} LIKE {parts[1]}"
    if (
        name in ALIKE
        or (name == "SUBSTRING" and all(isinstance(each, int) and each > 0 for each in constants[1:]))
        or (name == "REPLACE" and constants[1])
        or (name == "POSITION" and len(parts) == 2)
        or (name in ("FLOOR", "CEIL", "ROUND") and digits(types[0]))
    ):
        return f"{name}({listed})"
    raise Unsupported(f"{name} of {', '.join(types)}")


def aggregate(function: Json, columns: Sequence[str]) -> str:
    name, result = function["function"], function["type"]
    # Spark rounds a mean of decimals to other places.
    alike = name in ("COUNT", "SUM", "MIN", "MAX") or (name == "AVG" and "DECIMAL" not in result)
    if not alike and not (name in STATISTICS and result == "DOUBLE"):
        raise Unsupported(f"{name} that gives {result}")
    arguments = ", ".join(expression(each, columns) for each in function["arguments"]) or "1"
    text = f"{name}({'DISTINCT ' if function['distinct'] else ''}{arguments})"
    if function["filter"]:
        text += f" FILTER (WHERE {expression(function['filter'], columns)})"
    return text if result in INTEGER_DIGITS else f"CAST({text} AS {spark_type(result)})"
