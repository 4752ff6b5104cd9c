// Checks an engine that lives in this process, with Tidemark as a library.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "properties/campaign.hpp"

using namespace tidemark;

namespace {

constexpr const char* count_per_window = R"(
  CREATE TABLE clicks (ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK());
  SELECT window_start, COUNT(*) AS n FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY window_start, window_end;)";

/// Runs that one query. A window closes `early` milliseconds before its end; 1 is right.
class WindowCounter : public Engine {
 public:
  explicit WindowCounter(Millis early) : early_(early) {}

  const EngineInfo& info() const override { return info_; }

  std::vector<Reply> run(std::span<const Case> cases) override {
    std::vector<Reply> replies;
    for (const Case& each : cases) replies.push_back({.answer = play(each.steps)});
    return replies;
  }

 private:
  Answer play(const std::vector<Step>& steps) const {
    constexpr Millis size = 10 * one_second;
    Answer answer;
    std::map<Millis, std::int64_t> counts;
    Millis watermark = no_watermark;
    const auto is_closed = [&](Millis start) { return start + size - early_ <= watermark; };
    for (std::size_t number = 0; number < steps.size(); ++number) {
      const Step& step = steps[number];
      if (step.kind == Step::Change) {
        const Millis start = floor_div(step.row[0].millis(), size) * size;
        if (!is_closed(start)) ++counts[start];
      }
      if (step.kind == Step::Watermark) watermark = std::max(watermark, step.time);
      if (step.kind == Step::End) watermark = end_of_time;
      while (!counts.empty() && is_closed(counts.begin()->first)) {
        const auto [start, count] = *counts.begin();
        answer.changelog.push_back({number, Op::Insert, {Value::timestamp(start), Value::integer(count)}});
        counts.erase(start);
      }
    }
    return answer;
  }

  Millis early_;
  EngineInfo info_{"window-counter", "1.0"};
};

Summary checked(std::unique_ptr<Engine> engine) {
  Summary summary;
  run_campaign({.cases = 1000}, SampleSource({.sql = count_per_window}), {&engine, 1}, summary);
  return summary;
}

}  // namespace

TEST_CASE("the engine agrees with the oracle") {
  const Summary summary = checked(std::make_unique<WindowCounter>(1));
  for (const Finding& finding : summary.findings) FAIL_CHECK(finding.steps << '\n' << finding.difference);
  CHECK(summary.judged() >= 1000);
}

TEST_CASE("an engine that closes windows 1 ms late is caught") {
  CHECK(checked(std::make_unique<WindowCounter>(0)).found_difference());
}
