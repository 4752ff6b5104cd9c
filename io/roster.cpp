#include "io/roster.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <set>

#include "io/csv_record.hpp"
#include "io/files.hpp"

namespace tidemark {
namespace {

/// The fields that make up a name, if the record is a header.
std::vector<std::size_t> name_fields(const CsvRecord& header) {
  const auto field = [&](std::initializer_list<std::string_view> titles) {
    for (const std::string_view title : titles)
      if (const auto found = std::ranges::find(header.fields, title, folder_name);
          found != header.fields.end())
        return std::optional<std::size_t>(found - header.fields.begin());
    return std::optional<std::size_t>();
  };
  const auto first = field({"first-name", "firstname", "given-name", "first"});
  const auto last = field({"last-name", "lastname", "surname", "family-name", "last"});
  if (first && last) return {*first, *last};
  const auto whole = field({"name", "names", "full-name", "student-name", "student", "students", "username",
                            "email", "email-address", "student-id", "id"});
  return whole ? std::vector{*whole} : std::vector<std::size_t>();
}

/// Each name with its line. With no header, the whole of a line is one, as in "Lovelace, Ada".
std::vector<std::pair<std::string, int>> listed_names(const std::string& file) {
  Lines lines(file);
  CsvRecord record;
  CsvDialect dialect;
  std::vector<std::size_t> fields;
  for (const char delimiter : {',', ';', '\t'}) {
    dialect.delimiter = delimiter;
    lines.rewind();
    if (record.read(lines, dialect)) fields = name_fields(record);
    if (!fields.empty()) break;
  }
  if (fields.empty()) dialect.delimiter = '\0';
  lines.settle();
  if (!fields.empty()) record.read(lines, dialect);

  std::vector<std::pair<std::string, int>> names;
  while (record.read(lines, dialect)) {
    if (!record.flaw.empty())
      throw file_error(
          file,
          fmt::format("{}; a roster is one name a line, or CSV with a header that has a \"name\" column",
                      record.flaw),
          {record.line, 1});
    std::string name;
    for (const std::size_t field : fields.empty() ? std::vector<std::size_t>{0} : fields)
      if (field < record.fields.size()) name.append(" ").append(trim_blanks(record.fields[field]));
    if (!trim_blanks(name).empty()) names.emplace_back(trim_blanks(name), record.line);
  }
  return names;
}

}  // namespace

std::string folder_name(std::string_view name) {
  constexpr std::int32_t longest = 60;
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString text = icu::Normalizer2::getNFKCCasefoldInstance(status)->normalize(
      icu::UnicodeString::fromUTF8(name), status);
  icu::UnicodeString kept;
  bool parted = false;
  for (std::int32_t at = 0; at < text.length() && kept.length() < longest; at = text.moveIndex32(at, 1)) {
    const UChar32 character = text.char32At(at);
    const bool plain = (U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) != 0;
    if (plain && parted && kept.length() > 0) kept += u'-';
    if (plain) kept += character;
    parted = !plain;
  }
  std::string folder;
  return kept.toUTF8String(folder);
}

std::vector<Student> read_roster(const std::string& file) {
  std::vector<Student> students;
  std::set<std::string> taken = {"feedback", "teacher"};  // `grade` never looks in these.
  for (const auto& [name, line] : listed_names(file)) {
    if (students.size() == max_students)
      throw file_error(file, fmt::format("a roster may have at most {} names", max_students), {line, 1});
    const std::string plain = folder_name(name).empty() ? "student" : folder_name(name);
    std::string folder = plain;
    for (int number = 2; !taken.insert(folder).second; ++number) folder = fmt::format("{}-{}", plain, number);
    students.push_back({name, folder});
  }
  if (students.empty()) throw file_error(file, "the roster has no names");
  return students;
}

}  // namespace tidemark
