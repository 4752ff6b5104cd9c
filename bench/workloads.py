"""The data and the queries that the benchmarks replay."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path


@dataclass(frozen=True)
class Data:
    """Orders, spread evenly over some days. Times are at most `disorder` seconds out of order, and none is late."""

    rows: int
    shops: int
    disorder: int
    format: str = "csv"
    days: int = 1
    long_keys: bool = False

    def __str__(self) -> str:
        return f"{self.shops:,} shops, {self.disorder} s disorder, {self.format}"

    def file_in(self, folder: Path) -> Path:
        keys = "-long" if self.long_keys else ""
        return folder / f"orders-{self.rows}-{self.shops}-{self.disorder}-{self.days}{keys}.{self.format}"

    def generator(self, folder: Path) -> str:
        """DuckDB's SQL that writes the file. Amounts rarely tie, so rankings are comparable."""
        millis = (
            f"i * {self.days * 86400000} // {self.rows} - (hash(i, 3) % {self.disorder * 1000 + 1})::BIGINT"
        )
        time = f"TIMESTAMP '2026-03-02' + to_milliseconds({millis})"
        shop = f"'shop' || hash(i, 1) % {self.shops}"
        return f"""COPY (SELECT i AS order_id, {f"md5({shop})" if self.long_keys else shop} AS shop,
                 (hash(i, 2) % 10000)::INT AS amount, strftime({time}, '%Y-%m-%d %H:%M:%S.%g') AS ts
                 FROM range({self.rows}) t(i))
                 TO {quoted(self.file_in(folder))} ({"HEADER false" if self.format == "csv" else "FORMAT json"})"""

    def table(self, folder: Path) -> str:
        return f"""CREATE TABLE orders (order_id BIGINT, shop STRING, amount INT, ts TIMESTAMP(3),
                   WATERMARK FOR ts AS ts - INTERVAL '{timedelta(seconds=self.disorder + 1)}' HOUR TO SECOND)
                   WITH ('connector' = 'filesystem', 'path' = {quoted(self.file_in(folder))},
                         'format' = '{self.format}');\n"""

    def batch_table(self, folder: Path) -> str:
        columns = "{order_id: BIGINT, shop: VARCHAR, amount: INT, ts: TIMESTAMP}"
        return f"CREATE VIEW orders AS FROM read_{self.format}({quoted(self.file_in(folder))}, columns = {columns});\n"


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


@dataclass(frozen=True)
class Query:
    """Each has a BIGINT column `n`. Engines agree if the count of the result's rows and their sum of `n` do."""

    name: str
    sql: str
    batch_sql: str = ""
    views: str = ""
    quadratic_in_flink: bool = False

    @property
    def swept(self) -> bool:
        return "window_start" in self.sql


def windowed(function: str, intervals: str, partition: str = "", key: str = "shop") -> str:
    return f"""SELECT window_start, window_end, {key}, COUNT(*) AS n, SUM(amount) AS revenue
               FROM {function}(TABLE orders {partition}, DESCRIPTOR(ts), {intervals})
               GROUP BY window_start, window_end, {key}"""


def top(rows: str, partition: str, order: str, places: int, value: str) -> str:
    return f"""SELECT shop, CAST({value} AS BIGINT) AS n, place
               FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY {partition} ORDER BY {order}) AS place FROM {rows})
               WHERE place <= {places}"""


TEN_MINUTES = "INTERVAL '10' MINUTE"
TUMBLED = f"TUMBLE(TABLE orders, DESCRIPTOR(ts), {TEN_MINUTES})"
BUCKET = "time_bucket(INTERVAL 10 MINUTE, ts)"
TOTALS = "shop, COUNT(*) AS n, SUM(amount) AS revenue"
SHOPS = f"(SELECT {TOTALS} FROM orders GROUP BY shop)"
HALVES = (
    "(SELECT * FROM {0} WHERE MOD(order_id, 2) = 0) a JOIN (SELECT * FROM {0} WHERE MOD(order_id, 2) = 1) b"
)

WINDOWS = [
    Query("TUMBLE", windowed("TUMBLE", TEN_MINUTES), f"SELECT {BUCKET}, {TOTALS} FROM orders GROUP BY ALL"),
    Query(
        "HOP",
        windowed("HOP", f"INTERVAL '5' MINUTE, {TEN_MINUTES}"),
        f"""SELECT time_bucket(INTERVAL 5 MINUTE, ts) - to_minutes(5 * i), {TOTALS}
            FROM orders, range(2) t(i) GROUP BY ALL""",
    ),
    Query(
        "CUMULATE",
        windowed("CUMULATE", f"{TEN_MINUTES}, INTERVAL '1' HOUR"),
        f"""SELECT date_trunc('hour', ts), i, {TOTALS}
            FROM orders, range(6) t(i) WHERE minute(ts) // 10 <= i GROUP BY ALL""",
    ),
    Query(
        "GROUP BY", f"SELECT {TOTALS} FROM orders GROUP BY shop", f"SELECT {TOTALS} FROM orders GROUP BY shop"
    ),
    Query(
        "SESSION",
        windowed("SESSION", "INTERVAL '30' SECOND", "PARTITION BY shop"),
        f"""WITH gaps AS (SELECT *, ts - LAG(ts) OVER (PARTITION BY shop ORDER BY ts) > INTERVAL 30 SECOND AS opens
                          FROM orders),
                 runs AS (SELECT *, COUNT(*) FILTER (opens) OVER (PARTITION BY shop ORDER BY ts) AS run FROM gaps)
            SELECT run, {TOTALS} FROM runs GROUP BY ALL""",
    ),
    Query(
        "window Top-N",
        top(TUMBLED, "window_start, window_end, shop", "amount DESC", 3, "amount"),
        top("orders", f"{BUCKET}, shop", "amount DESC", 3, "amount"),
    ),
]

OTHERS = [
    Query(
        "filter and functions",
        """SELECT UPPER(shop), DATE_FORMAT(ts, 'HH:mm'), amount * 1.19, order_id AS n
           FROM orders WHERE shop LIKE '%1%'""",
    ),
    Query(
        "COUNT DISTINCT",
        f"SELECT shop, COUNT(DISTINCT amount) AS n FROM {TUMBLED} GROUP BY window_start, window_end, shop",
    ),
    Query(
        "distinct shops of a window",
        f"SELECT window_start, COUNT(DISTINCT shop) AS n FROM {TUMBLED} GROUP BY window_start, window_end",
    ),
    Query(
        "HOP of 360 slices", windowed("HOP", "INTERVAL '1' MINUTE, INTERVAL '6' HOUR", key="MOD(amount, 100)")
    ),
    Query(
        "top shops of a window",
        top(f"({windowed('TUMBLE', TEN_MINUTES)})", "window_start, window_end", "revenue DESC", 3, "revenue"),
    ),
    Query(
        "STDDEV",
        "SELECT shop, COUNT(*) AS n, STDDEV_POP(CAST(amount AS DOUBLE)) AS spread FROM orders GROUP BY shop",
    ),
    Query(
        "PERCENTILE",
        "SELECT shop, COUNT(*) AS n, PERCENTILE(amount, 0.9) AS high FROM orders GROUP BY shop",
        quadratic_in_flink=True,
    ),
    Query("MAX of totals", f"SELECT MAX(CAST(revenue AS BIGINT)) AS n FROM {SHOPS}"),
    Query("LAST_VALUE of totals", f"SELECT LAST_VALUE(CAST(revenue AS BIGINT)) AS n FROM {SHOPS}"),
    Query(
        "top shops so far",
        f"SELECT shop, CAST(revenue AS BIGINT) AS n FROM {SHOPS} ORDER BY revenue DESC LIMIT 10",
    ),
    Query("LIMIT", "SELECT CAST(amount AS BIGINT) AS n FROM orders ORDER BY amount LIMIT 10000"),
    Query("Top-N", top("orders", "shop", "amount DESC", 3, "amount")),
    Query("keep-first", top("orders", "shop", "ts", 1, "HOUR(ts)")),
    Query("keep-last", top("orders", "shop", "ts DESC", 1, "HOUR(ts)")),
    Query("ORDER BY time", "SELECT order_id AS n FROM orders ORDER BY ts"),
    Query(
        "OVER",
        """SELECT order_id, COUNT(*) OVER (PARTITION BY shop ORDER BY ts
           RANGE INTERVAL '5' MINUTE PRECEDING) AS n FROM orders""",
    ),
    Query(
        "extremes of a frame",
        """SELECT CAST(MAX(amount) OVER w + FIRST_VALUE(amount) OVER w AS BIGINT) AS n FROM orders
           WINDOW w AS (PARTITION BY shop ORDER BY ts ROWS 5 PRECEDING)""",
    ),
    Query(
        "join",
        f"SELECT a.shop, b.order_id AS n FROM {HALVES.format('orders')} ON a.order_id + 1 = b.order_id",
    ),
    Query(
        "join on a range",
        f"""SELECT a.shop, b.order_id AS n FROM {HALVES.format("orders")}
            ON a.shop = b.shop AND b.order_id BETWEEN a.order_id - 5 AND a.order_id + 5""",
        quadratic_in_flink=True,
    ),
    Query(
        "IN",
        "SELECT order_id AS n FROM orders WHERE order_id IN (SELECT CAST(amount AS BIGINT) FROM orders)",
    ),
    Query(
        "NOT IN",
        "SELECT order_id AS n FROM orders WHERE order_id NOT IN (SELECT CAST(amount AS BIGINT) FROM orders)",
        quadratic_in_flink=True,
    ),
    Query(
        "EXISTS a larger order",
        """SELECT order_id AS n FROM orders a
           WHERE EXISTS (SELECT * FROM orders b WHERE b.shop = a.shop AND b.amount > a.amount)""",
        quadratic_in_flink=True,
    ),
    Query(
        "temporal join",
        "SELECT a.order_id AS n, b.amount FROM orders a JOIN latest FOR SYSTEM_TIME AS OF a.ts b ON a.shop = b.shop",
        views="""CREATE VIEW latest AS SELECT shop, amount, ts
                 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY ts DESC) AS place FROM orders)
                 WHERE place = 1;\n""",
    ),
    Query(
        "interval join",
        f"""SELECT a.shop, b.order_id AS n FROM {HALVES.format("orders")}
            ON a.shop = b.shop AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' SECOND""",
    ),
    Query(
        "window join",
        f"""SELECT a.shop, b.order_id AS n FROM {HALVES.format(TUMBLED)}
            ON a.window_start = b.window_start AND a.window_end = b.window_end AND a.order_id + 1 = b.order_id""",
    ),
]
