#include "properties/compare.hpp"

#include "properties/engine.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

Change number_change(std::size_t step, Op op, double number) { return {step, op, {Value::real(number)}}; }

/// How many of the four levels find the answers equal.
int levels_passed(const Answer& expected, const Answer& actual) {
  int passed = 0;
  for (const Level level : {Level::Final, Level::Snapshots, Level::Changelog, Level::Ordered})
    passed += compare(expected, actual, level) ? 0 : 1;
  return passed;
}

}  // namespace

TEST_CASE("each level sees what the one before does not", "[properties]") {
  using enum Op;
  const auto c = number_change;
  const Answer expected{.changelog = {c(0, Insert, 1), c(1, UpdateBefore, 1), c(1, UpdateAfter, 2)}};
  const auto passed = [&](std::vector<Change> changelog) {
    return levels_passed(expected, {.changelog = std::move(changelog)});
  };
  CHECK(passed({c(0, Insert, 1), c(1, UpdateBefore, 1), c(1, UpdateAfter, 2 + 1e-10)}) == 4);
  CHECK(passed({c(0, Insert, 1), c(1, UpdateAfter, 2), c(1, UpdateBefore, 1)}) == 3);
  CHECK(passed({c(0, Insert, 1), c(1, Delete, 1), c(1, Insert, 2)}) == 2);
  CHECK(passed({c(1, Insert, 2)}) == 1);
  CHECK(passed({c(1, Insert, 2 + 1e-7)}) == 0);
  CHECK(passed({c(0, Delete, 7), c(1, Insert, 2)}) == 0);
  CHECK(compare(expected, {.changelog = {c(0, Insert, 1), c(3, Delete, 1)}}, Level::Ordered)->step == 1);
}

TEST_CASE("refusals, failures and columns count at every level", "[properties]") {
  const Answer plain{.columns = {{"n", {Type::Double}}}};
  CHECK(levels_passed({.rejected = "one wording"}, {.rejected = "another"}) == 4);
  CHECK(levels_passed({.rejected = "no"}, plain) == 0);
  CHECK(levels_passed(plain, {.fails = "stopped"}) == 0);
  CHECK(levels_passed(plain, {.columns = {{"m", {Type::Double}}}}) == 0);
  CHECK(levels_passed(plain, {.columns = {{"n", {Type::Float}}}}) == 0);

  const Answer failing{.changelog = {number_change(0, Op::Insert, 1)}, .fails = "stopped", .failed_step = 1};
  CHECK(
      levels_passed(failing, {.changelog = {number_change(0, Op::Insert, 1), number_change(1, Op::Insert, 5)},
                              .fails = "x"}) == 4);
  CHECK(levels_passed(failing, {.changelog = {number_change(0, Op::Insert, 9)}, .fails = "x"}) == 1);
}

TEST_CASE("settings go just before the query", "[properties]") {
  CHECK(with_settings("SET 'a' = '1';\n-- x; y\nSELECT ';' /* ; */; -- z\n", {{"a", "it's"}}) ==
        "SET 'a' = '1';\n-- x; y\nSET 'a' = 'it''s'; SELECT ';' /* ; */; -- z\n");
  CHECK(with_settings("A; EXECUTE STATEMENT SET BEGIN B; C; END;", {{"k", "v"}}) ==
        "A; SET 'k' = 'v'; EXECUTE STATEMENT SET BEGIN B; C; END;");
}
