// What `explain` says of a replay: a diagnosis in words, with the causes before their symptoms.
#include <fmt/format.h>

#include <algorithm>

#include "cli/explain.hpp"
#include "io/files.hpp"
#include "model/text.hpp"
#include "sim/analysis/diagnosis.hpp"

namespace tidemark {
namespace {

std::string rows_are(std::size_t count) { return amount(count, "row") + (count == 1 ? " is" : " are"); }

Problem failure_problem(const Explained& query, const Diagnosis& found) {
  const Step& step = found.failed_step;
  Problem problem{fmt::format("the job stops at {}: {}", query.row_name(found.failed_at), *found.failure)};
  problem.stops_job = true;
  if (step.kind != Step::Change) return problem;
  problem.lines.push_back("The row is " + query.words.row(step) + '.');
  const Table& table = query.plan.tables[step.table];
  if (!table.event_time || event_time_of(query.plan, step)) return problem;
  const Expr& time = *table.event_time;
  const bool as_seconds = time.is_call("TO_TIMESTAMP_LTZ") && time.arguments.size() == 2 &&
                          time.arguments[0].kind == Expr::Column &&
                          numeric_value(step.row[time.arguments[0].column]) > 1e11 &&
                          constant_value(time.arguments[1]) == Value::integer(0);
  problem.mend =
      as_seconds ? "the number is in milliseconds, not seconds: use TO_TIMESTAMP_LTZ(..., 3)."
                 : fmt::format("give {} a value in a computed column, with COALESCE; a WHERE comes too late.",
                               table.time_column);
  return problem;
}

std::optional<Problem> epoch_problem(const Explained& query, const Table& table, const TimeSurvey& times) {
  if (times.like_seconds == 0) return {};
  const bool all = times.like_seconds == times.rows;
  const bool is_written =
      table.event_time->kind == Expr::Column && !table.options.contains("tidemark.epoch-unit");
  if (all ? is_written : times.newest < 30 * (365 * one_day)) return {};
  return Problem{
      fmt::format("{} of {} looks like epoch seconds read as milliseconds, in {}", table.time_column,
                  table.name, all ? "every row" : amount(times.like_seconds, "row")),
      {fmt::format("{} has the time {}. As seconds, that is {}.", query.row_name(times.first_like_seconds),
                   short_time(times.its_time), short_time(times.its_time * 1000)),
       all ? "Time then runs a thousand times too slowly, so windows hardly ever close."
           : "Such rows are decades late."},
      all ? table.event_time->kind == Expr::Column
                ? "give the table 'tidemark.epoch-unit' = 's'."
                : "read the number as seconds, as in TO_TIMESTAMP_LTZ(number, 0)."
          : "mend their producer, or convert by size: CASE WHEN number < 100000000000 THEN number * 1000 "
            "ELSE number END."};
}

Problem jump_problem(const Explained& query, const TimeJump& jump) {
  const std::string& time = query.plan.tables[jump.place.table].time_column;
  return {jump.late > 0 ? fmt::format("one timestamp from the future made {} late", amount(jump.late, "row"))
                        : "one timestamp is from the future",
          {fmt::format("{} has the time {}, which is {} ahead of the stream.", query.row_name(jump.place),
                       query.words.time(jump.time), rough_duration(jump.time - jump.from)),
           jump.late > 0
               ? "The watermark followed it, and never goes back. A WHERE that removes the row does not stop "
                 "that."
               : "No row is late for it yet, but the watermark of its table or partition never goes back."},
          fmt::format("cap the time by a clock that you trust, such as the broker's: WATERMARK FOR {0} AS "
                      "LEAST({0}, broker_time) - ...",
                      time)};
}

Problem stall_problem(const Explained& query, const Stall& stall) {
  const ArrivalChain& arrival = query.replay.arrival(query.plan);
  const std::string name = fmt::format(
      "{}table {}",
      stall.partition ? "partition " + excerpt(arrival.partitions[stall.table][*stall.partition], 30) + " of "
                      : "",
      query.plan.tables[stall.table].name);
  Problem problem{fmt::format("{} {} and {} the watermark back by {}", name,
                              stall.silent ? "is idle" : "lags", stall.lasts ? "holds" : "held",
                              rough_duration(stall.length))};
  problem.lines.push_back(
      !stall.last_row ? fmt::format("It had no row at all up to {}, so there was no watermark.",
                                    query.row_name(stall.until))
      : stall.silent  ? fmt::format("It had nothing after {}, while the others went on to {}.",
                                    query.row_name(*stall.last_row), query.row_name(stall.until))
                      : fmt::format("It had only reached {} when the others were at {}.",
                                    query.row_name(*stall.last_row), query.row_name(stall.until)));
  problem.lines.emplace_back("The watermark is the least of them all, so results wait for it.");
  problem.mend = !stall.silent ? "find why its producer or its reader is behind. An idle time-out does not "
                                 "help while its rows keep coming."
                 : arrival.idle_timeouts[stall.table] > 0
                     ? "shorten the idle time-out."
                     : "SET 'table.exec.source.idle-timeout' = '1 min'; try it first with --idle-timeout "
                       "1min, since rows that follow a silence may then be late.";
  return problem;
}

void add_examples(const Explained& query, const Diagnosis& found, bool dropped, Problem& problem) {
  std::size_t shown = 0;
  for (const LateExample& each : found.examples) {
    if (each.dropped != dropped) continue;
    ++shown;
    const Node& node = *each.node;
    problem.lines.push_back(takes_source_rows(node)
                                ? query.row_name(each.place) + ' ' +
                                      query.words.row(each.row, query.words.columns_of(each.place.table))
                                : fmt::format("a result of an earlier operator, at {}: {}",
                                              query.row_name(each.place),
                                              query.words.row(each.row, node.inputs.front().columns)));
    problem.lines.push_back(fmt::format(
        "  {}{}",
        each.missed.empty() ? "was late for " + query.node_name(node) : "missed " + windows_text(each.missed),
        dropped ? "" : ", but still counts elsewhere"));
    problem.lines.push_back(fmt::format("  the watermark was {}, raised by {}",
                                        query.words.time(each.watermark), query.row_name(each.raiser)));
  }
  if (const std::size_t all = dropped ? found.dropped : found.late - std::min(found.late, found.dropped);
      all > shown)
    problem.lines.push_back(
        fmt::format("... and {} more {}", grouped(all - shown),
                    dropped ? "dropped; --show N lists them, and `run --late-rows FILE` writes them out"
                            : "that still count elsewhere"));
}

std::string lateness_mend(const Explained& query, const Diagnosis& found) {
  const ArrivalOptions& options = query.replay.arrival_options;
  const ArrivalChain& arrival = query.replay.arrival(query.plan);
  const bool has_partitions =
      std::ranges::any_of(arrival.partitions, [](const auto& names) { return names.size() > 1; });
  const auto has_seconds = [](const TimeSurvey& times) {
    return times.like_seconds > 0 && times.like_seconds < times.rows;
  };
  if (found.jump || std::ranges::any_of(found.tables, has_seconds)) return "first mend the timestamps above.";
  if (options.shared_watermark && has_partitions)
    return "declare the watermark on the Kafka table itself, so that each partition has its own.";
  if (found.overtaken == found.late)
    return "lengthen the idle time-out, or accept the loss as the price of earlier results.";
  const auto follows_windows = [](const LateExample& each) {
    const std::vector<const Node*> below = nodes_of(*each.node);
    return std::any_of(below.begin(), below.end() - 1,
                       [](const Node* node) { return held_window(*node) != nullptr; });
  };
  if (std::ranges::any_of(found.examples, follows_windows))
    return "a window gives its rows out when it closes, behind the watermark; let the next operator go by "
           "window_time.";
  const std::size_t table = found.examples.empty() ? 0 : found.examples.front().raiser.table;
  const std::optional<Millis> delay = found.tables[table].delay;
  const auto is_direct = [](const LateExample& each) { return takes_source_rows(*each.node); };
  const std::string sweep = "`tidemark sweep` weighs each delay against the wait.";
  if (!delay || found.examples.empty() || !std::ranges::all_of(found.examples, is_direct) ||
      streams_under(query.plan, query.plan.root).size() > 1)
    return "lengthen the watermark's delay; " + sweep;
  const Millis enough = *delay + found.shortfall;
  return fmt::format(
      "{} keeps {}.\n        {}",
      Wording::watermark_clause(query.plan.tables[table], enough + floor_mod(-enough, one_second)),
      found.late == 1 ? "it" : "them all", sweep);
}

Problem lateness_problem(const Explained& query, const Diagnosis& found) {
  Problem problem{found.dropped == found.late ? rows_are(found.dropped) + " dropped"
                                              : fmt::format("{} late, and {} of them dropped",
                                                            rows_are(found.late), grouped(found.dropped))};
  add_examples(query, found, true, problem);
  add_examples(query, found, false, problem);
  if (found.late_at_home > 0)
    problem.lines.push_back(fmt::format(
        "{} late within the same partition: lost in any interleaving in which the other partitions keep up.",
        rows_are(found.late_at_home)));
  if (found.overtaken > 0)
    problem.lines.push_back(
        fmt::format("{} late only in this interleaving, because the watermark went on while the partition "
                    "was idle; the first is {}.",
                    rows_are(found.overtaken), query.row_name(found.first_overtaken)));
  problem.mend = lateness_mend(query, found);
  return problem;
}

Problem spared_problem(const Explained& query, const Diagnosis& found) {
  return {fmt::format("{} kept only by the interleaving of the partitions", rows_are(found.spared)),
          {fmt::format(
               "The first is {}. It is too late for its own partition's watermark, but another partition was",
               query.row_name(found.first_spared)),
           "behind. A job that reads them at another pace can lose it. No other row depends on that pace."},
          "lengthen the watermark's delay to cover the disorder within one partition."};
}

Problem split_problem(const Explained& query, const Diagnosis& found) {
  return {fmt::format("{} in time, but came after the session that {} had closed", rows_are(found.splitting),
                      found.splitting == 1 ? "it belongs to" : "each belongs to"),
          {fmt::format("The first is {}. One session then comes out as several.",
                       query.row_name(found.first_splitting))},
          "lengthen the watermark's delay; `tidemark sweep` gives the smallest that keeps sessions whole."};
}

std::string waiting_text(const Explained& query, const Diagnosis& found) {
  std::string text;
  for (const OperatorState& state : found.waiting) {
    const Node& node = *state.node;
    std::vector<Span> windows = state.open_windows;
    std::ranges::sort(windows, {}, &Span::end);
    text += fmt::format(
        "\n{} {} in {} when the data stops{}:\n",
        windows.empty() ? amount(state.waiting_rows, "row") : amount(windows.size(), "window"),
        windows.empty() ? "waiting" : "open", query.node_name(node),
        waits_for_watermark(node) ? state.watermark == no_watermark
                                        ? ", with no watermark yet"
                                        : ", at the watermark " + query.words.time(state.watermark)
                                  : "");
    const std::vector<std::size_t> tables = streams_under(query.plan, node);
    const TimeSurvey unknown;
    const std::optional<Millis>& delay =
        (tables.size() == 1 && takes_source_rows(node) ? found.tables[tables.front()] : unknown).delay;
    const bool is_partitioned = query.replay.arrival(query.plan).by_partition;
    for (std::size_t i = 0; i < std::min(windows.size(), query.examples); ++i) {
      if (!waits_for_watermark(node)) {
        text += fmt::format("  {} waits for the clock\n", window_text(windows[i]));
        continue;
      }
      const Millis closing = closing_time(*held_window(node), windows[i].end, query.plan.settings);
      text += fmt::format(
          "  {} waits for the watermark {}{}\n", window_text(windows[i]), query.words.time(closing),
          delay ? fmt::format(", so for a row at {} or later{}", query.words.time(closing + *delay),
                              is_partitioned ? " in every partition" : "")
                : "");
    }
    if (windows.size() > query.examples && query.examples > 0)
      text += fmt::format("  ... and {} more\n", grouped(windows.size() - query.examples));
  }
  if (!text.empty() && query.replay.arrival_options.ends)
    text += "  The end of a file releases them. A live stream waits for more rows.\n";
  return text;
}

}  // namespace

std::string examine_data(const Explained& query, std::vector<Problem>& problems) {
  const Plan& plan = query.plan;
  const Diagnosis found =
      diagnose(plan, query.replay.declared(plan), query.replay.arrival(plan), query.examples);
  if (found.failure) problems.push_back(failure_problem(query, found));
  for (std::size_t i = 0; i < plan.tables.size(); ++i)
    if (std::optional<Problem> problem = epoch_problem(query, plan.tables[i], found.tables[i]))
      problems.push_back(std::move(*problem));
  if (found.jump) problems.push_back(jump_problem(query, *found.jump));
  for (const Stall& stall : found.stalls) problems.push_back(stall_problem(query, stall));
  if (found.late > 0) problems.push_back(lateness_problem(query, found));
  if (found.splitting > 0) problems.push_back(split_problem(query, found));
  if (found.spared > 0) problems.push_back(spared_problem(query, found));
  return waiting_text(query, found) + fmt::format("\n{} read, {} late, {} dropped. ",
                                                  amount(found.rows, "row"), grouped(found.late),
                                                  grouped(found.dropped));
}

}  // namespace tidemark
