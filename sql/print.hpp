// A plan and its steps as PostgreSQL-style SQL, for engines that read neither Flink SQL nor plans.
#pragma once

#include <span>

#include "model/changelog.hpp"

namespace tidemark {

enum class Dialect {
  Streaming,  ///< Watermarks and window functions as RisingWave writes them, and a statement for each step.
  Batch,      ///< Plain SQL over the tables as the last step leaves them.
};

struct Translation {
  std::vector<std::string> setup;  ///< Creates the tables. For a batch engine it fills them too.
  std::string query;
  std::vector<std::string> steps;  ///< For a streaming engine; empty for the end of input.
};

/// The dialect cannot say it exactly. The message names the part.
class Untranslatable : public Error {
  using Error::Error;
};

/// Integer arithmetic, SUM and AVG are left as the engine has them: its profile says how they differ.
Translation translate(const Plan& plan, std::span<const Step> steps, Dialect dialect);

}  // namespace tidemark
