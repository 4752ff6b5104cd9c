// Flink SQL text to plans.
#pragma once

#include <map>
#include <string_view>

#include "model/plan.hpp"

namespace tidemark {

struct CompileOptions {
  std::map<std::string, std::string> settings;  ///< They override the script's own SET statements.
  Profile profile;
};

/// A plan for each SELECT and each INSERT, in order. Throws InvalidSql or NotModelled, with the position.
std::vector<Plan> compile_script(std::string_view sql, const CompileOptions& options = {});

/// The plan of the last of them, which is a scenario's query.
Plan compile(std::string_view sql, const CompileOptions& options = {});

/// Reads a type as `to_string` or a CREATE TABLE writes it.
Type parse_type(std::string_view text);

}  // namespace tidemark
