// Holds sweep to separate runs and explore to brute force, on the queries and streams that `check` generates.
#include <algorithm>

#include "model/source.hpp"
#include "properties/generate/samples.hpp"
#include "sim/analysis/explore.hpp"
#include "sim/analysis/sweep.hpp"
#include "sim/simulator.hpp"
#include "sql/compile.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

/// Calls `take` with generated cases that do not fail, cut to their first rows and an end.
template <class Take>
void for_generated_rows(std::uint64_t groups, std::size_t most_rows, Take take) {
  const SampleSource source({.seed = 6});
  for (std::uint64_t group = 0; group < groups; ++group) {
    const std::optional<Sample> query = source.query(group);
    if (!query || uses_clock(*query->plan)) continue;
    for (const Sample& sample : source.cases(*query)) {
      std::vector<Step> steps;
      for (const Step& step : sample.steps)
        if (step.kind == Step::Change && steps.size() < most_rows) steps.push_back(step);
      steps.push_back({.kind = Step::End});
      INFO(sample.sql << "\ncase " << sample.number);
      take(*sample.plan, steps);
    }
  }
}

struct SeparateRun : TableKeeper {
  SeparateRun(Plan plan, const std::vector<Step>& steps, const ArrivalOptions& options, Millis delay)
      : TableKeeper(plan), counter(plan) {
    set_watermark_delay(plan, delay);
    const ArrivalChain arrival = arrive_scripted(plan, steps, options);
    Plan played = plan;
    if (arrival.sets_watermarks) use_watermark_steps(played);
    Simulator simulator(played, *this);
    for (const auto feed = arrival.open(); const Record* record = feed->next(); ++step)
      simulator.play(record->step);
  }
  void late(const LateRow& row) override { counter.add(row, step); }

  LateCounter counter;
  std::size_t step = 0;
};

/// False if the query fails on these rows.
bool sweep_agrees(const Plan& plan, const std::vector<Step>& steps, const ArrivalOptions& options,
                  Share max_loss, std::size_t& lossy) try {
  Plan hasty = plan;
  set_watermark_delay(hasty, 0);
  ArrivalOptions stepped = options;
  stepped.watermark_steps = true;
  const ArrivalChain arrival = arrive_scripted(hasty, steps, stepped);
  Plan played = plan;
  use_watermark_steps(played);
  const Sweep result = sweep(played, arrival.open, {}, max_loss);
  const Bag complete = complete_table(plan, *arrival.open());
  CHECK(result.results == complete.size());
  for (const DelayOutcome& outcome : result.delays) {
    INFO("delay " << outcome.delay);
    SeparateRun run(plan, steps, options, outcome.delay);
    CHECK(outcome.late == run.counter.late);
    CHECK(outcome.dropped == run.counter.dropped);
    const Bag table = run.take();
    CHECK((outcome.wrong() == 0) == same_bag(table, complete));
    CHECK(table.size() + outcome.missing == complete.size() + outcome.extra);
    if (result.monotonic && result.smallest)
      CHECK((outcome.late <= result.allowed) == (outcome.delay >= *result.smallest));
  }
  if (!result.smallest) return true;
  CHECK(SeparateRun(plan, steps, options, *result.smallest).counter.late <= result.allowed);
  if (*result.smallest == 0) return true;
  ++lossy;
  CHECK(SeparateRun(plan, steps, options, *result.smallest - 1).counter.late > result.allowed);
  if (result.smallest_complete) {
    CHECK(same_bag(SeparateRun(plan, steps, options, *result.smallest_complete).take(), complete));
    CHECK_FALSE(same_bag(SeparateRun(plan, steps, options, *result.smallest_complete - 1).take(), complete));
  }
  return true;
} catch (const QueryFailure&) {
  return false;
}

/// Tries every schedule, with no pruning.
class BruteForce {
 public:
  BruteForce(const Plan& plan, const std::vector<Step>& steps, std::optional<Millis> disorder)
      : plan_(plan), played_(plan), disorder_(disorder) {
    use_watermark_steps(played_);
    const std::vector<Millis> none(plan.tables.size(), no_watermark);
    go({steps.begin(), steps.end() - 1}, {}, none, none);
  }

  std::vector<Bag> tables;

 private:
  bool may_go_first(const std::vector<Step>& rest, std::size_t place) const {
    const bool appends = plan_.tables[rest[place].table].mode == Table::Append;
    for (std::size_t other = 0; other < rest.size(); ++other) {
      if (!appends && other < place && rest[other].table == rest[place].table) return false;
      const Millis earlier = instant_of(plan_, {rest[other]});
      if (disorder_ && appends && plan_.tables[rest[other].table].mode == Table::Append &&
          earlier != no_watermark && instant_of(plan_, {rest[place]}) > earlier + *disorder_)
        return false;
    }
    return true;
  }

  void go(const std::vector<Step>& rest, const std::vector<Step>& done, const std::vector<Millis>& allowed,
          const std::vector<Millis>& sent) {
    const auto with = [&](const Step& step) {
      std::vector<Step> longer = done;
      longer.push_back(step);
      return longer;
    };
    for (std::size_t table = 0; table < sent.size(); ++table) {
      if (allowed[table] <= sent[table]) continue;
      std::vector<Millis> now = sent;
      now[table] = allowed[table];
      go(rest, with({.kind = Step::Watermark, .table = table, .time = now[table]}), allowed, now);
    }
    for (std::size_t place = 0; place < rest.size(); ++place) {
      if (!may_go_first(rest, place)) continue;
      std::vector<Step> others = rest;
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(place));
      std::vector<Millis> now = allowed;
      const std::size_t table = rest[place].table;
      if (plan_.tables[table].scanned) now[table] = watermark_after(plan_, table, rest[place], {now[table]});
      go(others, with(rest[place]), now, sent);
    }
    if (!rest.empty()) return;
    const Answer answer = simulate(played_, with({.kind = Step::End}));
    if (answer.fails) throw QueryFailure(*answer.fails);
    const Bag table = last_table(answer);
    if (std::ranges::none_of(tables, [&](const Bag& known) { return same_bag(known, table); }))
      tables.push_back(table);
  }

  const Plan& plan_;
  Plan played_;
  std::optional<Millis> disorder_;
};

/// Gives the number of last tables, or 0 if the query can fail.
std::size_t explore_agrees(const Plan& plan, const std::vector<Step>& steps,
                           std::optional<Millis> disorder) try {
  const std::vector<Bag> tables = BruteForce(plan, steps, disorder).tables;
  const Exploration found = explore(plan, steps, {disorder});
  CHECK(found.samples == 0);
  CHECK(found.endings.size() == tables.size());
  Plan played = plan;
  use_watermark_steps(played);
  for (const Ending& ending : found.endings) {
    CHECK(std::ranges::count_if(tables, [&](const Bag& table) { return same_bag(table, ending.table); }) ==
          1);
    CHECK(same_bag(last_table(simulate(played, ending.steps)), ending.table));
  }
  return tables.size();
} catch (const QueryFailure&) {
  return 0;
}

Plan plan_over_readings(const std::string& query) {
  return compile("CREATE TABLE t (k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);" + query);
}

std::vector<Step> readings(const std::vector<int>& seconds) {
  std::vector<Step> steps;
  for (const int second : seconds)
    steps.push_back({.row = {Value::integer(std::ssize(steps) % 2), Value::integer(1 + std::ssize(steps) % 3),
                             Value::timestamp(one_day + second * one_second)}});
  steps.push_back({.kind = Step::End});
  return steps;
}

}  // namespace

TEST_CASE("sweep equals a run at each delay, and its smallest delay is exact", "[sim][slow]") {
  std::size_t turn = 0;
  std::size_t judged = 0;
  std::size_t lossy = 0;
  for_generated_rows(300, 30, [&](const Plan& plan, const std::vector<Step>& steps) {
    ArrivalOptions options;
    if (++turn % 3 == 0) options.partitions = 2;
    if (turn % 6 == 0) options.idle_timeout = 5 * one_second;
    if (turn % 5 == 0) options.rows_per_watermark = 2;
    judged += sweep_agrees(plan, steps, options, turn % 4 == 0 ? all_rows / 10 : 0, lossy) ? 1 : 0;
  });
  CHECK(judged > 1000);
  CHECK(lossy > 100);
}

TEST_CASE("sweep's short cuts find the same as a whole replay for each delay", "[sim]") {
  const auto totals = [](const std::string& windows) {
    return "SELECT k, window_start, window_end, SUM(v), LISTAGG(CAST(v AS STRING)) FROM " + windows +
           " GROUP BY k, window_start, window_end HAVING COUNT(*) <> 2";
  };
  const std::string tumble = "TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '3' SECOND)";
  const std::string session = "SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '3' SECOND)";
  const std::string query = GENERATE_COPY(
      totals(tumble), totals("HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '15' SECOND)"),
      totals("CUMULATE(TABLE t, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '20' SECOND)"), totals(session),
      "SELECT k, window_end, s, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end "
      "ORDER BY s) AS n FROM ("
      "SELECT v AS k, window_start, window_end, SUM(k) AS s FROM " +
          tumble + " GROUP BY v, window_start, window_end HAVING COUNT(*) > 1)) WHERE n <= 2",
      "SELECT a.ts, b.ts FROM " + tumble + " a LEFT JOIN " + tumble +
          " b ON a.window_start = b.window_start AND a.window_end = b.window_end AND a.v = b.v + 1",
      "SELECT v, window_end FROM " + session + " WHERE v > 1",
      "SELECT k, MAX(window_end - INTERVAL '1' SECOND), SUM(v) FROM " + tumble +
          " GROUP BY k, window_start, window_end",
      "SELECT k, window_end, v, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, "
      "k ORDER BY v, ts) AS n FROM " +
          tumble + " WHERE v < 3) WHERE n <= 2");
  const Millis disorder = GENERATE(6, 25) * one_second;
  const Plan plan = plan_over_readings(query);
  std::vector<int> seconds(200);
  for (int i = 0; i < 200; ++i) seconds[i] = i + i / 7 * 3;
  const ArrivalChain arrival =
      arrive_scripted(plan, readings(seconds), {.delays = {disorder}, .watermark_steps = true});
  Plan played = plan;
  use_watermark_steps(played);
  // An operator that changes nothing keeps sweep from knowing the query's shape.
  Plan disguised = played;
  disguised.root = {
      .op = UnionAll{}, .inputs = {played.root}, .columns = played.root.columns, .id = played.root.id + 1};
  const std::vector<Millis> delays = {7000, 0, 1000, 3500, 1000, 12'000, 30'000};
  const Sweep one = sweep(played, arrival.open, delays);
  const Sweep each = sweep(disguised, arrival.open, delays);
  INFO(query << "\ndisorder " << disorder);
  REQUIRE(one.delays[1].wrong() > 0);
  CHECK(one.results == each.results);
  CHECK(one.smallest == each.smallest);
  CHECK(one.smallest_complete == each.smallest_complete);
  const auto figures = [](const DelayOutcome& outcome) {
    return std::vector<double>{1.0 * outcome.delay,
                               1.0 * outcome.late,
                               1.0 * outcome.dropped,
                               1.0 * outcome.changed,
                               1.0 * outcome.missing,
                               1.0 * outcome.extra,
                               outcome.worst.value_or(WorstError()).relative,
                               1.0 * outcome.timed_results,
                               outcome.total_wait,
                               1.0 * outcome.longest_wait,
                               1.0 * outcome.peak_state};
  };
  for (std::size_t i = 0; i < delays.size(); ++i) CHECK(figures(one.delays[i]) == figures(each.delays[i]));
}

TEST_CASE("explore equals brute force on generated queries", "[sim][slow]") {
  std::size_t turn = 0;
  std::size_t varied = 0;
  for_generated_rows(250, 4, [&](Plan plan, const std::vector<Step>& steps) {
    if (std::ranges::any_of(plan.tables, &Table::looked_up)) return;
    set_watermark_delay(plan, 0);
    varied += explore_agrees(plan, steps, ++turn % 3 == 0 ? std::optional(10 * one_second) : std::nullopt) > 1
                  ? 1
                  : 0;
  });
  CHECK(varied > 100);
}

TEST_CASE("explore equals brute force on seven rows", "[sim][slow]") {
  const std::string by_window = " GROUP BY k, window_start, window_end";
  const std::string hop =
      "SELECT k, window_start, window_end, SUM(v) AS s FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '5' "
      "SECOND, INTERVAL '10' SECOND)";
  const auto [query, disorder] = GENERATE_COPY(table<std::string, std::optional<Millis>>({
      {"SELECT k, SUM(v) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND)" + by_window,
       std::nullopt},
      {"SELECT k, window_start, LISTAGG(CAST(v AS STRING)) FROM SESSION(TABLE t PARTITION BY k, "
       "DESCRIPTOR(ts), INTERVAL '5' SECOND)" +
           by_window,
       12'000},
      {"SELECT k, s FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY s) AS "
       "n FROM (" +
           hop + by_window + ")) WHERE n = 1",
       12'000},
      {"SELECT a.v, b.v FROM t a LEFT JOIN t b ON a.k <> b.k AND a.ts BETWEEN b.ts AND b.ts + INTERVAL '3' "
       "SECOND",
       9000},
      {"SELECT v, SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM t",
       9000},
  }));
  INFO(query);
  CHECK(explore_agrees(plan_over_readings(query), readings({1, 4, 4, 9, 12, 13, 21}), disorder) > 3);
}

TEST_CASE("explore samples past its limit", "[sim]") {
  const Plan plan = plan_over_readings("SELECT SUM(v) OVER (ORDER BY ts) FROM t");
  const std::vector<Step> steps = readings({1, 2, 3, 4, 5});
  const Exploration sampled = explore(plan, steps, {.limit = 10});
  CHECK(sampled.samples > 0);
  CHECK(sampled.endings.size() > 1);
  CHECK(sampled.endings.size() <= explore(plan, steps, {}).endings.size());
}
