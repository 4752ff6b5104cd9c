// What a step does to a source table and its watermark.
#pragma once

#include "model/changelog.hpp"

namespace tidemark {

/// Throws BadInput if the step cannot happen: a retraction for an append-only table, NULL in a NOT NULL
/// column, a watermark for a table that makes its own. `number` is for the message.
void check_step(const Plan& plan, const Step& step, std::size_t number);

/// The error for step `number`, which retracts a row that its table does not hold.
BadInput absent_row(const Plan& plan, const Step& step, std::size_t number);

/// The watermark of table number `table` before the first step.
Millis first_watermark(const Plan& plan, std::size_t table);

/// The watermark of table number `table` after `step`, given the times before it. Throws QueryFailure for a
/// row whose event time is NULL, unless the profile skips it.
Millis watermark_after(const Plan& plan, std::size_t table, const Step& step, const Context& before);
/// The same for one scan of a table, which may not count every row.
Millis watermark_after(const Plan& plan, const Scan& scan, const Step& step, const Context& before);

/// Whether the table drops this row, one of its own, before any operator sees it.
inline bool is_late_at_source(const Table& table, const Row& row, const Context& now,
                              const Settings& settings) {
  if (settings.profile.late_rows != Profile::LateRows::AtSource) return false;
  const Value time =
      table.event_time && table.mode == Table::Append ? evaluate(*table.event_time, row, now) : Value();
  return !time.is_null() && time.millis() < now.watermark;
}

/// A row of the table, as a scan gives it.
Row scanned_row(const Table& table, Row row, const Context& now);

/// What a scan of a table's history gives for a change.
inline std::optional<Row> history_row(Op op, const Row& row) {
  return op == Op::UpdateBefore ? std::nullopt
                                : std::optional(concat(row, Row{Value::boolean(op == Op::Delete)}));
}

/// Processing time after `step`. It starts at the epoch and never goes back.
inline Millis clock_after(const Step& step, Millis before) {
  return step.kind == Step::Clock && step.time > before ? step.time : before;
}

/// For a sink that retracts one of several rows of a key. Throws NotModelled if Flink would lose the others.
void require_materializer(const Plan& plan, Position where);

}  // namespace tidemark
