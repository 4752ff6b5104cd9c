// `explain --actual`: what the real job wrote, held against the complete result.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/explain.hpp"
#include "io/data_file.hpp"
#include "io/files.hpp"
#include "sim/analysis/accounts.hpp"

namespace tidemark {
namespace {

/// The last table of a file that is read as a table's rows are. An `op` column makes it a changelog, and in a
/// sink with a key a later row replaces an earlier one.
Bag read_actual(const Plan& plan, const std::string& path) {
  const auto sink = std::ranges::find(plan.tables, plan.sink, &Table::name);
  Table table = sink != plan.tables.end() ? *sink : Table{.name = "the result"};
  table.mode = plan.key().empty() ? Table::Append : Table::Upsert;
  table.key = plan.key();
  table.columns.clear();
  for (const Column& column : plan.root.columns) table.columns.push_back({column.name, column.type});
  const std::size_t width = table.columns.size();
  if (std::ranges::count(table.columns, "op", &InputColumn::name) == 0)
    table.columns.push_back({"op", Type::string(), false, "op"});

  Snapshot written(plan.key());
  for (const std::string& name : data_files(path)) {
    DataFile file(name, table, plan.settings.zone);
    while (DataFile::Entry* entry = file.next()) {
      Row& row = entry->step.row;
      const std::optional<Op> op =
          row.size() > width && !row.back().is_null() ? parse_op(row.back().text()) : entry->step.op;
      row.resize(width);
      if (!op || !written.apply(*op, row))
        throw file_error(
            name,
            op ? "this retracts a row that the file has not written" : "the op is none of +I, -U, +U and -D",
            {entry->line, 1});
    }
    for (const std::string& line : file.notes()) note(line);
  }
  return written.rows();
}

std::string cause_heading(const Accounts& accounts, Account::Cause cause) {
  switch (cause) {
    case Account::LateRows: return "late rows: the replay loses the same";
    case Account::SomeLateRows:
      return "probably late rows: the job lost a part of what the replay loses, as one with periodic "
             "watermarks does";
    case Account::Overwritten:
      return "an overwritten upsert key: add to the sink's PRIMARY KEY what tells these results apart";
    case Account::StartsWithin:
      return fmt::format("the dump starts mid-window, at {}: the job may have seen earlier rows",
                         short_time(accounts.covered.start));
    case Account::EndsWithin:
      return fmt::format("the dump ends mid-window, at {}: the job may have seen later rows",
                         short_time(accounts.covered.end));
    case Account::StillOpen:
      return "a window that is still open when the dump ends, so the job had not written it";
    case Account::Unexplained: break;
  }
  return "unexplained: look for duplicates, a restart, another query or other data";
}

std::string account_text(const Explained& query, const Account& account) {
  const std::vector<Column>& columns = query.plan.root.columns;
  const auto& [complete, actual, is_guess] = account.rows;
  std::string text = query.words.row(complete ? *complete : *actual, columns);
  if (account.winner) return text + " gave way to " + query.words.row(*account.winner, columns);
  if (!complete || !actual) {
    text += complete ? " is missing" : " is extra";
  } else {
    const std::vector<std::string> right = query.words.cells(*complete, columns);
    const std::vector<std::string> real = query.words.cells(*actual, columns);
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < columns.size(); ++i)
      if (right[i] != real[i])
        parts.push_back(fmt::format("{} {}", excerpt(columns[i].name, 30), excerpt(real[i], 30)));
    text += fmt::format(" was written with {}", fmt::join(parts, ", "));
  }
  if (account.late == 0) return text;
  return fmt::format("{}\n    it missed {}{}", text, query.row_name(account.first_late),
                     account.late > 1 ? fmt::format(" and {} more", grouped(account.late - 1)) : "");
}

}  // namespace

Status account_for_actual(const Explained& query, const std::string& file) {
  Bag actual = read_actual(query.plan, file);
  const std::size_t written = actual.size();
  const Accounts accounts = account_for(query.plan, query.replay.arrival(query.plan), std::move(actual));
  const std::vector<Account>& all = accounts.differences;
  print(fmt::format("The complete result has {}, and {} has {}. {}.\n", amount(accounts.complete, "row"),
                    file, grouped(written),
                    all.empty() ? "They are the same" : "They differ in " + grouped(all.size())));
  for (auto first = all.begin(); first != all.end();) {
    const auto last = std::ranges::upper_bound(all, first->cause, {}, &Account::cause);
    const auto count = static_cast<std::size_t>(last - first);
    print(fmt::format("\n{}, {}\n", amount(count, "row"), cause_heading(accounts, first->cause)));
    for (std::size_t i = 0; i < std::min(count, query.examples); ++i)
      print("  " + account_text(query, first[i]) + '\n');
    if (count > query.examples) print(fmt::format("  ... and {} more\n", grouped(count - query.examples)));
    first = last;
  }
  return !all.empty() && all.back().cause == Account::Unexplained ? Status::Different : Status::Fine;
}

}  // namespace tidemark
