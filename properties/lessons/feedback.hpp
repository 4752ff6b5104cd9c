// The words and tables that tell a student what went wrong.
#pragma once

#include "properties/lessons/outcome.hpp"

namespace tidemark::lessons {

/// As `to_text`, but it takes what `value_of_text` gives for text that is no value of the type.
std::string printed_value(const Value& value, const Type& type, const TimeZone& zone);

/// Rows under their columns' names, as narrow as they allow, each line indented.
std::string table_text(const std::vector<Column>& columns, const Bag& rows, const TimeZone& zone,
                       std::size_t most);

/// A row as its line of the table's file.
std::string csv_line(const Row& row, const Table& table);

/// The rows in their order of arrival.
std::string stream_text(const Lesson& lesson, const Rows& rows);

/// What `actual` lacks and has too much.
std::string difference_text(const Question& question, const Outcome& expected, const Outcome& actual);

std::string columns_complaint(const Question& question, const std::vector<std::string>& names);

// These name the usual mistakes even where the lesson does not list them, or they come mixed with others.
// They give nothing if they see none.

std::string diagnose_plan(const Plan& solution, const Plan& plan);
/// For a result that takes rows back.
std::string diagnose_retractions(const Plan& solution);

/// The parts that are not empty, a line each.
std::string lines_of(std::initializer_list<std::string> parts);

}  // namespace tidemark::lessons
