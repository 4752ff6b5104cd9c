#include "cli/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/files.hpp"
#include "io/tableau.hpp"
#include "model/text.hpp"
#include "sql/lexer.hpp"

namespace tidemark {
namespace {

/// Flink takes two digits in an interval unless told otherwise, and three at most, but for days.
std::string interval_sql(Millis length) {
  if (length < 100 * one_second && length % one_second != 0)
    return fmt::format("INTERVAL '{}.{:03}' SECOND", length / one_second, length % one_second);
  for (const auto& [unit, name] :
       {std::pair{one_day, "DAY"}, {one_hour, "HOUR"}, {one_minute, "MINUTE"}, {one_second, "SECOND"}}) {
    if (length < unit && unit != one_second) continue;
    const std::string count = std::to_string(length / unit);
    const std::string whole = fmt::format("INTERVAL '{}' {}{}", count, name,
                                          count.size() > 2 ? fmt::format("({})", count.size()) : "");
    return length % unit == 0 ? whole : whole + " - " + interval_sql(length % unit);
  }
  return {};
}

}  // namespace

std::string grouped(std::size_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string amount(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string percent(double part, double whole) {
  const double share = whole == 0 ? 0 : 100 * part / whole;
  if (share > 0 && share < 0.001) return "<0.001%";
  return share >= 100 ? fmt::format("{:.0f}%", share) : fmt::format("{:.{}g}%", share, share < 10 ? 2 : 3);
}

std::string rough_duration(Millis duration) {
  if (duration < 0) return '-' + rough_duration(-duration);
  if (duration > 0 && duration < one_second) return fmt::format("{}ms", duration);
  if (duration < one_minute) return fmt::format("{}s", static_cast<double>(duration) / one_second);
  constexpr std::array units{std::pair{365 * one_day, "y"}, std::pair{one_day, "d"}, std::pair{one_hour, "h"},
                             std::pair{one_minute, "min"}, std::pair{one_second, "s"}};
  const auto* unit = std::ranges::find_if(units, [&](const auto& each) { return duration >= each.first; });
  const Millis rest = duration % unit->first / unit[1].first;
  return fmt::format("{}{}{}", duration / unit->first, unit->second,
                     rest > 0 ? fmt::format(" {}{}", rest, unit[1].second) : "");
}

std::string short_time(Millis wall) {
  const std::string text = time_text(wall);
  return text.ends_with(".000") ? text.substr(0, text.size() - 4) : text;
}

std::string window_text(Span window) {
  const std::string end = short_time(window.end);
  const bool same_day = floor_div(window.start, one_day) == floor_div(window.end, one_day);
  return fmt::format("[{}, {})", short_time(window.start), same_day ? end.substr(end.find(' ') + 1) : end);
}

std::string windows_text(const std::vector<Span>& windows) {
  const std::string first = window_text(windows.front());
  const std::string last = window_text(windows.back());
  if (windows.size() <= 2) return windows.size() == 1 ? first : first + " and " + last;
  return fmt::format("{}, from {} to {}", amount(windows.size(), "window"), first, last);
}

std::string origin_text(std::string_view file, int line, std::size_t step) {
  return line > 0 ? fmt::format("{}:{}", file, line) : fmt::format("step {}", step);
}

std::string aligned(const std::vector<std::vector<std::string>>& lines, std::string_view indent,
                    std::size_t first_number) {
  std::vector<std::size_t> widths;
  for (const auto& cells : lines) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], display_width(cells[i]));
  }
  std::string text;
  for (const auto& cells : lines) {
    text += indent;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string gap(widths[i] - display_width(cells[i]), ' ');
      text += (i >= first_number ? gap + cells[i] : cells[i] + gap) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

Wording::Wording(const Plan& plan) : zone_(plan.settings.zone) {
  for (const Table& table : plan.tables) {
    zoned_ =
        zoned_ || (table.scanned && table.event_time && table.event_time->type.kind == Type::TimestampLtz);
    tables_.emplace_back();
    for (const InputColumn& column : table.columns) tables_.back().push_back({column.name, column.type});
  }
}

Millis Wording::wall(Millis time) const {
  return zoned_ && time != no_watermark && time != end_of_time ? zone_.wall_clock(time) : time;
}

std::vector<std::string> Wording::cells(const Row& row, const std::vector<Column>& columns) const {
  std::vector<std::string> cells;
  for (std::size_t i = 0; i < row.size(); ++i) {
    std::string& cell = cells.emplace_back(to_text(row[i], columns[i].type, zone_));
    if (columns[i].type.is_timestamp() && cell.ends_with(".000")) cell.resize(cell.size() - 4);
  }
  return cells;
}

std::string Wording::row(const Row& row, const std::vector<Column>& columns) const {
  std::vector<std::string> shown = cells(row, columns);
  for (std::string& cell : shown) cell = excerpt(cell, 30);
  return '(' + excerpt(fmt::format("{}", fmt::join(shown, ", ")), 110) + ')';
}

std::string Wording::watermark_clause(const Table& table, Millis delay) {
  const std::string& name = table.time_column;
  const bool plain =
      std::ranges::all_of(name, [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; }) &&
      !is_ascii_digit(name.front()) && !is_reserved(upper_ascii(name));
  const std::string column = plain ? name : fmt::format("`{}`", fmt::join(split(name, "`"), "``"));
  return fmt::format("WATERMARK FOR {0} AS {0}{1}", column, delay > 0 ? " - " + interval_sql(delay) : "");
}

}  // namespace tidemark
