#include "properties/generate/builder.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "sql/compile.hpp"

namespace tidemark {
namespace {

const std::vector<DeclaredColumn> extra_columns = {
    {"big", "BIGINT", Domain::Integer},
    {"small", "SMALLINT", Domain::Integer},
    {"price", "DECIMAL(10, 2)", Domain::Decimal},
    {"price", "DECIMAL(20, 4)", Domain::Decimal},
    {"d", "DOUBLE", Domain::Double},
    {"d", "DOUBLE", Domain::Double},
    {"flag", "BOOLEAN", Domain::Boolean},
    {"tag", "STRING", Domain::Text},
    {"due", "DATE", Domain::Date},
    {"xs", "ARRAY<INT>", Domain::Array},
};

std::string stem_of(const Term& term) {
  if (term.kind == Term::Input) return term.text.substr(0, term.text.find_first_of("0123456789"));
  if (term.kind == Term::Either || term.text.starts_with("? FILTER")) return stem_of(term.parts[0]);
  if (term.kind == Term::Made)
    return term.text.starts_with("window_") ? "w" + term.text.substr(7, 1) : term.text;
  return term.kind == Term::Aggregate ? "a" : "x";
}

template <class Property>
std::optional<Term> column_with(const Operand& operand, Property Column::* member, Property value) {
  const auto found = std::ranges::find(operand.bound, value, member);
  return found == operand.bound.end() ? std::nullopt
                                      : std::optional(operand.columns[found - operand.bound.begin()]);
}

}  // namespace

std::optional<Term> Operand::attribute(Column::Time time) const {
  return column_with(*this, &Column::time, time);
}

std::optional<Term> Operand::window_column(Column::Bound which) const {
  return column_with(*this, &Column::bound, which);
}

unsigned Operand::offers() const {
  unsigned bits = 0;
  if (!updating) bits |= AppendOnly;
  if (attribute(Column::EventTime)) bits |= Timed;
  if (attribute(Column::ProcessingTime)) bits |= Clocked;
  if (window_column(Column::WindowStart) && window_column(Column::WindowEnd)) bits |= Windowed;
  return bits;
}

Operand Operand::on_right() && {
  for (Term& column : columns) column.side = 1;
  return std::move(*this);
}

std::optional<unsigned> needs_of(std::span<const Recipe* const> stack, unsigned wanted) {
  for (const Recipe* recipe : stack) {
    wanted &= ~recipe->makes;
    if ((wanted & ~recipe->keeps) != 0 || (recipe->only_last && recipe != stack.front())) return {};
    wanted |= recipe->needs;
  }
  return wanted;
}

QueryBuilder::QueryBuilder(Dice& source, bool is_plain, std::optional<Millis> lag)
    : dice(source),
      plain(is_plain),
      by_clock(sometimes(3)),
      lag_(lag),
      zoned_(sometimes(15)),
      expiring_(sometimes(2)) {
  if (dice.percent(25)) grain = dice.pick<Millis>({2, one_minute, one_minute, one_hour, 12 * one_hour});
  if (zoned_ && dice.percent(60)) grain = dice.pick<Millis>({30 * one_minute, one_hour, 12 * one_hour});
  if (zoned_ && dice.percent(85))
    query_.settings["table.local-time-zone"] =
        dice.pick({"Asia/Shanghai", "Asia/Kolkata", "GMT-05:00", "Europe/Berlin", "America/New_York"});
}

Query QueryBuilder::build(const Stack& stack) {
  query_.root = stack_up(stack, 0).block;
  if (expiring_) query_.settings["table.exec.state.ttl"] = duration_text(grain * dice.between(1, 4));
  return std::move(query_);
}

unsigned QueryBuilder::with_clock(unsigned needs) const {
  return by_clock && (needs & Timed) != 0 ? (needs & ~Timed) | Clocked | AppendOnly : needs;
}

Operand QueryBuilder::stack_up(std::span<const Recipe* const> stack, unsigned needs) {
  if (stack.empty() && (needs & Windowed) == 0) return table(needs);
  if (stack.empty()) {
    const Recipe* windows = dice.weighted(recipes(), [](const Recipe& recipe) {
      return (recipe.makes & ~recipe.needs & Windowed) == 0 ? 0 : recipe.weight;
    });
    return stack_up({&windows, 1}, needs);
  }
  const Recipe& recipe = *stack.front();
  const bool last = std::exchange(is_last, false);
  Operand input = stack_up(stack.subspan(1), (needs & ~recipe.makes) | recipe.needs);
  if (!last) return block_over(std::move(input), recipe.build, needs);
  is_last = true;
  return {recipe.build(*this, std::move(input))};
}

Operand QueryBuilder::block_over(Operand input, const Build& build, unsigned needs) {
  needs = with_clock(needs);
  const unsigned outer_wanted = std::exchange(wanted, needs);
  const bool last = std::exchange(is_last, false);
  Operand result = bind(build(*this, std::move(input)));
  wanted = outer_wanted;
  is_last = last;
  if ((needs & ~result.offers()) != 0) throw Unfit();
  return result;
}

Operand QueryBuilder::bind(Block block) const {
  Query part{query_.settings, query_.tables, std::move(block)};
  Plan plan = compile(to_sql(part));
  Terms columns = outputs_of(part.root);
  // As a result's column, processing time is a plain value, but the next block finds it as it was.
  for (std::size_t i = 0; i < columns.size(); ++i)
    if (columns[i].domain == Domain::Clock) plan.root.columns[i].time = Column::ProcessingTime;
  return {std::move(part.root), std::move(columns), std::move(plan.root.columns), plan.root.updating};
}

Operand QueryBuilder::scan(const DeclaredTable& table) {
  Operand operand{scan_of(table), outputs_of(scan_of(table)), {}, table.mode != Table::Append};
  for (const DeclaredColumn& column : table.columns)
    operand.bound.push_back({.time = column.name == table.time ? Column::EventTime
                                     : column.type.empty()     ? Column::ProcessingTime
                                                               : Column::Plain});
  return operand;
}

Operand QueryBuilder::table(unsigned needs, std::optional<Table::Mode> mode) {
  needs = with_clock(needs);
  const bool appends =
      (needs & AppendOnly) != 0 || expiring_ || ((needs & Timed) != 0 ? !sometimes(35) : dice.percent(42));
  DeclaredTable table{
      .name = query_.tables.empty() ? "t" : "t" + std::to_string(query_.tables.size() + 1),
      .columns = {{"k", "STRING", Domain::Text},
                  {"g", "INT", Domain::Integer},
                  {"v", "INT", Domain::Integer}},
      .mode = mode.value_or(appends ? Table::Append
                                    : dice.pick({Table::Retract, Table::Retract, Table::Upsert}))};
  if (sometimes(35)) table.columns.push_back(dice.pick(extra_columns));
  if (table.mode == Table::Upsert || (table.mode == Table::Retract && (mode || dice.percent(25))))
    table.key = dice.pick<std::vector<std::string>>({{"k"}, {"k"}, {"g"}, {"k", "g"}});
  if ((needs & Timed) != 0) {
    table.time = "ts";
    table.columns.push_back({"ts", zoned_ ? "TIMESTAMP_LTZ(3)" : "TIMESTAMP(3)", Domain::Time});
    if (dice.percent(70)) table.lag = grain * (plain ? dice.pick({0, 0, 1}) : dice.pick({0, 0, 1, 1, 2, 5}));
    if (lag_) table.lag = lag_;
  }
  if ((needs & Clocked) != 0) table.columns.push_back({"pt", "", Domain::Clock});
  query_.tables.push_back(table);
  return scan(table);
}

Operand QueryBuilder::second_input(unsigned needs) {
  if (Operand again = scan(query_.tables.front());
      (with_clock(needs) & ~again.offers()) == 0 && dice.percent(15))
    return again;
  // Only the first block of a query branches further, which bounds its size.
  const Recipe* recipe =
      query_.tables.size() > 1 || !sometimes(25)
          ? nullptr
          : dice.weighted(recipes(), [&](const Recipe& each) {
              const Recipe* one = &each;
              return !each.only_last && (each.needs & Windowed) == 0 && needs_of({&one, 1}, needs)
                         ? each.weight
                         : 0;
            });
  const bool last = std::exchange(is_last, false);
  Operand input = stack_up({&recipe, recipe == nullptr ? 0U : 1U}, needs);
  is_last = last;
  return input;
}

Term QueryBuilder::time_of(const Operand& input) {
  const std::optional<Term> time = input.attribute(by_clock ? Column::ProcessingTime : Column::EventTime);
  if (!time) throw Unfit();
  // A row's own time is still an attribute beside window_time, but is behind the watermark once it has
  // waited.
  const std::optional<Term> of_window = input.window_column(Column::WindowTime);
  return of_window && !sometimes(20) ? *of_window : *time;
}

Window QueryBuilder::window(Window::Kind kind) {
  const bool slides = kind == Window::Hop || kind == Window::Cumulate;
  const Millis slide = grain * (slides ? dice.pick({1, 2, 2, 5}) : dice.pick({1, 2, 2, 3, 4, 10}));
  Window window{kind, slides ? slide * dice.pick({1, 2, 2, 2, 3, 3}) : slide, slide};
  if (kind != Window::Session && sometimes(12)) window.offset = offset_for(window);
  return window;
}

Millis QueryBuilder::offset_for(const Window& window) {
  const Millis step = window.slide > grain ? grain : grain / 2;
  // A whole number of slides would move nothing.
  const Millis slides = window.slide * dice.between(0, window.size / window.slide - 1);
  const Millis length = slides + step * dice.between(1, window.slide / step - 1);
  return dice.percent(70) ? length : -length;
}

Terms QueryBuilder::keys(const Terms& scope, std::size_t fewest, std::size_t most) {
  Terms keys;
  std::size_t count = dice.percent(25) ? fewest : dice.percent(75) ? 1 : most;
  for (count = std::clamp(count, fewest, most); keys.size() < count;) {
    const Term* key = dice.weighted(scope, [&](const Term& term) {
      if (!is_ordinary(term) || std::ranges::count(keys, term) > 0) return 0;
      return std::ranges::count(repeating_, stem_of(term)) > 0 ? 4 : stem_of(term) == "v" ? 1 : 2;
    });
    if (key == nullptr) break;
    keys.push_back(*key);
  }
  if (keys.size() < fewest) throw Unfit();
  return keys;
}

std::string QueryBuilder::name_for(const Term& term, const Block& block) {
  const Term& source = term.kind == Term::Either ? term.parts[0] : term;
  if (source.kind == Term::Input && std::ranges::count(block.items, source.text, &Item::name) == 0)
    return source.text;
  const std::string stem = stem_of(term);
  const std::size_t number = ++names_[stem] + (source.kind == Term::Input ? 1 : 0);
  return number == 1 && stem.starts_with('w') ? stem : stem + std::to_string(number);
}

void QueryBuilder::select(Block& block, const Terms& optional, const Terms& kept) {
  const std::size_t share = sometimes(45) ? 60 : 100;
  const auto is_wanted = [&](const Term& term) {
    if (term.domain == Domain::Clock) return (wanted & Clocked) != 0;
    if (term.domain == Domain::Time && (wanted & Timed) != 0) return true;
    if (term.domain == Domain::WallTime && ((wanted & Windowed) != 0 || (is_last && term.kind == Term::Made)))
      return true;
    return dice.percent(term.text == "window_time" && !plain ? share / 2 : share);
  };
  Terms chosen;
  std::ranges::copy_if(optional, std::back_inserter(chosen), is_wanted);
  chosen.append_range(kept);
  if (const auto first = std::ranges::find_if(optional, is_ordinary);
      first != optional.end() && std::ranges::none_of(chosen, is_ordinary))
    chosen.push_back(*first);
  if (chosen.empty()) throw Unfit();
  for (Term& term : chosen) {
    std::string name = name_for(term, block);
    block.items.push_back({std::move(name), std::move(term)});
  }
}

void QueryBuilder::insert_into_keyed_sink(const Block& block) {
  for (const Term& key : keys(outputs_of(block), 1, 2)) query_.sink_key.push_back(key.text);
}

}  // namespace tidemark
