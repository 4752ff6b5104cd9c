#include "io/csv_record.hpp"

#include <bit>

#include "io/files.hpp"
#include "model/scanner.hpp"
#include "model/words.hpp"

namespace tidemark {
namespace {

char unescaped(char byte) {
  constexpr std::string_view letters = "0nrt";
  constexpr std::string_view meanings("\0\n\r\t", 4);
  const std::size_t place = letters.find(byte);
  return place == std::string_view::npos ? byte : meanings[place];
}

/// A bit for each place of `byte` in a text of at most 64. Fields are too short for a search each to pay.
std::uint64_t places_of(char byte, std::string_view text) {
  std::uint64_t places = 0;
  if (text.size() < 8) {
    for (std::size_t at = 0; at < text.size(); ++at) places |= std::uint64_t{text[at] == byte} << at;
    return places;
  }
  const auto look_at_word = [&](std::size_t at) {
    constexpr std::uint64_t ones = 0x0101010101010101;
    constexpr std::uint64_t low_bits = ones * 0x7F;
    constexpr std::uint64_t into_top_byte = 0x0102040810204080;
    const std::uint64_t word = load_word(&text[at]) ^ (ones * static_cast<unsigned char>(byte));
    const std::uint64_t one_if_zero = ~(((word & low_bits) + low_bits) | word | low_bits) >> 7;
    places |= (one_if_zero * into_top_byte >> 56) << at;
  };
  for (std::size_t at = 0; at + 8 < text.size(); at += 8) look_at_word(at);
  look_at_word(text.size() - 8);
  return places;
}

}  // namespace

bool CsvRecord::read(Lines& lines, const CsvDialect& dialect) {
  std::string_view rest;
  const auto passed_over = [&] {
    const std::string_view text = trim_blanks(rest);
    return text.empty() ? !rest.contains(dialect.delimiter) : dialect.comments && text[0] == '#';
  };
  do {
    if (!lines.next(rest)) return false;
  } while (passed_over());
  line = lines.number();
  plain_ = rest;
  flaw = {};
  fields.clear();
  offsets_.clear();

  const auto holds = [&](std::optional<char> byte) { return byte && rest.contains(*byte); };
  if (holds(dialect.quote) || holds(dialect.escape) || dialect.trim) {
    split_quoted(rest, lines, dialect);
    return true;
  }
  std::size_t start = 0;
  for (std::size_t block = 0; block < rest.size(); block += 64)
    for (std::uint64_t places = places_of(dialect.delimiter, rest.substr(block, 64)); places != 0;
         places &= places - 1) {
      const std::size_t end = block + std::countr_zero(places);
      fields.emplace_back(&rest[start], end - start);
      start = end + 1;
    }
  fields.emplace_back(rest.data() + start, rest.size() - start);
  return true;
}

void CsvRecord::split_quoted(std::string_view rest, Lines& lines, const CsvDialect& dialect) {
  Scanner in{rest};
  // Copies text up to `stop` or the end of the line.
  const auto copy_until = [&](char stop) {
    while (true) {
      const std::string_view part = in.rest.substr(0, in.rest.find(stop));
      const std::size_t length =
          dialect.escape ? std::min(part.find(*dialect.escape), part.size()) : part.size();
      unquoted_ += part.substr(0, length);
      in.rest.remove_prefix(length);
      if (length == part.size()) return;
      if (in.rest.size() > 1) unquoted_ += unescaped(in.rest[1]);
      in.rest.remove_prefix(std::min<std::size_t>(in.rest.size(), 2));
    }
  };
  const auto skip_spaces = [&] {
    while (dialect.delimiter != ' ' && in.take(' ')) {
    }
  };
  const auto copy_quoted = [&](char quote) {
    while (true) {
      copy_until(quote);
      if (in.take(quote)) {
        if (!in.take(quote)) return true;
        unquoted_ += quote;
      } else {
        if (unquoted_.size() > Lines::max_length || !lines.next(in.rest)) return false;
        unquoted_ += '\n';
        plain_ = {};
      }
    }
  };

  unquoted_.clear();
  ends_.clear();
  do {
    offsets_.push_back(plain_.empty() ? 0 : plain_.size() - in.rest.size());
    if (dialect.trim) skip_spaces();
    const std::size_t start = unquoted_.size();
    if (dialect.quote && in.take(*dialect.quote)) {
      const bool closed = copy_quoted(*dialect.quote);
      if (!closed) in.rest = plain_ = {};
      skip_spaces();
      if (!closed) flaw = "this quote is never closed";
      if (!in.rest.empty() && in.rest[0] != dialect.delimiter)
        flaw = "text follows the closing quote; a quote inside a field is written twice";
    } else {
      copy_until(dialect.delimiter);
      while (dialect.trim && unquoted_.size() > start && unquoted_.back() == ' ') unquoted_.pop_back();
    }
    ends_.push_back(unquoted_.size());
  } while (in.take(dialect.delimiter));

  std::size_t start = 0;
  for (const std::size_t end : ends_) {
    fields.push_back(std::string_view(unquoted_).substr(start, end - start));
    start = end;
  }
}

int CsvRecord::column_of(std::size_t field) const {
  const std::size_t offset = offsets_.empty() ? fields[field].data() - plain_.data() : offsets_[field];
  return plain_.empty() ? static_cast<int>(offset) + 1 : position_at(plain_, offset).column;
}

}  // namespace tidemark
