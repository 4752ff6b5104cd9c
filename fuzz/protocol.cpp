// An adapter's reply is read, and judged.
#include <nlohmann/json.hpp>

#include "fuzz/fuzzer.hpp"
#include "io/scenario.hpp"
#include "model/model.hpp"
#include "sql/compile.hpp"

using namespace tidemark;

void try_input(const std::string& text) {
  static const Plan plan = compile("CREATE TABLE t (k STRING, v DOUBLE); SELECT k, SUM(v) FROM t GROUP BY k");
  static const std::vector<Step> steps = {{.row = {Value::text("a"), Value::real(1)}}, {Step::End}};
  judge(plan, steps, read_answer(parse_json(text), &plan, parse_type), Observed::EveryStep);
}
