#include "sim/arrival.hpp"

#include <algorithm>
#include <numeric>

#include "sql/compile.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

using Times = std::vector<Millis>;

Plan plan_over_times(const std::string& query) {
  return compile(
      "CREATE TABLE a (ts TIMESTAMP(3), p AS PROCTIME(), WATERMARK FOR ts AS ts);"
      "CREATE TABLE b (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);" +
      query);
}

OpenFeed file_of_times(std::size_t table, const Times& times, const Times& arrivals = {}) {
  std::vector<Record> records;
  for (std::size_t i = 0; i < times.size(); ++i) {
    records.push_back({{Step::Change, table, Op::Insert, {Value::timestamp(times[i])}}});
    if (!arrivals.empty()) records.back().arrival = arrivals[i];
  }
  return stored_feed(records);
}

/// The rows' times as they arrive, and the clock's as negative numbers.
Times arrived(const Plan& plan, const std::vector<TableInput>& inputs, Millis disorder = 0,
              std::uint64_t seed = 0) {
  Times times;
  for (const auto feed = arrive(plan, inputs, {{disorder}, seed, false}).open();
       const Record* record = feed->next();)
    times.push_back(record->step.kind == Step::Clock ? -record->step.time : record->step.row[0].millis());
  return times;
}

}  // namespace

TEST_CASE("tables are merged by their watermarks, slowest first", "[sim]") {
  CHECK(arrived(plan_over_times("SELECT ts FROM a UNION ALL SELECT ts FROM b"),
                {{0, {file_of_times(0, {1, 9, 2, 20})}}, {1, {file_of_times(1, {5, 6, 10, 11})}}}) ==
        Times{1, 5, 9, 6, 10, 2, 20, 11});
}

TEST_CASE("a table's files are chained, unless they overlap", "[sim]") {
  const Plan plan = plan_over_times("SELECT ts FROM a");
  CHECK(arrived(plan, {{0, {file_of_times(0, {1, 5, 6}), file_of_times(0, {2, 9, 12})}}}) ==
        Times{1, 5, 6, 2, 9, 12});
  CHECK(arrived(plan, {{0, {file_of_times(0, {1, 5, 12}), file_of_times(0, {2, 6, 9})}}}) ==
        Times{1, 2, 5, 6, 9, 12});
}

TEST_CASE("disorder is seeded, bounded, and loses nothing", "[sim]") {
  const Plan plan = plan_over_times("SELECT ts FROM a");
  Times sorted(500);
  std::ranges::iota(sorted, 1);
  const std::vector<TableInput> inputs = {{0, {file_of_times(0, sorted)}}};
  const Times shuffled = arrived(plan, inputs, 10, 1);
  CHECK(shuffled == arrived(plan, inputs, 10, 1));
  CHECK(shuffled != arrived(plan, inputs, 10, 2));
  CHECK(std::ranges::is_permutation(shuffled, sorted));
  Millis latest = 0;
  Millis lag = 0;
  for (const Millis time : shuffled) lag = std::max(lag, (latest = std::max(latest, time)) - time);
  CHECK(lag > 5);
  CHECK(lag <= 10);
}

TEST_CASE("the clock follows arrival, or else the largest event time", "[sim]") {
  const Plan plan =
      plan_over_times("SET 'table.exec.state.ttl' = '1 s'; SELECT ts, COUNT(*) FROM a GROUP BY ts");
  CHECK(arrived(plan, {{0, {file_of_times(0, {5, 3, 8})}}}) == Times{-5, 5, 3, -8, 8});
  CHECK(arrived(plan, {{0, {file_of_times(0, {5, 3, 8}, {30, 40, 20})}, true}}) ==
        Times{-20, 8, -30, 5, -40, 3});
  CHECK(uses_clock(plan_over_times("SELECT p FROM a")));
  CHECK_FALSE(uses_clock(plan_over_times("SELECT ts, CURRENT_WATERMARK(ts) FROM a")));
}

namespace {

/// The rows' times as they arrive, and the watermarks' as negative numbers.
Times with_watermarks(const Plan& plan, const std::vector<TableInput>& inputs, ArrivalOptions options) {
  options.ends = false;
  Times times;
  for (const Record& record : read_records(*arrive(plan, inputs, options).open()))
    times.push_back(record.step.kind == Step::Watermark ? -record.step.time : record.step.row[0].millis());
  return times;
}

}  // namespace

TEST_CASE("a table has the least watermark of its partitions that are not idle", "[sim]") {
  const Plan plan = plan_over_times("SELECT ts FROM a");
  const std::vector<TableInput> inputs = {{0, {file_of_times(0, {10, 20, 30, 40, 50, 60})}}};
  CHECK(with_watermarks(plan, inputs, {.partitions = 2}) ==
        Times{10, 20, -10, 30, -20, 40, -30, 50, -40, 60, -50});
  const Delays outage{.outages = {{"1", 20, 100}}};
  CHECK(with_watermarks(plan, inputs, {.delays = outage, .partitions = 2}) ==
        Times{10, 20, -10, 30, -20, 50, 40, -40, 60, -50});
  // Partition 1 was last heard at 20, so it is idle from 45 until its burst.
  const Times idle = {10, 20, -10, 30, -20, -30, 50, -50, 40, 60, -60};
  CHECK(with_watermarks(plan, inputs, {.delays = outage, .partitions = 2, .idle_timeout = 25}) == idle);
  CHECK(with_watermarks(plan_over_times("SET 'table.exec.source.idle-timeout' = '25 ms'; SELECT ts FROM a"),
                        inputs, {.delays = outage, .partitions = 2}) == idle);
}

TEST_CASE("an idle table follows the others", "[sim]") {
  CHECK(with_watermarks(plan_over_times("SELECT ts FROM a UNION ALL SELECT ts FROM b"),
                        {{0, {file_of_times(0, {10, 30, 50})}}, {1, {file_of_times(1, {15})}}},
                        {.idle_timeout = 25}) == Times{10, -10, 15, -15, 30, -30, -30, 50, -50, -50});
}

TEST_CASE("watermarks come every few rows, or by the clock", "[sim]") {
  const Plan plan = plan_over_times("SELECT ts FROM a");
  const std::vector<TableInput> inputs = {{0, {file_of_times(0, {10, 150, 199, 200, 650})}}};
  CHECK(with_watermarks(plan, inputs, {.rows_per_watermark = 2}) ==
        Times{10, 150, -150, 199, 200, -200, 650});
  CHECK(with_watermarks(plan, inputs, {.watermark_period = 200}) ==
        Times{10, 150, 199, -199, 200, -200, 650, -650});
}

TEST_CASE("latencies have their mean and their tail, and shares their size", "[sim]") {
  const Plan plan = plan_over_times("SELECT ts FROM a");
  constexpr std::size_t rows = 40'000;
  const std::vector<TableInput> inputs = {{0, {file_of_times(0, Times(rows, 0))}}};
  const auto delays_of = [&](const Delays& delays) {
    Times times;
    for (const Record& record : read_records(*arrive(plan, inputs, {delays, 1, false}).open()))
      times.push_back(*record.arrival);
    return times;
  };
  // The share above twice the mean is 0, e^-2 and 3^-2.
  for (const auto& [distribution, tail] :
       {std::pair{Delays::Uniform, 0.0}, {Delays::Exponential, 0.135}, {Delays::HeavyTailed, 0.111}}) {
    const Times times = delays_of({.distribution = distribution, .mean = 1000});
    CHECK(std::abs(std::ranges::fold_left(times, 0.0, std::plus()) / rows - 1000) < 60);
    CHECK(std::abs(static_cast<double>(times.end() - std::ranges::upper_bound(times, 2000)) / rows - tail) <
          0.006);
  }
  CHECK(std::abs(std::ranges::count(delays_of({.stragglers = all_rows / 10, .straggle = 7}), 7) - 4000) <
        200);
  CHECK(std::abs(std::ssize(delays_of({.duplicates = all_rows / 10})) - 44'000) < 200);
}
