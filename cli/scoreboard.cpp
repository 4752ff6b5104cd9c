// `tidemark scoreboard`: saved runs of the suite, as engines against features and laws.
#include <fmt/format.h>

#include <algorithm>
#include <kainjow/mustache.hpp>

#include "cli/command.hpp"
#include "cli/page.hpp"
#include "io/files.hpp"
#include "properties/features.hpp"
#include "properties/laws/laws.hpp"
#include "properties/suite_run.hpp"

namespace tidemark {
namespace {

namespace stencil = kainjow::mustache;

/// One engine's results in one line of the board, by their marks.
using BoardCell = std::array<std::vector<const SuiteResult*>, mark_names.size()>;

struct BoardLine {
  std::string name;
  std::string meaning;
  std::vector<BoardCell> cells;
};

struct BoardPart {
  std::string title;
  std::vector<BoardLine> lines;
};

using MarkOf = std::function<std::optional<Mark>(const SuiteResult&)>;

void add_line(BoardPart& part, BoardLine line, const std::vector<SuiteRun>& runs, const MarkOf& mark_of) {
  bool is_met = false;
  for (const SuiteRun& run : runs) {
    BoardCell& cell = line.cells.emplace_back();
    for (const SuiteResult& result : run.results)
      if (const std::optional<Mark> mark = mark_of(result)) {
        cell.at(static_cast<std::size_t>(*mark)).push_back(&result);
        is_met = true;
      }
  }
  if (is_met) part.lines.push_back(std::move(line));
}

BoardPart feature_part(const std::vector<SuiteRun>& runs) {
  BoardPart part{"Feature"};
  add_line(part, {"all scenarios"}, runs, [](const SuiteResult& result) { return result.mark; });
  std::vector<BoardLine> lines;
  for (const Feature& feature : all_features())
    lines.push_back({std::string(feature.name), std::string(feature.meaning)});
  for (const SuiteRun& run : runs)
    for (const SuiteResult& result : run.results)
      for (const std::string& name : result.features)
        if (std::ranges::count(lines, name, &BoardLine::name) == 0) lines.push_back({name});
  for (const BoardLine& line : lines)
    add_line(part, line, runs, [&](const SuiteResult& result) {
      return result.features.contains(line.name) ? std::optional(result.mark) : std::nullopt;
    });
  return part;
}

BoardPart law_part(const std::vector<SuiteRun>& runs) {
  BoardPart part{"Law"};
  for (const Law& law : laws())
    add_line(part, {std::string(law.name), std::string(law.says)}, runs,
             [&](const SuiteResult& result) -> std::optional<Mark> {
               const auto held = result.laws.find(std::string(law.name));
               if (held == result.laws.end()) return {};
               return !held->second                    ? Mark::Wrong
                      : result.mark == Mark::ByProfile ? Mark::ByProfile
                                                       : Mark::Passed;
             });
  return part;
}

std::string label_of(const SuiteRun& run) { return run.engine + ' ' + run.version; }

std::string markdown_text(std::string_view text) {
  std::string plain;
  for (const char each : text) {
    if (std::string_view("\\`*_[]<>|&").find(each) != std::string_view::npos) plain += '\\';
    plain += each == '\n' ? ' ' : each;
  }
  return plain;
}

std::string markdown_board(const std::vector<SuiteRun>& runs, const BoardPart& part) {
  std::string text = "| " + part.title + " |";
  for (const SuiteRun& run : runs) text += ' ' + markdown_text(label_of(run)) + " |";
  text += "\n|---|";
  for (std::size_t i = 0; i < runs.size(); ++i) text += "---|";
  for (const BoardLine& line : part.lines) {
    text += "\n| " + markdown_text(line.name) + " |";
    for (const auto& [passed, by_profile, unsupported, wrong] : line.cells)
      text += fmt::format(" {} / {} / {} / {} |", passed.size(), by_profile.size(), unsupported.size(),
                          wrong.empty() ? "0" : fmt::format("**{}**", wrong.size()));
  }
  return text + '\n';
}

std::string anchor_of(const SuiteRun& run, std::size_t place, const SuiteResult& result) {
  return fmt::format("run{}-{}", place, &result - run.results.data());
}

stencil::object cell_fields(const BoardCell& cell, const SuiteRun& run, std::size_t place) {
  constexpr std::array styles = {"passed", "by-profile", "unsupported", "wrong"};
  stencil::list shares;
  for (std::size_t mark = 0; mark < cell.size(); ++mark)
    if (!cell.at(mark).empty())
      shares.emplace_back(stencil::object{{"style", styles.at(mark)},
                                          {"mark", std::string(mark_names.at(mark))},
                                          {"count", std::to_string(cell.at(mark).size())}});
  stencil::list wrong;
  for (const SuiteResult* result : cell.back())
    wrong.emplace_back(stencil::object{{"name", result->name}, {"anchor", anchor_of(run, place, *result)}});
  return {{"shares", shares}, {"wrong", wrong}, {"fails", !wrong.empty()}};
}

stencil::object run_fields(const SuiteRun& run, std::size_t place) {
  std::map<std::string, std::size_t> by_rule;
  stencil::list failures;
  for (const SuiteResult& result : run.results) {
    if (result.mark == Mark::ByProfile)
      for (const std::string& rule : result.rules) ++by_rule[rule];
    if (!result.scenario.empty())
      failures.emplace_back(stencil::object{{"name", result.name},
                                            {"anchor", anchor_of(run, place, result)},
                                            {"details", result.details},
                                            {"scenario", result.scenario}});
  }
  std::vector<std::string> rules;
  rules.reserve(by_rule.size());
  for (const auto& [rule, count] : by_rule) rules.push_back(fmt::format("{} ({})", rule, count));
  return {{"label", label_of(run)},
          {"profile", run.profile},
          {"failures", failures},
          {"differs", !rules.empty()},
          {"rules", fmt::format("{}", fmt::join(rules, ", "))}};
}

std::string html_board(const std::vector<SuiteRun>& runs, const std::vector<BoardPart>& parts) {
  stencil::list engines;
  for (const SuiteRun& run : runs) engines.emplace_back(run_fields(run, engines.size()));
  stencil::list tables;
  for (const BoardPart& part : parts) {
    stencil::list lines;
    for (const BoardLine& line : part.lines) {
      stencil::list cells;
      for (const BoardCell& cell : line.cells)
        cells.emplace_back(cell_fields(cell, runs[cells.size()], cells.size()));
      lines.emplace_back(stencil::object{{"name", line.name}, {"meaning", line.meaning}, {"cells", cells}});
    }
    tables.emplace_back(stencil::object{{"title", part.title}, {"lines", lines}});
  }
  const std::string body = stencil::mustache(std::string(page_asset("scoreboard.html")))
                               .render(stencil::object{{"engines", engines}, {"tables", tables}});
  return html_document({"Tidemark scoreboard", body, {"scoreboard.css"}});
}

class ScoreboardCommand : public Command {
 public:
  void declare(Options& options) override {
    options.required("RUN", files_, "Files from `tidemark test --save`, one for each column");
    options.choice("--format", {"html", "markdown"}, format_, "A page (the default), or tables");
  }

  Status run() override {
    std::vector<SuiteRun> runs;
    runs.reserve(files_.size());
    for (const std::string& file : files_) runs.push_back(read_suite_run(file));
    const std::vector<BoardPart> parts = {feature_part(runs), law_part(runs)};
    print(format_ == "html" ? html_board(runs, parts)
                            : markdown_board(runs, parts[0]) + '\n' + markdown_board(runs, parts[1]));
    return Status::Fine;
  }

 private:
  std::vector<std::string> files_;
  std::string format_ = "html";
};

}  // namespace

std::unique_ptr<Command> scoreboard_command() { return std::make_unique<ScoreboardCommand>(); }

}  // namespace tidemark
