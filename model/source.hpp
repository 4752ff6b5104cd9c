// What a step does to a source table and its watermark.
#pragma once

#include "model/changelog.hpp"

namespace tidemark {

/// Throws BadInput if the step cannot happen: a retraction for an append-only table, NULL in a NOT NULL
/// column, a watermark for a table that makes its own. `number` is for the message.
void check_step(const Plan& plan, const Step& step, std::size_t number);

/// The error for step `number`, which retracts a row that its table does not hold.
BadInput absent_row(const Plan& plan, const Step& step, std::size_t number);

/// The watermark of table number `table` after `step`, given the times before it. Throws QueryFailure for a
/// row whose event time is NULL.
Millis watermark_after(const Plan& plan, std::size_t table, const Step& step, const Context& before);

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
