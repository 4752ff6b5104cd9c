#include "sim/analysis/accounts.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace tidemark {
namespace {

/// Replays as the job would have run, and notes what each window missed.
class Bookkeeper : public ReplayWatch {
 public:
  explicit Bookkeeper(const Plan& plan) : ReplayWatch(plan), table(plan) {}

  void changed(Op op, const Row& row) override {
    table.changed(op, row);
    if (record().step.kind == Step::End) flushed.push_back(row);
  }
  void late(const LateRow& row) override {
    for (const Span window : row.missed) {
      Missed& missed = by_window[window][group_of_input(row.node, row.row, {row.watermark})];
      if (missed.rows++ == 0) missed.first = place();
    }
  }

  struct Missed {
    std::size_t rows = 0;
    RowPlace first;
  };
  TableKeeper table;
  Bag flushed;                                        ///< What only the end of input released.
  std::map<Span, std::map<Row, Missed>> by_window;    ///< And by group.
  std::map<std::pair<std::size_t, int>, Span> reach;  ///< The first and last time of each partition.

 private:
  void before_step(const Record& record) override {
    const std::optional<Millis> time = event_time_of(plan_, record.step);
    if (!time) return;
    const bool zoned = plan_.tables[record.step.table].event_time->type.kind == Type::TimestampLtz;
    const Millis wall = zoned ? plan_.settings.zone.wall_clock(*time) : *time;
    Span& span = reach.try_emplace({record.step.table, record.partition}, Span{wall, wall}).first->second;
    span.end = std::max(span.end, wall);
  }
};

/// A column of a node's output that repeats one of the nearest windowed operator beneath it.
std::optional<std::pair<const Node*, std::size_t>> windowed_source(const Node& node, std::size_t column) {
  if (node.as<WindowAggregate>() != nullptr || node.as<WindowTable>() != nullptr)
    return std::pair(&node, column);
  if (const auto* project = node.as<Project>()) {
    const Expr* value = &project->values[column];
    while (value->is_call("CAST")) value = &value->arguments.front();
    return value->kind == Expr::Column ? windowed_source(node.inputs.front(), value->column) : std::nullopt;
  }
  const bool repeats = !node.inputs.empty() && node.as<Aggregate>() == nullptr &&
                       node.as<Expand>() == nullptr && column < node.inputs.front().columns.size();
  return repeats ? windowed_source(node.inputs.front(), column) : std::nullopt;
}

/// Finds a result's window and group, as far as its columns give them.
class ResultReader {
 public:
  explicit ResultReader(const Node& root) {
    for (std::size_t i = 0; i < root.columns.size(); ++i) {
      const auto source = windowed_source(root, i);
      if (!source) continue;
      const auto [node, column] = *source;
      const auto* aggregate = node->as<WindowAggregate>();
      window_ = aggregate != nullptr ? aggregate->window : node->as<WindowTable>()->window;
      if (aggregate != nullptr && column < aggregate->keys.size()) keys_.emplace_back(i, column);
      if (column + 3 >= node->columns.size() && column + 1 < node->columns.size() &&
          root.columns[i].type.is_timestamp())
        (column + 3 == node->columns.size() ? start_ : end_) = i;
    }
  }

  std::optional<Span> window(const Row& row) const {
    const auto time = [&](std::optional<std::size_t> column) {
      return column && !row[*column].is_null() ? std::optional(row[*column].millis()) : std::nullopt;
    };
    const std::optional<Millis> start = time(start_);
    const std::optional<Millis> end = time(end_);
    if (!start && !end) return {};
    if (start && end) return Span{*start, *end};
    if (end && window_.kind == Window::Cumulate)
      return Span{first_window(window_, *end - 1, *end - 1)->start, *end};
    return start ? Span{*start, *start + window_.size} : Span{*end - window_.size, *end};
  }
  /// A row that came just before or after it could have joined a session.
  Millis gap() const { return window_.kind == Window::Session ? window_.size : 0; }
  bool is_in_group(const Row& row, const Row& group) const {
    return std::ranges::all_of(keys_, [&](const auto& key) {
      return key.second >= group.size() || row[key.first] == group[key.second];
    });
  }

 private:
  Window window_;
  std::optional<std::size_t> start_;
  std::optional<std::size_t> end_;
  std::vector<std::pair<std::size_t, std::size_t>> keys_;  ///< A result's column, and its place in a group.
};

/// A row that is absent is like one whose numbers are all zero.
bool lies_between(const RowPair& real, const RowPair& replayed, const std::vector<std::string>& measures) {
  if (!real.expected || !real.found) return false;
  for (std::size_t i = 0; i < measures.size(); ++i) {
    const Value& complete = (*real.expected)[i];
    const Value& actual = (*real.found)[i];
    if (measures[i].empty() || actual == complete) continue;
    const Value lossy = replayed.found ? (*replayed.found)[i] : Value();
    if (actual != lossy && (actual < std::min(complete, lossy) || actual > std::max(complete, lossy)))
      return false;
  }
  return true;
}

/// Rows that the dump lacks can add a result or raise a count, but never lower one.
bool may_have_more_rows(const RowPair& pair, const std::vector<std::string>& measures) {
  if (!pair.found || !pair.expected) return pair.found.has_value();
  for (std::size_t i = 0; i < measures.size(); ++i)
    if (measures[i] == "COUNT" && (*pair.found)[i] < (*pair.expected)[i]) return false;
  return true;
}

/// CSV may not tell NULL from the empty string, and may put an apostrophe before a formula. Text that the
/// complete table has only in the other spelling is taken for that.
void respell_text(Bag& actual, const Bag& complete, const std::vector<Column>& columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].type.is_text()) continue;
    std::set<Value> known;
    for (const Row& row : complete) known.insert(row[i]);
    for (Row& row : actual) {
      if (row[i].is_null() || known.contains(row[i])) continue;
      const std::string_view text = row[i].text();
      const Value other = text.empty() ? Value() : Value::text(text.substr(text.starts_with('\'') ? 1 : 0));
      if (known.contains(other)) row[i] = other;
    }
  }
}

/// Takes out of `table` the rows that lost their sink's key to another, and accounts for them.
void account_for_overwritten(const Columns& key, Bag& table, const Bag& actual,
                             std::vector<Account>& accounts) {
  std::map<Row, Bag> by_key;
  for (Row& row : std::exchange(table, {})) by_key[pick(row, key)].push_back(std::move(row));
  std::map<Row, const Row*> written;
  for (const Row& row : actual) written[pick(row, key)] = &row;
  for (auto& [values, rows] : by_key) {
    const Row* winner = written.contains(values) ? written[values] : nullptr;
    auto kept = std::ranges::find_if(
        rows, [&](const Row& row) { return winner != nullptr && nearly_equal(row, *winner); });
    if (kept == rows.end()) --kept;
    for (auto row = rows.begin(); row != rows.end(); ++row) {
      if (row == kept || winner == nullptr)
        table.push_back(*row);
      else if (!nearly_equal(*row, *winner))
        accounts.push_back({Account::Overwritten, {*row, {}}, *winner});
    }
  }
}

}  // namespace

Accounts account_for(const Plan& plan, const ArrivalChain& arrival, Bag actual) {
  Plan query = plan;
  if (!plan.key().empty()) query.root = plan.root.inputs.front();
  Bookkeeper books(query);
  books.watch(*arrival.open());
  if (books.failure()) throw QueryFailure(*books.failure());
  Bag complete = complete_table(query, *arrival.open());
  respell_text(actual, complete, query.root.columns);

  Accounts accounts{complete.size(), {}, {no_watermark, end_of_time}};
  for (const auto& [partition, span] : books.reach)
    accounts.covered = {std::max(accounts.covered.start, span.start),
                        std::min(accounts.covered.end, span.end)};
  const std::vector<std::string> measures = measures_of(query.root);
  const auto identity = [&](const RowPair& pair) {
    return row_identity(pair.expected ? *pair.expected : *pair.found, measures);
  };
  std::multimap<Row, RowPair> lossy;
  for (RowPair& pair : differing_rows(complete, books.table.take(), measures))
    lossy.emplace(identity(pair), std::move(pair));
  std::set<Row> flushed;
  for (const Row& row : books.flushed) flushed.insert(row_identity(row, measures));
  if (!plan.key().empty()) account_for_overwritten(plan.key(), complete, actual, accounts.differences);

  const ResultReader reader(query.root);
  for (RowPair& pair : differing_rows(std::move(complete), std::move(actual), measures)) {
    const Row row = identity(pair);
    const std::optional<Span> window = reader.window(row);
    const auto [first, last] = lossy.equal_range(row);
    const auto is_same = [&](const auto& each) {
      return pair.found && each.second.found ? nearly_equal(*pair.found, *each.second.found)
                                             : !pair.found && !each.second.found;
    };
    const bool outside = window && may_have_more_rows(pair, measures);
    Account account;
    if (std::any_of(first, last, is_same))
      account.cause = Account::LateRows;
    else if (first != last && lies_between(pair, first->second, measures))
      account.cause = Account::SomeLateRows;
    else if (outside && window->start - reader.gap() < accounts.covered.start)
      account.cause = Account::StartsWithin;
    else if (outside && window->end > accounts.covered.end)
      account.cause = Account::EndsWithin;
    else if (!pair.found && (flushed.contains(row) || (window && window->end > accounts.covered.end)))
      account.cause = Account::StillOpen;
    if (account.cause <= Account::SomeLateRows && window)
      for (auto each =
               books.by_window.lower_bound({window->start, reader.gap() > 0 ? window->start : window->end});
           each != books.by_window.end() &&
           (reader.gap() > 0 ? each->first.start < window->end : each->first == *window);
           ++each)
        for (const auto& [group, missed] : each->second) {
          if (!reader.is_in_group(row, group)) continue;
          if (account.late == 0 || missed.first.number < account.first_late.number)
            account.first_late = missed.first;
          account.late += missed.rows;
        }
    account.rows = std::move(pair);
    accounts.differences.push_back(std::move(account));
  }
  std::ranges::stable_sort(accounts.differences, {}, &Account::cause);
  return accounts;
}

}  // namespace tidemark
