// Hints change no result. Only large state asks for them, so generated cases never do.
#include "sim/lookahead.hpp"

#include "sql/compile.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

constexpr std::int64_t hinted_rows = 7000;

Plan plan_with_many_keys(const std::string& query) {
  return compile(
      "CREATE TABLE t (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '99' MINUTE);" +
      query);
}

/// A row a second, and then an error. Keys come again after 5,000 rows. Only the last row has a v of 0.
class FailingFeed : public Feed {
 public:
  Record* next() override {
    if (++count_ > hinted_rows) throw BadInput("the file breaks off");
    record_.step.row = {Value::text("a key too long to lie inline " + std::to_string(count_ % 5000)),
                        Value::integer(hinted_rows - count_),
                        Value::timestamp(one_day + count_ * one_second)};
    return &record_;
  }

 private:
  std::int64_t count_ = 0;
  Record record_;
};

struct HintedRun : Observer {
  HintedRun(const Plan& plan, bool looks_ahead) {
    Simulator simulator(plan, *this);
    std::unique_ptr<Feed> feed = std::make_unique<FailingFeed>();
    if (looks_ahead) feed = looking_ahead(std::move(feed), simulator);
    try {
      for (;; ++step) simulator.play(feed->next()->step);
    } catch (const BadInput&) {
      simulator.play({.kind = Step::End});
    } catch (const QueryFailure&) {
      has_failed = true;
    }
    wanted_hints = simulator.wants_hints();
  }

  void changed(Op op, const Row& row) override { changes.push_back({step, op, row}); }

  std::vector<Change> changes;
  std::size_t step = 0;
  bool has_failed = false;
  bool wanted_hints = false;
};

}  // namespace

TEST_CASE("looking ahead changes neither the changelog nor the place of an error", "[sim]") {
  const std::string ranked = "SELECT k, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ";
  const auto [query, fails] = GENERATE_COPY(table<std::string, bool>({
      {"SELECT k, SUM(v) FROM t GROUP BY k", false},
      {"SELECT k, COUNT(*) FROM t WHERE 7000 / v > 0 GROUP BY k", true},
      {"SELECT k, COUNT(*) FROM SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '1' SECOND) "
       "GROUP BY k, window_start, window_end",
       false},
      {"SELECT SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 1 PRECEDING) FROM t", false},
      {"SELECT SUM(v) OVER (PARTITION BY k ORDER BY v) FROM t", false},
      {"SELECT * FROM SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '1' SECOND)", false},
      {"SELECT k FROM t EXCEPT SELECT k FROM t WHERE v = 3", false},
      {ranked + "v) AS n FROM t) WHERE n = 1", false},
      {ranked + "ts) AS n FROM t) WHERE n = 1", false},
      {"SELECT a.v, b.v FROM t a JOIN t b ON a.k = b.k", false},
      {"SELECT a.v, b.v FROM t a JOIN t b ON a.k = b.k AND a.ts BETWEEN b.ts AND b.ts + INTERVAL '1' SECOND",
       false},
  }));
  INFO(query);
  const Plan plan = plan_with_many_keys(query);
  const HintedRun plain(plan, false);
  const HintedRun hinted(plan, true);
  CHECK(hinted.wanted_hints);
  CHECK(hinted.has_failed == fails);
  CHECK(std::cmp_equal(hinted.step, hinted_rows - (fails ? 1 : 0)));
  CHECK(hinted.changes.size() >= 5000);
  CHECK((hinted.changes == plain.changes));
}
