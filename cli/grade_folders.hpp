// Finding whose work lies where, and which teacher's folder it is marked against.
#pragma once

#include "properties/lessons/marking.hpp"

namespace tidemark {

constexpr std::string_view feedback_folder = "feedback";

struct Submission {
  std::string name;                            ///< Of its folder, or empty if it is not one of a class.
  std::vector<std::filesystem::path> folders;  ///< Where its files may be, the likeliest first.
  std::filesystem::path key;                   ///< The teacher's folder for its variant.
  bool named_by_key = false;                   ///< The key was made for this student, and has the name.
};

struct Gathering {
  std::vector<Submission> submissions;        ///< At least one.
  std::vector<std::filesystem::path> strays;  ///< Folders that belong to no student.
};

/// `teacher` may be empty. Throws BadInput.
Gathering gather_submissions(const std::filesystem::path& given, const std::filesystem::path& teacher);

/// The files that can earn marks. It follows no link, and tells what it passes over.
lessons::Files handed_in(const Submission& submission, const lessons::Variant& variant,
                         std::vector<std::string>& remarks);

}  // namespace tidemark
