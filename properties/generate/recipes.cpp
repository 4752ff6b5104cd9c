// The blocks with one input, and the table of all. To generate a new operator, add its function and a line in
// the table.
#include "properties/generate/recipes.hpp"

#include <algorithm>

namespace tidemark {
namespace {

// Rows one by one.

Block filtering(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Select, input);
  do block.where.push_back(random_condition(b.dice, input.columns));
  while (block.where.size() < 2 && b.dice.percent(12));
  b.select(block, input.columns);
  return block;
}

Block projecting(QueryBuilder& b, Operand input) {
  // Elsewhere a planner may move or drop the expression, and with it the failure.
  const bool may_fail =
      b.is_last && input.block.kind == Block::Table && !input.updating && b.dice.percent(25);
  Block block = block_on(Block::Select, input);
  Terms computed;
  for (auto count = b.dice.between(1, 3); count > 0; --count)
    computed.push_back(random_computation(b.dice, input.columns));
  if (may_fail) computed.back() = risky_computation(b.dice, input.columns);
  b.select(block, input.columns, computed);
  return block;
}

Block unnesting(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Unnested, input, b.dice.percent(75) ? "CROSS JOIN" : "LEFT JOIN");
  block.keys = in_domain(input.columns, Domain::Array);
  block.keys.push_back(form(Domain::Array, "ARRAY[?, ?]",
                            {random_term(b.dice, input.columns, Domain::Integer, 0),
                             random_term(b.dice, input.columns, Domain::Integer, 1)}));
  block.keys.resize(1);
  b.select(block, input.columns, {{Term::Made, Domain::Integer, "e"}});
  return block;
}

Block upserting(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Select, input);
  b.select(block, input.columns);
  b.insert_into_keyed_sink(block);
  return block;
}

// Aggregates.

Terms window_terms(const QueryBuilder& b) {
  return {{Term::Made, Domain::WallTime, "window_start"},
          {Term::Made, Domain::WallTime, "window_end"},
          {Term::Made, b.by_clock ? Domain::Clock : Domain::Time, "window_time"}};
}

/// Completes a block that has its keys. It may select `windows` too.
void add_aggregates(QueryBuilder& b, Block& block, const Terms& scope, const Terms& windows,
                    Grouping grouping) {
  Terms calls;
  if (!windows.empty() && !b.sometimes(b.is_last ? 40 : 70)) calls.push_back(count_of_rows());
  for (int count = b.plain ? b.dice.pick({1, 3, 6}) : b.dice.pick({1, 1, 2, 2, 3, 4}); count > 0; --count)
    if (Term call = b.plain ? plain_aggregate(b.dice, scope) : random_aggregate(b.dice, scope, grouping);
        std::ranges::count(calls, call) == 0)
      calls.push_back(std::move(call));
  if (b.sometimes(10)) block.where.push_back(random_condition(b.dice, scope));
  if (b.sometimes(12)) block.having.push_back(random_condition(b.dice, calls));
  b.select(block, windows + block.keys, calls);
}

void add_grouping_sets(QueryBuilder& b, Block& block, const Terms& scope) {
  block.variant = b.dice.pick({"ROLLUP", "CUBE", "GROUPING SETS"});
  block.keys = b.keys(scope, 1, 2);
}

Block grouping(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Group, input);
  block.keys = b.keys(input.columns, 0, 2);
  if (!block.keys.empty() && b.sometimes(10))
    block.keys.back() = random_computation(b.dice, {block.keys.back()});
  add_aggregates(b, block, input.columns, {}, Grouping::Whole);
  return block;
}

Block grouping_by_sets(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Group, input);
  add_grouping_sets(b, block, input.columns);
  add_aggregates(b, block, input.columns, {}, Grouping::Whole);
  return block;
}

Block distinct_rows(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Distinct, input);
  b.select(block, {}, b.keys(input.columns, 1, 2));
  return block;
}

// Windows.

Block windowed(QueryBuilder& b, Block::Kind kind, Operand& input, const Window& window) {
  Block block = block_on(kind, input);
  block.time = {b.time_of(input)};
  block.window = window;
  if (kind != Block::Windows || window.kind == Window::Session) block.keys = b.keys(input.columns, 0, 2);
  return block;
}

Grouping grouping_in(const Window& window) {
  return window.kind == Window::Tumble ? Grouping::Whole : Grouping::Merging;
}

template <Window::Kind kind>
Block window_aggregate(QueryBuilder& b, Operand input) {
  return aggregate_in(b, std::move(input), b.window(kind));
}

Block offset_window_aggregate(QueryBuilder& b, Operand input) {
  Window window = b.window(b.dice.pick({Window::Tumble, Window::Tumble, Window::Hop, Window::Cumulate}));
  window.offset = b.offset_for(window);
  return aggregate_in(b, std::move(input), window);
}

/// Outside window aggregates, HOP takes a size that is no multiple of its slide.
Window any_window(QueryBuilder& b, std::initializer_list<Window::Kind> kinds, std::size_t uneven) {
  Window window = b.window(b.dice.pick(kinds));
  if (window.kind == Window::Hop && b.dice.percent(uneven))
    window.size += b.grain * b.dice.pick({1, window.size > b.grain ? -1 : 1});
  return window;
}

Block bare_windows(QueryBuilder& b, Operand input) {
  const auto kinds = {Window::Tumble, Window::Tumble, Window::Hop, Window::Cumulate, Window::Session};
  return rows_in(b, std::move(input), any_window(b, kinds, (b.wanted & Windowed) != 0 ? 0 : 30));
}

Block old_window_aggregate(QueryBuilder& b, Operand input) {
  Window window = any_window(b, {Window::Tumble, Window::Hop, Window::Session}, 40);
  window.offset = 0;
  Block block = windowed(b, Block::OldWindowGroup, input, window);
  add_aggregates(b, block, input.columns, window_terms(b), grouping_in(window));
  return block;
}

Block grouping_by_window(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Group, input);
  block.keys = b.keys(input.columns, 0, 1);
  Terms windows = bounds_of(input);
  if (const auto time = input.window_column(Column::WindowTime); time && (b.wanted & Timed) != 0)
    windows.push_back(*time);
  add_aggregates(b, block, input.columns, windows, Grouping::Merging);
  // With only one bound it is a continuous aggregate.
  block.keys = windows + block.keys;
  return block;
}

// Rankings.

Terms random_order(QueryBuilder& b, const Operand& input, const Terms& partition) {
  Terms order;
  Terms left = input.columns;
  std::erase_if(
      left, [&](const Term& term) { return !is_ordinary(term) || std::ranges::count(partition, term) > 0; });
  for (int count = b.dice.pick({1, 1, 2, 3}); count > 0 && !left.empty(); --count) {
    // Aggregates and other values come after keys, and are what people rank by.
    const std::size_t place = b.dice.percent(60) ? left.size() - 1 : b.dice.below(left.size());
    const char* text = b.dice.percent(88) ? b.dice.pick({"?", "? DESC"})
                                          : b.dice.pick({"? NULLS LAST", "? DESC NULLS FIRST"});
    order.push_back(form(left[place].domain, text, {left[place]}));
    left.erase(left.begin() + static_cast<std::ptrdiff_t>(place));
  }
  if (order.empty()) throw Unfit();
  return order;
}

void choose_places(Dice& dice, Block& block) {
  block.last = dice.pick({1, 1, 2, 2, 3});
  block.first = dice.percent(20) ? dice.between(1, block.last) : 1;
}

Block ranked(QueryBuilder& b, Operand& input, const Terms& window, const std::optional<Term>& time,
             const char* direction = "?") {
  Block block = block_on(Block::Ranked, input);
  block.keys = window + b.keys(input.columns, time && window.empty() && b.dice.percent(80) ? 1 : 0, 2);
  block.order = time ? Terms{form(time->domain, direction, {*time})} : random_order(b, input, block.keys);
  if (!time) choose_places(b.dice, block);
  Terms number;
  if (b.dice.percent(time ? 10 : 50)) number.push_back({Term::Made, Domain::Integer, "rn"});
  b.select(block, input.columns, number);
  return block;
}

Block top_n(QueryBuilder& b, Operand input) { return ranked(b, input, {}, {}); }
Block window_top_n(QueryBuilder& b, Operand input) { return ranked(b, input, bounds_of(input), {}); }
Block keep_first(QueryBuilder& b, Operand input) { return ranked(b, input, {}, b.time_of(input)); }

Block keep_by_arrival(QueryBuilder& b, Operand input) {
  return ranked(b, input, {}, input.attribute(Column::ProcessingTime), b.dice.pick({"?", "? DESC"}));
}

Block window_deduplication(QueryBuilder& b, Operand input) {
  const Terms times = in_domain(input.columns, Domain::Time);
  if (times.empty()) throw Unfit();
  return ranked(b, input, bounds_of(input), times.front(), b.dice.pick({"?", "? DESC"}));
}

Block limiting(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Limit, input);
  if (b.dice.percent(80)) block.order = random_order(b, input, {});
  choose_places(b.dice, block);
  b.select(block, input.columns);
  return block;
}

Block sorting(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Sorted, input);
  block.order = {b.time_of(input)};
  if (b.dice.percent(40)) block.order = block.order + random_order(b, input, {});
  b.select(block, input.columns);
  return block;
}

Block framing(QueryBuilder& b, Operand input) {
  Block block = block_on(Block::Frames, input, b.dice.pick({"ROWS", "RANGE"}));
  block.keys = b.keys(input.columns, 0, 2);
  block.order = {b.time_of(input)};
  block.last = b.dice.percent(40) ? -1 : b.dice.between(1, 3) * (block.variant == "ROWS" ? 1 : b.grain);
  Terms calls;
  for (auto count = b.dice.between(1, 2); count > 0; --count)
    calls.push_back(b.plain ? plain_aggregate(b.dice, input.columns)
                            : random_aggregate(b.dice, input.columns, Grouping::Frame));
  if (std::ranges::any_of(calls, [](const Term& call) { return call.text.starts_with("LAG"); })) {
    block.variant = "RANGE";  // LAG takes no frame.
    block.last = -1;
  }
  b.select(block, input.columns, calls);
  return block;
}

}  // namespace

Terms operator+(Terms left, const Terms& right) {
  left.append_range(right);
  return left;
}

Block block_on(Block::Kind kind, Operand& input, std::string variant) {
  Block block{kind, std::move(variant)};
  block.inputs.push_back(std::move(input.block));
  return block;
}

Terms bounds_of(const Operand& input) {
  return {*input.window_column(Column::WindowStart), *input.window_column(Column::WindowEnd)};
}

Block aggregate_in(QueryBuilder& b, Operand input, const Window& window) {
  Block block = windowed(b, Block::WindowGroup, input, window);
  if (window.kind != Window::Session && b.sometimes(6)) add_grouping_sets(b, block, input.columns);
  add_aggregates(b, block, input.columns, window_terms(b), grouping_in(window));
  return block;
}

Block rows_in(QueryBuilder& b, Operand input, const Window& window) {
  Block block = windowed(b, Block::Windows, input, window);
  // The bounds of an earlier window would be mistaken for these.
  std::erase_if(input.columns, [](const Term& term) { return term.domain == Domain::WallTime; });
  b.select(block, input.columns + window_terms(b));
  return block;
}

Block keep_last(QueryBuilder& b, Operand input) { return ranked(b, input, {}, b.time_of(input), "? DESC"); }

const std::vector<Recipe>& recipes() {
  constexpr unsigned all = AppendOnly | Timed | Clocked | Windowed;
  constexpr unsigned in_time = AppendOnly | Timed;
  constexpr unsigned in_windows = AppendOnly | Windowed;
  // The name, the weight, and what it needs, keeps and makes.
  static const std::vector<Recipe> table = {
      {"tumble", 4, Timed, 0, in_time | Windowed, window_aggregate<Window::Tumble>},
      {"hop", 4, Timed, 0, in_time | Windowed, window_aggregate<Window::Hop>},
      {"cumulate", 4, Timed, 0, in_time | Windowed, window_aggregate<Window::Cumulate>},
      {"session", 4, Timed, 0, in_time | Windowed, window_aggregate<Window::Session>},
      {"offset window", 3, Timed, 0, in_time | Windowed, offset_window_aggregate},
      {"group by", 13, 0, 0, 0, grouping},
      {"top-n", 8, 0, 0, 0, top_n},
      {"filter", 5, 0, all, 0, filtering},
      {"outer join", 5, 0, 0, 0, outer_join},
      {"interval join", 4, in_time, 0, in_time, interval_join},
      {"keep last", 3, in_time, Timed, 0, keep_last},
      {"bare windows", 7, in_time, 0, in_time | Windowed, bare_windows},
      {"over", 4, in_time, in_time | Clocked, 0, framing},
      {"temporal join", 3, in_time, 0, in_time, temporal_join},
      {"window top-n", 3, in_windows, in_time | Windowed, 0, window_top_n},
      {"inner join", 3, 0, AppendOnly, 0, inner_join},
      {"projection", 3, 0, all, 0, projecting},
      {"semi join", 3, 0, AppendOnly, 0, semi_join},
      {"keep first", 2, in_time, in_time, 0, keep_first},
      {"window join", 3, in_windows, in_time | Windowed, 0, window_join},
      {"old window", 3, Timed, 0, in_time, old_window_aggregate},
      {"limit", 3, 0, 0, 0, limiting},
      {"union all", 3, 0, in_time | Clocked, 0, union_all},
      {"set operation", 2, 0, 0, 0, set_operation},
      {"upsert sink", 3, 0, 0, 0, upserting, true},
      {"window deduplication", 2, in_windows | Timed, in_time | Windowed, 0, window_deduplication},
      {"group by window", 2, in_windows, in_time | Windowed, 0, grouping_by_window},
      {"distinct", 1, 0, 0, 0, distinct_rows},
      {"grouping sets", 1, 0, 0, 0, grouping_by_sets},
      {"scalar subquery", 2, 0, 0, 0, scalar_subquery},
      {"keep by arrival", 2, AppendOnly | Clocked, 0, 0, keep_by_arrival},
      {"sort", 1, in_time, 0, 0, sorting, true},
      {"unnest", 1, 0, in_time, 0, unnesting},
      {"lookup join", 1, AppendOnly | Clocked, in_time | Clocked, 0, lookup_join},
  };
  return table;
}

}  // namespace tidemark
