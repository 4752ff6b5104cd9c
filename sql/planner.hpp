// A bound plan to a streaming one. These passes follow Flink's planner wherever its choices show in results:
// which filter makes a join an interval join, which aggregate is a window aggregate, and what it refuses.
#pragma once

#include "model/plan.hpp"

namespace tidemark {

/// Moves filters down, into joins and onto ROW_NUMBER, which becomes a ranking. Merges projections.
Node push_filters(Node node);

/// Replaces what nothing reads with NULL, so that it neither fails nor causes a change.
Node blank_unused(Node root);

/// Follows time attributes and updates up the tree, and picks each operator's streaming form.
Node plan_stream(Node root, const std::vector<Table>& tables, const Settings& settings);

/// Adds what the profile asks for: filters on NULL times, filters ahead of watermarks, and upserts.
Node plan_profile(Node root, const Settings& settings);

// The parts of `plan_stream`. Each takes a node whose inputs are planned, and which has their columns.
void plan_window_table(Node& node, const Settings& settings);
void plan_aggregate(Node& node);
void plan_group_window(Node& node, const Settings& settings);
void plan_rank(Node& node, const Settings& settings);
void plan_over(Node& node);
void plan_sort(Node& node);
void plan_join(Node& node, const std::vector<Table>& tables);

/// `subject` is the start of a sentence that goes on "takes only inserts".
void require_append_only(const Node& input, const std::string& subject, Position where);
/// Its kind of time, which is not Plain.
Column::Time require_time_attribute(const Node& input, std::size_t column, std::string_view user,
                                    Position where);
void require_whole_slides(const Window& window, Position where);

/// The three columns that follow a row that is windowed by `time`.
std::vector<Column> window_column_list(const Type& time);

/// The window whose start and end are both among these columns.
std::optional<AttachedWindow> window_among(const Node& node, const Columns& columns);

/// Makes the column an ordinary value: no time attribute, and no window's bound.
inline void make_plain(Column& column) { column = {column.name, column.type}; }

/// `node`, with the clock's time in its processing-time columns.
Node with_clock_read(Node node);

}  // namespace tidemark
