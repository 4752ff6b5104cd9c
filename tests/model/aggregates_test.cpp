// Holds the accumulators that retract to a fresh one over the values that remain.
#include <random>
#include <ranges>

#include "model/aggregate.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

TEST_CASE("an extreme follows additions, retractions and merges", "[model]") {
  const std::string name = GENERATE("MIN", "MAX", "FIRST_VALUE", "LAST_VALUE");
  const std::size_t values = GENERATE(3, 500);
  const AggregateCall call = aggregate_call(name, {column_ref(0, {Type::Int})}, false, {});
  const std::unique_ptr<Accumulators> kept = call.start(Retracts::Any);
  kept->extend(2);
  std::array<std::map<std::uint64_t, Row>, 2> plain;  // By arrival
  std::minstd_rand random(1);                         // The same changes in every run
  for (std::uint64_t turn = 1; turn < 4000; ++turn) {
    const std::size_t group = random() % 2;
    auto& rows = plain[group];
    const bool grows = turn / 300 % 2 == 0;
    if (random() % 100 == 0) {
      kept->merge(group, *kept, 1 - group);
      kept->reset(1 - group);
      rows.merge(plain[1 - group]);
    } else if (rows.empty() || random() % 4 < (grows ? 3U : 1U)) {
      kept->add(group, rows[turn] = {Value::integer(random() % values)}, turn);
    } else {
      const Row gone = random() % 3 == 0 ? Row{kept->result(group)}
                                         : std::next(rows.begin(), random() % rows.size())->second;
      kept->retract(group, gone);
      rows.erase(std::ranges::find_if(rows, [&](const auto& each) { return each.second == gone; }));
    }
    if (kept->result(group) != call.result({std::from_range, std::views::values(rows)}))
      FAIL(name << " of " << values << " values, turn " << turn);
  }
}

TEST_CASE("a sum that passed 128 bits comes back when its rows are retracted", "[model]") {
  const Type type{Type::Decimal, 38, GENERATE(0, 38)};
  const Int128 sign = GENERATE(1, -1);
  const Row huge = {Value::decimal({sign * static_cast<Int128>(9e37), type.scale})};
  const auto kept = aggregate_call("SUM", {column_ref(0, type)}, false, {}).start(Retracts::Any);
  kept->extend(1);
  for (std::uint64_t arrival = 1; arrival <= 4; ++arrival) kept->add(0, huge, arrival);
  CHECK(kept->result(0).is_null());
  for (int turn = 0; turn < 3; ++turn) kept->retract(0, huge);
  CHECK(kept->result(0) == huge.front());
}

TEST_CASE("an extreme follows a frame that slides", "[model]") {
  const std::string name = GENERATE("MIN", "MAX", "FIRST_VALUE", "LAST_VALUE");
  const std::size_t values = GENERATE(3, 500);
  const AggregateCall call = aggregate_call(name, {column_ref(0, {Type::Int})}, false, {});
  const std::unique_ptr<Accumulators> kept = call.start(Retracts::Oldest);
  kept->extend(2);
  std::vector<Row> frame;
  std::minstd_rand random(1);
  for (std::uint64_t turn = 1; turn < 4000; ++turn) {
    const bool grows = turn / 100 % 2 == 0;
    if (frame.empty() || random() % 5 < (grows ? 3U : 1U)) {
      frame.push_back({random() % 8 == 0 ? Value() : Value::integer(random() % values)});
      kept->add(0, frame.back(), turn);
    } else {
      kept->retract(0, frame.front());
      frame.erase(frame.begin());
    }
    kept->reset(1);
    kept->merge(1, *kept, 0);
    if (kept->result(0) != call.result(frame) || kept->result(1) != call.result(frame))
      FAIL(name << " of " << values << " values, turn " << turn);
  }
}
