// The formats in which `run` prints a result as it comes.
#pragma once

#include <memory>

#include "model/changelog.hpp"

namespace tidemark {

class Printer {
 public:
  virtual ~Printer() = default;

  virtual void change(std::size_t step, Op op, const Row& row) = 0;
  virtual void finish(std::size_t rows_read) = 0;
  /// In place of `finish`, if the query stopped on its data in `step`.
  virtual void fail(std::size_t /*step*/, const std::string& /*message*/) {}
};

struct PrintOptions {
  std::string format = "tableau";  ///< Or json, csv, final or summary.
  bool verbatim = false;           ///< CSV text is not guarded against spreadsheets.
};

/// Text as a field of CSV. Unless `verbatim`, an apostrophe keeps a spreadsheet from running it.
std::string csv_field(std::string_view text, bool verbatim = false);
std::string csv_value(const Value& value, const Type& type, bool verbatim);

/// Whether CSV that is not verbatim has an apostrophe before it.
bool gets_text_mark(const Value& value, const Type& type);
void note_text_marks(std::size_t cells);

/// `plan` must outlive the printer.
std::unique_ptr<Printer> make_printer(const Plan& plan, const PrintOptions& options);

}  // namespace tidemark
