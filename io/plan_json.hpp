// The bound query as JSON, for engines that do not read Flink SQL. docs/adapters.md gives the schema.
#pragma once

#include "io/json.hpp"

namespace tidemark {

Json plan_json(const Plan& plan);

}  // namespace tidemark
