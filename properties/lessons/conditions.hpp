// What a lesson may ask its stream to show. Each condition is about one query and holds for any table.
#pragma once

#include "properties/lessons/lesson.hpp"
#include "properties/timeline.hpp"

namespace tidemark::lessons {

struct Condition {
  std::string_view name;
  std::string_view meaning;
  bool (*holds)(const Script& script, const std::vector<Step>& steps);
};

const std::vector<Condition>& all_conditions();

/// Whether the step is a row whose time the watermark has already reached.
inline bool is_behind(const Moment& moment) { return moment.time && *moment.time <= moment.before.watermark; }

}  // namespace tidemark::lessons
