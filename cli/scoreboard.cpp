// `tidemark scoreboard`: saved runs of the suite, as engines against features and laws.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/page.hpp"
#include "io/files.hpp"
#include "properties/features.hpp"
#include "properties/laws/laws.hpp"
#include "properties/suite_run.hpp"

namespace tidemark {
namespace {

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
    if (std::string_view("\\`*_[]<>|&").contains(each)) plain += '\\';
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

struct MarkLook {
  std::string_view style;
  std::string_view meaning;
};
constexpr std::array<MarkLook, mark_names.size()> mark_looks = {{
    {"passed", "the expected answer"},
    {"by-profile", "another answer or type, and the right one under the engine's own rules"},
    {"unsupported", "the engine refuses the SQL, or its adapter has no translation"},
    {"wrong", "any other answer"},
}};

Html cell_html(const BoardCell& cell, const SuiteRun& run, std::size_t place) {
  Html shares;
  for (std::size_t mark = 0; mark < cell.size(); ++mark)
    if (const std::string count = std::to_string(cell.at(mark).size()); count != "0")
      shares += tag("span", count,
                    {{"class", mark_looks.at(mark).style},
                     {"style", "flex-grow:" + count},
                     {"title", mark_names.at(mark)}});
  const Html bar = tag("span.bar", shares);
  Html links;
  for (const SuiteResult* result : cell.back())
    links += tag("a", result->name, {{"href", '#' + anchor_of(run, place, *result)}});
  return tag("td", cell.back().empty() ? bar : tag("details", {tag("summary", bar), links}));
}

Html part_html(const std::vector<SuiteRun>& runs, const BoardPart& part) {
  Html headings = tag("th", part.title, {{"scope", "col"}});
  for (const SuiteRun& run : runs)
    headings += tag("th", {label_of(run), tag("small", "profile " + run.profile)}, {{"scope", "col"}});
  Html rows;
  for (const BoardLine& line : part.lines) {
    Html cells = tag("th", {line.name, tag("small", line.meaning)}, {{"scope", "row"}});
    for (std::size_t place = 0; place < runs.size(); ++place)
      cells += cell_html(line.cells[place], runs[place], place);
    rows += tag("tr", cells);
  }
  return tag("div.card.board", tag("table", {tag("thead", tag("tr", headings)), tag("tbody", rows)}));
}

Html run_html(const SuiteRun& run, std::size_t place) {
  std::map<std::string, std::size_t> by_rule;
  Html failures;
  for (const SuiteResult& result : run.results) {
    if (result.mark == Mark::ByProfile)
      for (const std::string& rule : result.rules) ++by_rule[rule];
    if (result.scenario.empty()) continue;
    failures += tag(
        "article",
        {tag("h3", {result.name, " ", tag("span.muted", "on " + label_of(run))}), tag("pre", result.details),
         tag("details", {tag("summary", "The scenario"), tag("pre", result.scenario)})},
        {{"id", anchor_of(run, place, result)}});
  }
  std::vector<std::string> rules;
  rules.reserve(by_rule.size());
  for (const auto& [rule, count] : by_rule) rules.push_back(fmt::format("{} ({})", rule, count));
  Html content = tag("h2", label_of(run));
  if (!rules.empty())
    content += tag("p", fmt::format("The rules by which scenarios differ: {}.", fmt::join(rules, ", ")));
  return tag("section.card",
             {content, failures.markup().empty() ? tag("p", "No answer is wrong.") : failures});
}

std::string html_board(const std::vector<SuiteRun>& runs, const std::vector<BoardPart>& parts) {
  Html legend;
  for (std::size_t mark = 0; mark < mark_names.size(); ++mark)
    legend += tag("div", {tag("dt", mark_names.at(mark), {{"class", mark_looks.at(mark).style}}),
                          tag("dd", mark_looks.at(mark).meaning)});
  Html body = {tag("h1", "Tidemark scoreboard"),
               tag("p",
                   "Each cell counts the scenarios that have a feature, or to which a law applies. Open a "
                   "red cell to reach its scenarios."),
               tag("dl.legend", legend)};
  for (const BoardPart& part : parts) body += part_html(runs, part);
  for (std::size_t place = 0; place < runs.size(); ++place) body += run_html(runs[place], place);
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
