// Reads the "data" of a lesson's file, and settles from its queries whatever that leaves out.
#pragma once

#include "io/located.hpp"
#include "properties/lessons/lesson.hpp"

namespace tidemark::lessons {

/// The lesson has its tables and questions already.
DataShape read_data_shape(const Located& data, const Lesson& lesson);

}  // namespace tidemark::lessons
