// The folder that `lesson` writes and `grade` reads.
//
//   one variant   DIR/student/         DIR/teacher/
//   a class       DIR/students/NAME/   DIR/teacher/NAME/
//
// A teacher's folder holds the lesson and the rows, from which `grade` works out every answer afresh.
#pragma once

#include "properties/lessons/marking.hpp"

namespace tidemark {

constexpr std::string_view student_folder = "student";
constexpr std::string_view class_folder = "students";
constexpr std::string_view teacher_folder = "teacher";
constexpr std::string_view kept_lesson = "lesson.json";
constexpr std::string_view kept_rows = "rows.json";

/// The page on which a student answers the predictions.
std::string prediction_html(const lessons::Variant& variant);

}  // namespace tidemark
