// Whether two answers agree at a level, and if not, the first place where they part.
#pragma once

#include "io/scenario.hpp"
#include "model/model.hpp"

namespace tidemark {

struct Difference {
  enum Kind {
    Refusal,     ///< Only one refuses the SQL.
    Schema,      ///< The columns' names or types.
    Failure,     ///< Only one fails on the data.
    Retraction,  ///< One retracts a row that it does not hold.
    Tables,
    Changes,  ///< The tables agree after every step, but not the changes that make them.
  };

  Kind kind = Tables;
  std::string summary;              ///< One sentence, without the step.
  std::optional<std::size_t> step;  ///< The first that differs; none for the last table.
  std::vector<Change> expected;     ///< That step's changes, or the table's rows as +I.
  std::vector<Change> actual;
};

/// Columns are compared if both answers have them. If both fail, only the steps before the failure count.
/// Tables are compared, through all the steps, before changes are.
std::optional<Difference> compare(const Answer& expected, const Answer& actual, Level level);

/// The tables that an illegal ruling names.
Difference difference_in(const Ruling& ruling, Level level);

/// On the same clock as the rows of its table.
std::string watermark_text(Millis watermark, const Table& table, const Plan& plan);

/// For people, on one line: the row, the watermark, the clock or the end.
std::string describe(const Step& step, const Plan& plan);

/// For people, in lines: the summary, the step, and the expected rows beside the actual ones.
std::string describe(const Difference& difference, const Plan& plan, std::span<const Step> steps);

}  // namespace tidemark
