// A scenario is read, with its steps and expectation, and replayed.
#include "io/scenario.hpp"

#include "fuzz/fuzzer.hpp"
#include "sim/simulator.hpp"
#include "sql/compile.hpp"

using namespace tidemark;

void try_input(const std::string& text) {
  const Scenario scenario = parse_scenario(text);
  const Plan plan = compile(scenario.sql);
  read_expectation(scenario, &plan, parse_type);
  with_expectation(scenario, {simulate(plan, read_steps(scenario, plan))});
}
