// A script is compiled, and whatever is accepted is replayed on a few rows of its own types.
#include "fuzz/fuzzer.hpp"
#include "model/model.hpp"
#include "model/text.hpp"
#include "sim/simulator.hpp"
#include "sql/compile.hpp"

using namespace tidemark;

namespace {

Value some_value(const Type& type, int variant) {
  const std::string digit = std::to_string(variant % 3);
  for (const std::string& text :
       {digit, "2026-01-01 00:0" + std::to_string(variant) + ":00", "2026-01-1" + digit, std::string("true")})
    if (const std::optional<Value> value = parse_value(text, type)) return *value;
  return {};
}

}  // namespace

void try_input(const std::string& text) {
  const Plan plan = compile(text);
  std::vector<Step> steps;
  for (const int variant : {1, 4, 3})
    for (std::size_t table = 0; table < plan.tables.size(); ++table) {
      steps.push_back({Step::Change, table});
      for (const InputColumn& column : plan.tables[table].columns)
        steps.back().row.push_back(some_value(column.type, variant));
    }
  steps.push_back({Step::End});
  // The model is slow, and a short script can have a large result.
  const Answer answer = simulate(plan, steps);
  if (answer.changelog.size() < 100 &&
      judge(plan, steps, answer, Observed::EveryStep).kind == Ruling::Illegal)
    std::abort();
}
