#include "io/tableau.hpp"

#include <unicode/uchar.h>

#include <algorithm>

#include "io/files.hpp"
#include "model/functions/unicode.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

constexpr std::string_view null_cell = "<NULL>";

struct TextSize {
  std::size_t units = 0;  ///< Of UTF-16.
  std::size_t wide = 0;   ///< Characters.
};

TextSize size_of_text(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return U8_IS_SINGLE(byte); })) return {text.size(), 0};
  TextSize size;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t next = 0; next < text.size();) {
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(bytes, next, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
    const int width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
    size.units += U16_LENGTH(character);
    size.wide += width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 1 : 0;
  }
  return size;
}

std::size_t type_width(const Type& type, std::size_t otherwise) {
  const std::size_t precision = type.precision;
  switch (type.kind) {
    case Type::Boolean:
    case Type::TinyInt:
    case Type::SmallInt: return null_cell.size();
    case Type::Int: return 11;
    case Type::BigInt: return 20;
    case Type::Decimal: return precision + 2;
    case Type::Date: return 10;
    case Type::Time: return precision == 0 ? 8 : 9 + precision;
    case Type::Timestamp:
    case Type::TimestampLtz: return precision == 0 ? 19 : 20 + (precision + 2) / 3 * 3;
    default: return otherwise;
  }
}

}  // namespace

std::size_t display_width(std::string_view text) {
  const TextSize size = size_of_text(text);
  return size.units + size.wide;
}

Tableau::Tableau(std::vector<Column> columns, TimeZone zone, bool with_ops, std::size_t max_width)
    : columns_(std::move(columns)),
      zone_(std::move(zone)),
      with_ops_(with_ops),
      border_(with_ops ? "+----+" : "+") {
  for (const Column& column : columns_) {
    widths_.push_back(
        std::max({size_of_text(column.name).units, type_width(column.type, max_width), null_cell.size()}));
    border_.append(widths_.back() + 2, '-') += '+';
  }
  border_ += '\n';
}

void Tableau::add_cell(std::string_view text, std::size_t width) {
  constexpr std::string_view dots = "...";
  std::size_t used = display_width(text);
  const bool cut = used > width;
  if (cut) {
    std::size_t kept = 0;
    for (used = dots.size();;) {
      const std::string_view next = take_characters(text.substr(kept), 1);
      if (used + display_width(next) > width) break;
      used += display_width(next);
      kept += next.size();
    }
    text = text.substr(0, kept);
  }
  text_.append(width - used + 1, ' ').append(text).append(cut ? "... |" : " |");
}

std::string_view Tableau::row(Op op, const Row& row) {
  text_.clear();
  if (rows_++ == 0) {
    text_ = border_ + (with_ops_ ? "| op |" : "|");
    for (std::size_t i = 0; i < columns_.size(); ++i) add_cell(columns_[i].name, widths_[i]);
    text_ += '\n' + border_;
  }
  if (with_ops_) text_.append("| ").append(to_string(op)) += ' ';
  text_ += '|';
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Type& type = columns_[i].type;
    if (row[i].is_null()) {
      add_cell(null_cell, widths_[i]);
    } else if (type.is_text()) {
      add_cell(row[i].text(), widths_[i]);
    } else {
      add_cell(type.is_binary() ? "x'" + hex_text(row[i].text()) + '\'' : to_text(row[i], type, zone_),
               widths_[i]);
    }
  }
  return text_ += '\n';
}

std::string Tableau::ending() const {
  return rows_ == 0 ? "Empty set\n" : border_ + counted(rows_, "row") + " in set\n";
}

}  // namespace tidemark
