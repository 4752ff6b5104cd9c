// Walking a query, and writing it as SQL: the last block is the SELECT, and the others are its CTEs.
#include "properties/generate/query.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/text.hpp"
#include "properties/engine.hpp"
#include "sql/compile.hpp"

namespace tidemark {
namespace {

using Texts = std::vector<std::string>;

std::string interval_sql(Millis length) {
  constexpr std::array<std::pair<Millis, const char*>, 4> units = {
      {{one_day, "DAY"}, {one_hour, "HOUR"}, {one_minute, "MINUTE"}, {one_second, "SECOND"}}};
  const auto digits = [](Millis count) { return std::abs(count) < 100 ? "" : "(3)"; };
  for (const auto& [unit, name] : units)
    if (length % unit == 0 && (length != 0 || unit == one_second))
      return fmt::format("INTERVAL '{}' {}{}", length / unit, name, digits(length / unit));
  return fmt::format("INTERVAL '{}{}.{:03}' SECOND{}", length < 0 ? "-" : "", std::abs(length) / one_second,
                     std::abs(length) % one_second, digits(length / one_second));
}

std::string shifted_sql(const std::string& time, Millis shift) {
  return shift == 0 ? time
                    : fmt::format("{} {} {}", time, shift < 0 ? '-' : '+', interval_sql(std::abs(shift)));
}

/// Nothing if there are no parts.
std::string clause(std::string_view opening, const Texts& parts, std::string_view separator = ", ") {
  return parts.empty() ? "" : fmt::format("{}{}", opening, fmt::join(parts, separator));
}

std::string parenthesized(const Texts& parts) { return fmt::format("({})", fmt::join(parts, ", ")); }

std::string words(Texts parts, std::string_view separator = " ") {
  std::erase(parts, "");
  return clause("", parts, separator);
}

/// Writes one block, given the names of its inputs.
class BlockWriter {
 public:
  BlockWriter(const Block& block, Texts inputs) : block_(block), inputs_(std::move(inputs)) {}

  Texts lines() const {
    if (block_.kind == Block::Combined)
      return {select(0) + " FROM " + inputs_[0], block_.variant, select(1) + " FROM " + inputs_[1]};
    Texts where = conjuncts(block_.where);
    if (block_.kind == Block::Ranked) where.insert(where.begin(), places());
    return {select(0),
            "FROM " + source(),
            clause("WHERE ", where, " AND "),
            clause("GROUP BY ", groups()),
            clause("HAVING ", conjuncts(block_.having), " AND "),
            ending()};
  }

 private:
  static bool is_infix(const Term& term) {
    return (term.kind == Term::Form && term.text.find_first_of("?@") < term.text.find('(') &&
            !term.text.starts_with("CASE")) ||
           term.text.starts_with('-');
  }

  std::string sql(const Term& term) const {
    const bool qualified = block_.kind == Block::Joined || block_.kind == Block::Subquery;
    if (term.kind == Term::Input) return (!qualified ? "" : term.side == 0 ? "l." : "r.") + term.text;
    if (term.kind == Term::Shifted) return shifted_sql(sql(term.parts[0]), term.shift);
    if (term.kind == Term::Made && block_.kind == Block::OldWindowGroup)
      return old_window(term.text == "window_time" ? "_ROWTIME"
                                                   : upper_ascii(term.text.substr(term.text.find('_'))));
    std::string text;
    auto part = term.parts.begin();
    for (const char letter : term.text) {
      if (letter == '@') {
        text += words({"FROM " + inputs_[1] + " AS r", clause("WHERE ", conjuncts(block_.on), " AND ")});
      } else if (letter == '?') {
        text += is_infix(term) && is_infix(*part) ? '(' + sql(*part) + ')' : sql(*part);
        ++part;
      } else {
        text += letter;
      }
    }
    return text;
  }

  Texts sql(const std::vector<Term>& terms) const {
    Texts texts;
    for (const Term& term : terms) texts.push_back(sql(term));
    return texts;
  }

  Texts conjuncts(const std::vector<Term>& terms) const {
    Texts texts;
    for (const Term& term : terms) texts.push_back(term.text == "? OR ?" ? '(' + sql(term) + ')' : sql(term));
    return texts;
  }

  std::string select(std::size_t side) const {
    Texts items;
    for (const auto& [name, value] : block_.items) {
      const Term& term = value.kind == Term::Either ? value.parts[side] : value;
      const bool framed = block_.kind == Block::Frames && term.kind == Term::Aggregate;
      const bool named = term.kind == Term::Input && term.text == name;
      items.push_back(sql(term) + (framed ? " OVER w" : "") + (named ? "" : " AS " + name));
    }
    return clause(block_.kind == Block::Distinct ? "SELECT DISTINCT " : "SELECT ", items);
  }

  std::string source() const {
    switch (block_.kind) {
      case Block::Values: {
        Texts names;
        for (const Term& key : block_.keys) names.push_back(key.text);
        return fmt::format("(VALUES {}) AS fixed {}", block_.variant, parenthesized(names));
      }
      case Block::Windows:
      case Block::WindowGroup: {
        const Texts keys = block_.window.kind == Window::Session ? sql(block_.keys) : Texts();
        const std::string partition =
            keys.size() > 1 ? " PARTITION BY " + parenthesized(keys) : clause(" PARTITION BY ", keys);
        return fmt::format("TABLE({}(TABLE {}{}, DESCRIPTOR({}), {}))", to_string(block_.window.kind),
                           inputs_[0], partition, sql(block_.time[0]), lengths());
      }
      case Block::Ranked:
        return fmt::format("(SELECT *, ROW_NUMBER() OVER ({}) AS rn FROM {})", partition_and_order(),
                           inputs_[0]);
      case Block::Joined:
        return fmt::format("{} AS l {} {}{} AS r ON {}", inputs_[0], block_.variant, inputs_[1],
                           clause(" FOR SYSTEM_TIME AS OF ", sql(block_.time)),
                           block_.on.empty() ? "TRUE" : words(conjuncts(block_.on), " AND "));
      case Block::Subquery: return inputs_[0] + " AS l";
      case Block::Unnested:
        return fmt::format("{} {} UNNEST({}) AS elements (e){}", inputs_[0], block_.variant,
                           sql(block_.keys[0]), block_.variant == "LEFT JOIN" ? " ON TRUE" : "");
      default: return inputs_[0];
    }
  }

  std::string lengths() const {
    const Window& window = block_.window;
    const bool slides = window.kind == Window::Hop || window.kind == Window::Cumulate;
    return words({slides ? interval_sql(window.slide) : "", interval_sql(window.size),
                  window.offset == 0 ? "" : interval_sql(window.offset)},
                 ", ");
  }

  std::string old_window(const std::string& suffix) const {
    return fmt::format("{}{}({}, {})", to_string(block_.window.kind), suffix, sql(block_.time[0]), lengths());
  }

  Texts groups() const {
    if (block_.kind != Block::Group && block_.kind != Block::WindowGroup &&
        block_.kind != Block::OldWindowGroup)
      return {};
    Texts groups;
    if (block_.kind == Block::OldWindowGroup) groups = {old_window("")};
    if (block_.kind == Block::WindowGroup) {
      groups = {"window_start", "window_end"};
      for (const Item& item : block_.items)
        if (item.value.text == "window_time") groups.push_back(item.value.text);
    }
    Texts keys = sql(block_.keys);
    if (block_.variant == "GROUPING SETS")
      for (std::string& key : keys) key = parenthesized({key});
    if (block_.variant == "GROUPING SETS" && keys.size() == 1) keys.emplace_back("()");
    if (!block_.variant.empty() && !keys.empty()) keys = {block_.variant + ' ' + parenthesized(keys)};
    groups.append_range(keys);
    return groups;
  }

  /// The terms of an order are forms such as "? DESC".
  std::string order_by() const { return clause("ORDER BY ", sql(block_.order)); }

  std::string partition_and_order() const {
    return words({clause("PARTITION BY ", sql(block_.keys)), order_by()});
  }

  std::string places() const {
    if (block_.first == block_.last) return fmt::format("rn = {}", block_.last);
    return block_.first == 1 ? fmt::format("rn <= {}", block_.last)
                             : fmt::format("rn BETWEEN {} AND {}", block_.first, block_.last);
  }

  std::string ending() const {
    if (block_.kind == Block::Sorted) return order_by();
    if (block_.kind == Block::Limit)
      return words({order_by(), fmt::format("LIMIT {}", block_.last - block_.first + 1),
                    block_.first == 1 ? "" : fmt::format("OFFSET {}", block_.first - 1)});
    if (block_.kind != Block::Frames) return "";
    const std::string reach = block_.last < 0            ? "UNBOUNDED"
                              : block_.variant == "ROWS" ? std::to_string(block_.last)
                                                         : interval_sql(block_.last);
    const std::string frame = fmt::format("{} BETWEEN {} PRECEDING AND CURRENT ROW", block_.variant, reach);
    return fmt::format(
        "WINDOW w AS ({})",
        words({partition_and_order(), block_.variant == "RANGE" && block_.last < 0 ? "" : frame}));
  }

  const Block& block_;
  Texts inputs_;
};

/// The lines of the block's SELECT. What it reads is added to `ctes`.
Texts block_lines(const Block& block, Texts& ctes) {
  Texts inputs;
  for (const Block& input : block.inputs) {
    if (input.kind == Block::Table) {
      inputs.push_back(input.variant);
      continue;
    }
    const std::string body = words(block_lines(input, ctes), "\n  ");
    inputs.push_back(fmt::format("q{}", ctes.size() + 1));
    ctes.push_back(fmt::format("{} AS (\n  {})", inputs.back(), body));
  }
  return BlockWriter(block, std::move(inputs)).lines();
}

std::string table_sql(const DeclaredTable& table) {
  Texts parts;
  for (const DeclaredColumn& column : table.columns)
    parts.push_back(column.name + ' ' + (column.type.empty() ? "AS PROCTIME()" : column.type));
  if (!table.time.empty())
    parts.push_back(fmt::format("WATERMARK FOR {} AS {}", table.time,
                                table.lag ? shifted_sql(table.time, -*table.lag) : "SOURCE_WATERMARK()"));
  if (!table.key.empty())
    parts.push_back(fmt::format("PRIMARY KEY {} NOT ENFORCED", parenthesized(table.key)));
  const std::string options =
      fmt::format("\n  WITH ('changelog-mode' = '{}')", table.mode == Table::Upsert ? "I,UA,D" : "I,UB,UA,D");
  return fmt::format("CREATE TABLE {} {}{};\n", table.name, parenthesized(parts),
                     table.mode == Table::Append ? "" : options);
}

void collect_terms(Term& term, std::vector<Term*>& terms) {
  terms.push_back(&term);
  for (Term& part : term.parts) collect_terms(part, terms);
}

}  // namespace

std::string to_sql(const Query& query) {
  std::string head;
  for (const auto& [key, value] : query.settings)
    head += fmt::format("SET {} = {};\n", sql_string(key), sql_string(value));
  for (const DeclaredTable& table : query.tables) head += table_sql(table);
  Texts ctes;
  const std::string select = words(block_lines(query.root, ctes), "\n") + ';';
  const std::string body = words({clause("WITH ", ctes, ",\n"), select}, "\n");
  if (query.sink_key.empty()) return head + body;

  DeclaredTable sink{.name = "sink", .key = query.sink_key};
  const Plan plan = compile(head + body);
  for (const Column& column : plan.root.columns)
    sink.columns.push_back({column.name, to_string(column.type)});
  return head + table_sql(sink) + "INSERT INTO sink\n" + body;
}

std::vector<Block*> blocks_of(Block& root) {
  std::vector<Block*> blocks = {&root};
  for (Block& input : root.inputs) std::ranges::copy(blocks_of(input), std::back_inserter(blocks));
  return blocks;
}

std::vector<Term*> terms_of(Block& block) {
  std::vector<Term*> terms;
  for (Item& item : block.items) collect_terms(item.value, terms);
  for (auto* list : {&block.keys, &block.order, &block.on, &block.where, &block.having, &block.time})
    for (Term& term : *list) collect_terms(term, terms);
  return terms;
}

std::vector<Term> outputs_of(const Block& block, std::size_t side) {
  std::vector<Term> columns;
  columns.reserve(block.items.size());
  for (const auto& [name, value] : block.items)
    columns.push_back({Term::Input, value.domain, name, {}, side});
  return columns;
}

Block scan_of(const DeclaredTable& table) {
  Block block{.kind = Block::Table, .variant = table.name};
  for (const DeclaredColumn& column : table.columns)
    block.items.push_back({column.name, {Term::Made, column.domain, column.name}});
  return block;
}

}  // namespace tidemark
