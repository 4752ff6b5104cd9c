#include "io/transcript.hpp"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <span>

#include "io/files.hpp"
#include "io/tableau.hpp"
#include "model/functions/unicode.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// Drops the terminal's escape sequences, and makes every line end in a line feed alone.
std::string without_controls(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\x1b[")) {
      for (at += 2; at < text.size() && text[at] >= ' ' && text[at] < '@';) ++at;
    } else if (text[at] != '\r') {
      plain += text[at];
    } else if (at + 1 < text.size() && text[at + 1] != '\n' && text[at + 1] != '\r') {
      plain += '\n';
    }
  }
  return plain;
}

/// The widths of the columns of a border that ends the line. The client prints the first border right behind
/// a prompt or an echoed statement.
std::vector<std::size_t> border_widths(std::string_view line) {
  line.remove_prefix(line.find_last_not_of("+-") + 1);
  const std::size_t start = line.find("+---");
  if (start == std::string_view::npos || !line.ends_with("-+")) return {};
  std::vector<std::size_t> widths;
  for (const std::string_view dashes : split(line.substr(start + 1, line.size() - start - 2), "+")) {
    if (dashes.size() < 3) return {};
    widths.push_back(dashes.size() - 2);
  }
  return widths;
}

/// Splits where the border has its corners, for a row with a bar in one of its values.
std::vector<std::string_view> split_at_corners(std::string_view rest,
                                               const std::vector<std::size_t>& widths) {
  std::vector<std::string_view> parts;
  for (const std::size_t width : widths) {
    std::size_t length = 0;
    for (std::size_t used = 0; used < width + 2 && length < rest.size();) {
      const std::string_view character = take_characters(rest.substr(length), 1);
      used += display_width(character);
      length += character.size();
    }
    if (length < rest.size() && rest[length] != '|') return {};
    parts.push_back(rest.substr(0, length));
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  return rest.empty() ? parts : std::vector<std::string_view>();
}

/// None if the line is not a row of these columns.
std::vector<PrintedCell> printed_cells(std::string_view line, const std::vector<std::size_t>& widths) {
  if (line.size() < 2 || !line.starts_with('|') || !line.ends_with('|')) return {};
  line = line.substr(1, line.size() - 2);
  std::vector<std::string_view> parts = split(line, "|");
  if (parts.size() != widths.size()) parts = split_at_corners(line, widths);
  std::vector<PrintedCell> cells;
  for (std::string_view text : parts) {
    text = trim_blanks(text);
    // A wide character that does not fit leaves one place empty.
    const bool cut =
        text.size() > 3 && text.ends_with("...") && display_width(text) + 1 >= widths[cells.size()];
    if (cut) text.remove_suffix(3);
    cells.push_back({std::string(text), text == "<NULL>" || text == "(NULL)", cut});
  }
  return cells;
}

/// The count of "3 rows in set", "Received a total of 3 rows" or "Empty set", each perhaps with a duration.
std::optional<std::size_t> footer_count(std::string_view line) {
  constexpr std::string_view total = "received a total of ";
  const std::string lower = lower_ascii(line.ends_with(')') ? line.substr(0, line.rfind(" (")) : line);
  if (lower.ends_with("empty set")) return 0;
  const std::size_t found = lower.find(total);
  if (found == std::string::npos && !lower.ends_with(" rows in set") && !lower.ends_with(" row in set"))
    return {};
  const std::string_view rest =
      std::string_view(lower).substr(found == std::string::npos ? 0 : found + total.size());
  return parse_number<std::size_t>(rest.substr(0, rest.find(' ')));
}

class TranscriptReader {
 public:
  explicit TranscriptReader(std::string_view text) : lines_(split(text, "\n")) {
    for (std::string_view& line : lines_) line = trim_blanks(line);
    for (; at_ < lines_.size(); ++at_)
      if (!take_heading()) take_line();
  }

  Transcript transcript;

 private:
  int line_number() const { return static_cast<int>(at_) + 1; }

  /// A border, the names, and the border again.
  bool take_heading() {
    const std::vector<std::size_t> widths = border_widths(lines_[at_]);
    if (widths.empty() || at_ + 2 >= lines_.size() || border_widths(lines_[at_ + 2]) != widths) return false;
    const std::vector<PrintedCell> names = printed_cells(lines_[at_ + 1], widths);
    if (names.empty()) return false;
    widths_ = widths;
    has_ops_ = names.size() > 1 && names[0].text == "op" && widths[0] == 2;
    PrintedTable& table = transcript.tables.emplace_back(PrintedTable{.line = line_number()});
    for (std::size_t i = has_ops_ ? 1 : 0; i < names.size(); ++i) table.names.push_back(names[i].text);
    at_ += 2;
    return true;
  }

  void take_line() {
    const std::string_view line = lines_[at_];
    if (line.starts_with('|')) {
      if (!widths_.empty()) take_row(transcript.tables.back());
    } else if (const std::optional<std::size_t> count = footer_count(line)) {
      if (widths_.empty() && *count > 0) return;
      if (widths_.empty()) transcript.tables.push_back({.line = line_number()});
      transcript.tables.back().announced = count;
      widths_.clear();
    } else if (const std::size_t start = line.find("[ERROR]"); start != std::string_view::npos) {
      const bool goes_on = line.ends_with("Reason:") && at_ + 1 < lines_.size();
      transcript.errors.emplace_back(goes_on ? lines_[at_ + 1] : line.substr(start));
    }
  }

  void take_row(PrintedTable& table) const {
    std::vector<PrintedCell> cells = printed_cells(lines_[at_], widths_);
    const std::optional<Op> op = cells.empty() ? std::nullopt
                                 : has_ops_    ? parse_op(cells[0].text)
                                               : Op::Insert;
    if (!op) {
      if (table.bad_line == 0) table.bad_line = line_number();
      return;
    }
    if (has_ops_) cells.erase(cells.begin());
    table.rows.push_back({*op, std::move(cells), line_number()});
  }

  std::vector<std::string_view> lines_;
  std::size_t at_ = 0;
  std::vector<std::size_t> widths_;  ///< Of the table that has yet to meet its footer.
  bool has_ops_ = false;
};

}  // namespace

std::string saved_text(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark = 0;
  const std::span<const char> whole(bytes.substr(0, max_text_size));
  const auto size = static_cast<std::int32_t>(whole.size());
  const char* encoding = ucnv_detectUnicodeSignature(whole.data(), size, &mark, &status);
  std::string text;
  return icu::UnicodeString(whole.data() + mark, size - mark, encoding != nullptr ? encoding : "UTF-8")
      .toUTF8String(text);
}

Transcript read_transcript(std::string_view bytes) {
  const std::string text = without_controls(saved_text(bytes));
  return TranscriptReader(text).transcript;
}

}  // namespace tidemark
