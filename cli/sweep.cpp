// `tidemark sweep`: what each watermark delay loses and costs, and the smallest that will do.
#include "sim/analysis/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/arrival_options.hpp"
#include "cli/replay.hpp"
#include "cli/timeline.hpp"
#include "cli/wording.hpp"
#include "io/files.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// "0s,5s,1m", where an item may be a range: "0s..1min/5s".
std::vector<Millis> listed_delays(const std::string& text) {
  constexpr Millis most_delays = 200;
  std::vector<Millis> delays;
  const auto read = [](std::string_view part) { return option_duration("--delays", trim_blanks(part)); };
  for (const std::string_view item : split(text, ",")) {
    const std::vector<std::string_view> range = split(item, "..");
    const std::vector<std::string_view> rest = split(range.back(), "/");
    const Millis first = read(range.front());
    const Millis last = read(rest.front());
    const Millis step = rest.size() > 1 ? read(rest.back()) : std::max<Millis>((last - first) / 10, 1);
    if (range.size() > 2 || rest.size() > 2 || step == 0 || last < first)
      throw BadInput(
          fmt::format("--delays takes a list such as 0s,5s,1m or a range such as 0s..1m/5s, not '{}'", item));
    if ((last - first) / step + std::ssize(delays) >= most_delays)
      throw BadInput(fmt::format("--delays takes at most {} delays", most_delays));
    for (Millis delay = first; delay <= last; delay += step) delays.push_back(delay);
  }
  return delays;
}

std::vector<std::string> watermark_clauses(const Plan& plan, Millis delay) {
  std::vector<std::string> clauses;
  for (const Table& table : plan.tables)
    if (table.scanned && table.event_time)
      clauses.push_back(Wording::watermark_clause(table, delay) + " -- " + table.name);
  if (clauses.size() == 1) clauses.front().erase(clauses.front().rfind(" -- "));
  return clauses;
}

Json sweep_json(const Plan& plan, const Sweep& result) {
  Json json = {{"rows", result.rows}, {"complete_results", result.results}, {"delays", Json::array()}};
  for (const DelayOutcome& each : result.delays) {
    Json worst;
    if (each.worst) {
      const Column& column = plan.root.columns[each.worst->column];
      worst = {{"column", column.name},
               {"complete", value_json(each.worst->complete, column.type)},
               {"found", value_json(each.worst->found, column.type)},
               {"relative", each.worst->relative}};
    }
    const bool timed = each.timed_results > 0;
    json["delays"].push_back({{"delay_ms", each.delay},
                              {"dropped_rows", each.dropped},
                              {"late_rows", each.late},
                              {"wrong_results", each.wrong()},
                              {"missing_results", each.missing},
                              {"extra_results", each.extra},
                              {"worst_error", worst},
                              {"mean_wait_ms", timed ? Json(each.mean_wait()) : Json()},
                              {"longest_wait_ms", timed ? Json(each.longest_wait) : Json()},
                              {"peak_state", each.peak_state}});
  }
  json["allowed_late_rows"] = result.allowed;
  json["smallest_delay_ms"] = result.smallest ? Json(*result.smallest) : Json();
  json["watermarks"] =
      result.smallest ? watermark_clauses(plan, *result.smallest) : std::vector<std::string>();
  json["monotonic"] = result.monotonic;
  if (result.smallest_complete) json["smallest_complete_delay_ms"] = *result.smallest_complete;
  return json;
}

std::string sweep_table(const Plan& plan, const Sweep& result) {
  std::vector<std::vector<std::string>> lines = {{"delay", "late", "dropped", "wrong results", "worst error",
                                                  "mean wait", "longest wait", "peak state"}};
  for (const DelayOutcome& each : result.delays) {
    std::string worst = each.missing > 0 ? grouped(each.missing) + " missing" : "-";
    if (each.worst) {
      const Column& column = plan.root.columns[each.worst->column];
      worst = fmt::format("{} {} for {}", excerpt(column.name, 20), to_text(each.worst->found, column.type),
                          to_text(each.worst->complete, column.type));
    }
    const bool timed = each.timed_results > 0;
    lines.push_back({duration_text(each.delay), grouped(each.late), grouped(each.dropped),
                     fmt::format("{} of {}", grouped(each.wrong()), grouped(result.results)), worst,
                     timed ? rough_duration(each.mean_wait()) : "-",
                     timed ? rough_duration(each.longest_wait) : "-", grouped(each.peak_state)});
  }
  return aligned(lines, "", 0);
}

std::string sweep_plot(const Sweep& result) {
  constexpr std::size_t width = 50;
  const std::size_t most = std::ranges::max(result.delays, {}, &DelayOutcome::late).late;
  if (most == 0) return {};
  std::vector<std::vector<std::string>> lines;
  for (const DelayOutcome& each : result.delays) {
    const auto length = [&](std::size_t rows) { return (rows * width + most - 1) / most; };
    std::string bar(length(each.dropped), '#');
    bar.resize(length(each.late), '+');
    lines.push_back({duration_text(each.delay), fmt::format("|{} {}", bar, percent(each.late, result.rows))});
  }
  return fmt::format("\nLate, of {} (# dropped, + still counted somewhere):\n{}", amount(result.rows, "row"),
                     aligned(lines, "  "));
}

std::string sweep_advice(const Plan& plan, const Sweep& result) {
  const std::string goal =
      result.allowed == 0 ? "no row late" : "at most " + amount(result.allowed, "row") + " late";
  if (!result.smallest) return fmt::format("No delay of up to 100 years leaves {}.\n", goal);
  const auto paste = [&](Millis delay) {
    return fmt::format("  {}\n", fmt::join(watermark_clauses(plan, delay), "\n  "));
  };
  const std::string delay =
      *result.smallest % one_second == 0 || *result.smallest < one_second
          ? duration_text(*result.smallest)
          : fmt::format("{}.{:03}s", *result.smallest / one_second, *result.smallest % one_second);
  std::string text =
      result.monotonic
          ? fmt::format("The smallest delay that leaves {} is {}:\n", goal, delay)
          : fmt::format(
                "In this query, loss need not fall as the delay grows, so a smaller delay may do as "
                "well,\nand a larger one worse. A delay of {} leaves {}{}:\n",
                delay, goal, *result.smallest > 0 ? ", and 1 ms less does not" : "");
  text += paste(*result.smallest);
  if (result.smallest_complete)
    text +=
        "That still closes a session before its next row arrives, and so splits it. The smallest that does "
        "not:\n" +
        paste(*result.smallest_complete);
  return text;
}

class SweepCommand : public Command {
 public:
  void declare(Options& options) override {
    replay_.declare(options);
    options.each(
        "--delays", "LIST", [this](const std::string& text) { delays_ = listed_delays(text); },
        "The watermark delays to try, as in 0s,5s,1m or 0s..1m/5s; by default up to the smallest that will "
        "do");
    options.each(
        "--max-loss", "SHARE",
        [this](const std::string& text) { max_loss_ = option_share("--max-loss", text); },
        "The share of rows that may be late, as in 0.1%; none by default");
    options.choice("--format", {"text", "json"}, format_, "How to print the result; text by default");
    options.text("--html", "FILE", html_,
                 "Write the curves, and the replay with the script's own delay, as a page");
  }

  Status run() override {
    if (replay_.watermark_delay) throw BadInput("sweep tries its own delays; give them with --delays");
    replay_.rereads = true;
    return replay_.for_each_plan([this](const Plan& plan) { return sweep_query(plan); });
  }

 private:
  Status sweep_query(const Plan& plan) {
    if (ignores_watermarks(plan))
      note("nothing in this query waits for a watermark, so every delay gives the same result");
    const ArrivalChain arrival = replay_.undelayed(plan);
    Plan stepped = plan;
    use_watermark_steps(stepped);
    const Sweep result = sweep(stepped, arrival.open, delays_, max_loss_);
    const std::string advice = sweep_advice(plan, result);
    print(format_ == "json" ? json_page(sweep_json(plan, result)) + '\n'
                            : sweep_table(plan, result) + sweep_plot(result) + '\n' + advice);
    if (!html_.empty())
      replay_.write(html_, timeline_page(plan, *replay_.steps(plan),
                                         {.title = replay_.file(),
                                          .sql = replay_.sql(),
                                          .remark = std::string(trim_blanks(advice)),
                                          .sweep = &result}));
    return Status::Fine;
  }

  Replay replay_;
  std::vector<Millis> delays_;
  Share max_loss_ = 0;
  std::string format_;
  std::string html_;
};

}  // namespace

std::unique_ptr<Command> sweep_command() { return std::make_unique<SweepCommand>(); }

}  // namespace tidemark
