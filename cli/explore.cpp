// `tidemark explore`: the last tables that a few rows can give, whatever their order and their watermarks.
#include "sim/analysis/explore.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/replay_files.hpp"
#include "cli/wording.hpp"
#include "io/files.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// "1 2 3 W(09:09:30) 4 end".
std::string schedule_text(const Plan& plan, const Ending& ending, bool names_tables) {
  const Wording words(plan);
  std::vector<std::string> parts;
  auto row = ending.rows.begin();
  for (const Step& step : ending.steps) {
    if (step.kind == Step::Change) parts.push_back(std::to_string(*row++ + 1));
    if (step.kind == Step::End) parts.emplace_back("end");
    if (step.kind == Step::Watermark)
      parts.push_back(fmt::format("[watermark {}{}]",
                                  names_tables ? "of " + plan.tables[step.table].name + ' ' : "",
                                  words.time(step.time)));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

/// The first table whole, and any other by how it differs from the first.
std::string ending_table(const Plan& plan, const Ending& ending, const Ending& first) {
  if (ending.fails) return "  The query stops: " + *ending.fails + '\n';
  const Wording words(plan);
  std::vector<std::vector<std::string>> lines;
  const auto add = [&](const std::string& sign, std::vector<std::string> cells) {
    for (std::string& cell : cells) cell = excerpt(cell, 30);
    cells.insert(cells.begin(), sign);
    lines.push_back(std::move(cells));
  };
  const auto add_rows = [&](const std::string& sign, const Bag& rows) {
    for (const Row& row : rows) add(sign, words.cells(row, plan.root.columns));
  };
  if (&ending == &first) {
    add(" ", names_of(plan.root.columns));
    add_rows(" ", ending.table);
  } else {
    add_rows("-", bag_difference(first.table, ending.table));
    add_rows("+", bag_difference(ending.table, first.table));
  }
  return aligned(lines, "  ");
}

class ExploreCommand : public Command {
 public:
  void declare(Options& options) override {
    replay_.declare_input(options);
    options.duration("--disorder", options_.disorder,
                     "No row passes one that is more than this earlier; any order by default");
    options.number("--limit", options_.limit,
                   "How many partial replays to make before sampling; 1000000 by default");
    options.number("--seed", options_.seed, "The seed of the samples");
    options.number("--show", show_, "How many tables to print as text; 10 by default");
    options.choice("--format", {"text", "json"}, format_, "How to print the result; text by default");
    options.text("--save", "DIR", folder_, "Write the schedule of each table that is shown as a scenario");
  }

  Status run() override {
    replay_.arrival_options.shared_watermark = true;
    replay_.arrival_options.idle_timeout = 0;
    return replay_.for_each_plan([this](const Plan& plan) { return explore_query(plan); });
  }

 private:
  Status explore_query(const Plan& plan) {
    std::vector<Step> steps;
    std::vector<std::vector<std::string>> rows;
    const Wording words(plan);
    for (const auto feed = replay_.steps(plan);
         const Record* record = rows.size() > max_explored_rows ? nullptr : feed->next();) {
      const Step& step = steps.emplace_back(record->step);
      if (step.kind != Step::Change) continue;
      rows.push_back({std::to_string(rows.size() + 1),
                      origin_text(record->file, record->line, steps.size() - 1),
                      fmt::format("{} {}{}", plan.tables[step.table].name,
                                  step.op == Op::Insert ? "" : to_string(step.op), words.row(step))});
    }
    const Exploration found = explore(plan, steps, options_);
    Plan stepped = plan;
    use_watermark_steps(stepped);
    print(format_ == "json" ? json_page(exploration_json(stepped, found)) + '\n'
                            : exploration_text(plan, found, rows));
    if (!found.has_given_order)
      note(
          fmt::format("the rows are more than {} out of order as they stand, so their own order is not among "
                      "these; raise --disorder to include it",
                      duration_text(*options_.disorder)));
    for (std::size_t i = 0; !folder_.empty() && i < std::min(show_, found.endings.size()); ++i)
      save_scenario(fmt::format("{}/table-{}.json", folder_, i + 1), replay_, stepped,
                    found.endings[i].steps);
    return Status::Fine;
  }

  static Json exploration_json(const Plan& plan, const Exploration& found) {
    Json json = {{"exhaustive", found.samples == 0}, {"tables", Json::array()}};
    for (const Ending& ending : found.endings) {
      Json each = {{"table", Json::array()}, {"steps", steps_json(ending.steps, plan)}};
      for (const Row& row : ending.table) each["table"].push_back(row_json(row, plan.root.columns));
      if (ending.fails) each["fails"] = *ending.fails;
      json["tables"].push_back(std::move(each));
    }
    return json;
  }

  std::string exploration_text(const Plan& plan, const Exploration& found,
                               const std::vector<std::vector<std::string>>& rows) const {
    const std::size_t count = found.endings.size();
    const bool names_tables = std::ranges::count(plan.tables, true, &Table::scanned) > 1;
    std::string text = "Rows:\n" + aligned(rows, "  ");
    for (std::size_t i = 0; i < std::min(show_, count); ++i)
      text += fmt::format("\nTable {}{}, from the schedule: {}\n{}", i + 1, i > 0 ? " (against table 1)" : "",
                          schedule_text(plan, found.endings[i], names_tables),
                          ending_table(plan, found.endings[i], found.endings.front()));
    if (count > show_)
      text += fmt::format("\n... and {} more; --show N prints them.\n", grouped(count - show_));
    const std::string orders =
        options_.disorder ? "order within " + duration_text(*options_.disorder) : "order";
    if (found.samples > 0)
      return text +
             fmt::format(
                 "\n{} in {}. This is no proof, and there may be others: the search\nwas past its limit. "
                 "Give fewer rows, a smaller --disorder or a larger --limit.\n",
                 amount(count, "last table"), amount(found.samples, "sampled schedule"));
    return text + fmt::format("\nProved: every {} and every placement of watermarks gives {}.\n", orders,
                              count == 1 ? "the same last table"
                                         : fmt::format("one of these {} last tables", grouped(count)));
  }

  Replay replay_;
  ExploreOptions options_;
  std::size_t show_ = 10;
  std::string format_;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> explore_command() { return std::make_unique<ExploreCommand>(); }

}  // namespace tidemark
