// Puts the chain together.
#include <fmt/format.h>

#include <algorithm>

#include "model/source.hpp"
#include "model/text.hpp"
#include "sim/arrival/links.hpp"

namespace tidemark {
namespace {

/// Whether each file continues the one before: its rows lie, on average, after that one's last row.
bool are_consecutive(const Plan& plan, const std::vector<OpenFeed>& files) {
  Millis last = no_watermark;
  for (const OpenFeed& open : files) {
    const Millis before = last;
    Int128 lead = 0;
    const std::unique_ptr<Feed> feed = open();
    while (const Record* record = feed->next()) {
      const Millis time = instant_of(plan, *record);
      if (time == no_watermark) continue;
      last = time;
      lead += static_cast<Int128>(time) - before;
    }
    if (lead < 0) return false;
  }
  return true;
}

FeedProgress latest_instant(const Plan& plan) {
  return [&plan](const Record& record, Millis before) { return std::max(before, instant_of(plan, record)); };
}

OpenFeed join_files(const Plan& plan, const TableInput& input, ArrivalChain& arrival) {
  const Table& table = plan.tables[input.table];
  if (input.files.size() == 1 || table.mode != Table::Append || are_consecutive(plan, input.files))
    return chained_feed(input.files);
  arrival.notes.push_back(
      fmt::format("the files of table {} overlap in time, so they are merged, slowest first", table.name));
  return merged_feed(input.files, latest_instant(plan), true);
}

/// A first reading finds how far the arrivals are out of order, so that the second holds no more rows than it
/// must.
OpenFeed sort_by_arrival(OpenFeed open) {
  Millis lag = 0;
  Millis latest = no_watermark;
  for (const std::unique_ptr<Feed> feed = open(); const Record* record = feed->next();) {
    latest = std::max(latest, *record->arrival);
    lag = std::max(lag, latest - *record->arrival);
  }
  if (lag == 0) return open;
  return reordered_feed(open, [lag, latest = no_watermark](const Record& record) mutable {
    latest = std::max(latest, *record.arrival);
    return DueTime{*record.arrival, latest - lag};
  });
}

OpenFeed table_feed(const Plan& plan, const TableInput& input, const ArrivalOptions& options,
                    ArrivalChain& arrival) {
  const Table& table = plan.tables[input.table];
  OpenFeed open = input.kafka ? kafka_feed(plan, input, options, arrival) : join_files(plan, input, arrival);
  if (table.looked_up) return open;
  if (!input.kafka) {
    open = partitioned_feed(plan, input.timed ? sort_by_arrival(open) : open, input.table, options, arrival);
  }
  if (!options.delays.any()) return open;
  if (table.mode == Table::Append && (input.timed || input.kafka || table.event_time))
    return delayed_feed(plan, open, options.delays, arrival.partitions[input.table],
                        options.seed * plan.tables.size() + input.table);
  arrival.notes.push_back(fmt::format("delays leave table {} in order, since it {}", table.name,
                                      table.mode == Table::Append ? "has no event time" : "is a changelog"));
  return open;
}

/// The option of the table overrides that of the script.
Millis idle_timeout_of(const Plan& plan, const Table& table) {
  for (const auto& [options, key] : {std::pair{&table.options, "scan.watermark.idle-timeout"},
                                     std::pair{&plan.options, "table.exec.source.idle-timeout"}}) {
    const auto found = options->find(key);
    if (found == options->end()) continue;
    if (const auto timeout = parse_duration(found->second)) return *timeout;
    if (found->second.starts_with('-')) return 0;
    throw BadInput(fmt::format("'{}' takes a duration such as '1 min', not '{}'", key, found->second));
  }
  return 0;
}

ArrivalChain start_arrival(const Plan& plan, const ArrivalOptions& options) {
  if (options.partitions > max_partitions)
    throw BadInput(fmt::format("--partitions is at most {}", max_partitions));
  ArrivalChain arrival;
  arrival.partitions.resize(plan.tables.size());
  for (const Table& table : plan.tables)
    arrival.idle_timeouts.push_back(options.idle_timeout ? *options.idle_timeout
                                                         : idle_timeout_of(plan, table));
  return arrival;
}

void check_partitions(const ArrivalOptions& options, const ArrivalChain& arrival) {
  std::vector<std::string> names;
  for (const auto& of_table : arrival.partitions) names.append_range(of_table);
  if (names.empty() && !options.partition_column.empty())
    throw BadInput(fmt::format("--partition-by names the column '{}', which no stream with rows has",
                               options.partition_column));
  const auto require = [&](const std::string& option, const std::string& name) {
    if (name.empty() || std::ranges::count(names, name) > 0) return;
    throw BadInput(names.empty() ? option + " needs partitions: give --partitions or --partition-by"
                                 : fmt::format("{} names the partition '{}', but there is none such{}",
                                               option, name, suggestion(name, names)));
  };
  for (const auto& [name, lag] : options.delays.lags) require("--lag", name);
  for (const Delays::Outage& outage : options.delays.outages) require("--outage", outage.partition);
}

OpenFeed add_watermarks(const Plan& plan, OpenFeed open, const ArrivalOptions& options, bool can_idle,
                        ArrivalChain& arrival) {
  check_partitions(options, arrival);
  arrival.by_partition =
      !options.shared_watermark &&
      std::ranges::any_of(arrival.partitions, [](const auto& names) { return names.size() > 1; });
  arrival.sets_watermarks = options.watermark_steps || arrival.by_partition || can_idle ||
                            options.rows_per_watermark > 1 || options.watermark_period > 0;
  return arrival.sets_watermarks ? watermarked_feed(plan, std::move(open), options, arrival) : open;
}

ArrivalChain end_arrival(std::vector<OpenFeed> phases, bool ends, ArrivalChain arrival) {
  if (ends) phases.push_back(stored_steps({{.kind = Step::End}}));
  arrival.open = chained_feed(std::move(phases));
  return arrival;
}

}  // namespace

std::optional<Millis> event_time_of(const Plan& plan, const Step& step) {
  if (step.kind != Step::Change || !plan.tables[step.table].event_time) return {};
  try {
    const Value time = evaluate(*plan.tables[step.table].event_time, step.row, {});
    return time.is_null() ? std::nullopt : std::optional(time.millis());
  } catch (const QueryFailure&) {
    return {};  // The replay fails when it comes to this row.
  }
}

Millis instant_of(const Plan& plan, const Record& record) {
  if (record.arrival) return *record.arrival;
  if (record.step.kind == Step::Clock) return record.step.time;
  const std::optional<Millis> time = event_time_of(plan, record.step);
  if (!time) return no_watermark;
  return plan.tables[record.step.table].event_time->type.kind == Type::Timestamp
             ? plan.settings.zone.instant(*time)
             : *time;
}

ArrivalChain arrive(const Plan& plan, const std::vector<TableInput>& inputs, const ArrivalOptions& options) {
  ArrivalChain arrival = start_arrival(plan, options);
  std::vector<OpenFeed> phases;
  std::vector<OpenFeed> streams;
  bool timed = false;
  bool has_time = false;
  bool has_timeout = false;
  for (const TableInput& input : inputs) {
    const Table& table = plan.tables[input.table];
    (table.looked_up ? phases : streams).push_back(table_feed(plan, input, options, arrival));
    if (table.looked_up) continue;
    timed = timed || input.timed || input.kafka;
    has_time = has_time || timed || table.event_time;
    has_timeout = has_timeout || arrival.idle_timeouts[input.table] > 0;
  }
  const bool can_idle = has_timeout && streams.size() > 1;
  timed = timed || can_idle || options.delays.any();
  const FeedProgress watermark = [&plan](const Record& record, Millis before) {
    return watermark_after(plan, record.step.table, record.step, {before});
  };
  phases.push_back(add_watermarks(plan, merged_feed(streams, timed ? latest_instant(plan) : watermark, timed),
                                  options, can_idle, arrival));
  if (uses_clock(plan) && !streams.empty()) {
    if (!has_time)
      arrival.notes.emplace_back(
          "the clock stands still at 1970-01-01, since no table has an event time; --arrival-column moves "
          "it");
    phases.back() = clocked_feed(plan, phases.back());
  }
  return end_arrival(std::move(phases), options.ends, std::move(arrival));
}

ArrivalChain arrive_scripted(const Plan& plan, std::vector<Step> steps, ArrivalOptions options) {
  const bool ends = !steps.empty() && steps.back().kind == Step::End;
  if (ends) steps.pop_back();
  options.ends = options.ends && ends;
  std::map<std::size_t, std::vector<Step>> by_table;
  if (options.delays.any()) {
    for (Step& step : steps) {
      if (step.kind != Step::Change)
        throw BadInput("delays cannot shuffle a scenario that has watermark or clock steps");
      by_table[step.table].push_back(std::move(step));
    }
    std::vector<TableInput> inputs;
    inputs.reserve(by_table.size());
    for (auto& [table, rows] : by_table) inputs.push_back({table, {stored_steps(std::move(rows))}});
    return arrive(plan, inputs, options);
  }
  ArrivalChain arrival = start_arrival(plan, options);
  OpenFeed open = stored_steps(std::move(steps));
  for (std::size_t table = 0; table < plan.tables.size(); ++table)
    if (plan.tables[table].scanned && !plan.tables[table].looked_up)
      open = partitioned_feed(plan, open, table, options, arrival);
  open = add_watermarks(plan, open, options, options.idle_timeout > 0, arrival);
  return end_arrival({open}, options.ends, std::move(arrival));
}

}  // namespace tidemark
