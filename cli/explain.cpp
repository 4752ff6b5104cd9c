// `tidemark explain`: the plan, and what the data does to it.
#include "cli/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/files.hpp"
#include "io/profile.hpp"

namespace tidemark {
namespace {

std::string problems_text(const std::vector<Problem>& problems) {
  std::string text;
  for (const Problem& problem : problems) {
    text += fmt::format("\n! {}\n", problem.title);
    for (const std::string& line : problem.lines) text += fmt::format("  {}\n", line);
    if (!problem.mend.empty()) text += fmt::format("  Mend: {}\n", problem.mend);
  }
  return text;
}

class ExplainCommand : public Command {
 public:
  void declare(Options& options) override {
    replay_.declare(options);
    options.text("--row", "N|FILE:LINE", row_, "Tell the story of one row; the first to arrive is 1");
    options.text("--window", "TIME", window_, "Tell the story of the windows that hold this time");
    options.text("--actual", "FILE", actual_,
                 "Account for how this output of the real job differs from the complete one");
    options.text("--against", "NAME|FILE", against_,
                 "Show what would change under this profile, and by which rule");
    options.number("--show", show_, "How many rows or windows of each kind to list; 5 by default");
  }

  Status run() override {
    if (!against_.empty() && !(row_ + window_ + actual_).empty())
      throw BadInput("--against goes without --row, --window and --actual");
    replay_.rereads = true;
    return replay_.for_each_plan([this](const Plan& plan) { return explain_query(plan); });
  }

 private:
  Status explain_query(const Plan& plan) {
    Explained query(replay_, plan);
    query.examples = show_;
    if (!against_.empty()) return explain_against(query, load_profile(against_));
    if (!row_.empty()) print(row_story(query, row_));
    if (!window_.empty()) print(window_story(query, window_));
    if (!actual_.empty() && queries_++ > 0) throw BadInput("--actual takes a script with one query");
    if (!actual_.empty()) return account_for_actual(query, actual_);
    if (!row_.empty() || !window_.empty()) return Status::Fine;

    print(plan_outline(query));
    std::vector<Problem> problems = plan_problems(query);
    const std::string rest =
        replay_.has_rows(plan) ? examine_data(query, problems) : "\nNo data was replayed. ";
    print(problems_text(problems) + rest);
    print(problems.empty() ? "No problem found.\n" : amount(problems.size(), "problem") + " found.\n");
    return std::ranges::any_of(problems, &Problem::stops_job) ? Status::BadInput : Status::Fine;
  }

  Replay replay_;
  std::string row_;
  std::string window_;
  std::string actual_;
  std::string against_;
  std::size_t show_ = 5;
  std::size_t queries_ = 0;
};

}  // namespace

std::string Explained::row_name(const RowPlace& place) const {
  if (place.number == 0) return fmt::format("step {}", place.step);
  std::vector<std::string> details;
  if (place.line > 0) details.push_back(origin_text(place.file, place.line, place.step));
  if (const auto& names = replay.arrival(plan).partitions[place.table]; names.size() > 1)
    details.push_back("partition " + excerpt(names[place.partition], 30));
  return details.empty() ? fmt::format("row {}", place.number)
                         : fmt::format("row {} ({})", place.number, fmt::join(details, ", "));
}

std::string Explained::node_name(const Node& node) const {
  return fmt::format("the {} at {}", operator_name(node), replay.place(node.where));
}

std::unique_ptr<Command> explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace tidemark
