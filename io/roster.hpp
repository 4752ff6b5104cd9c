// A class list: one name a line, or a CSV file with a header, as a spreadsheet or a course system saves it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tidemark {

constexpr std::size_t max_students = 2000;

struct Student {
  std::string name;
  std::string folder;  ///< No two students of a roster share one.
};

/// Throws BadInput.
std::vector<Student> read_roster(const std::string& file);

/// A name as that of a folder: its letters and digits in lower case, with dashes between its words.
std::string folder_name(std::string_view name);

}  // namespace tidemark
