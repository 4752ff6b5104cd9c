// A lesson on a teacher's own rows, in place of searched ones.
#pragma once

#include "properties/lessons/lesson.hpp"

namespace tidemark::lessons {

/// Each of `files` is TABLE=FILE, or just FILE if the lesson has one table. Several tables are merged by
/// their event times. Throws BadInput.
Rows read_own_rows(const Lesson& lesson, const std::vector<std::string>& files,
                   std::vector<std::string>& notes);

/// The lesson without the predictions that nobody could make on these rows. It notes those, and what the rows
/// do not show. Throws BadInput.
Lesson fitted_to(const Lesson& lesson, const Rows& rows, std::vector<std::string>& notes);

}  // namespace tidemark::lessons
