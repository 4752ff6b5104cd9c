// `tidemark test`: holds the oracle, or an engine, to what scenarios expect.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "io/files.hpp"
#include "model/source.hpp"
#include "model/text.hpp"
#include "properties/contrast.hpp"
#include "properties/suite_run.hpp"
#include "sql/compile.hpp"

namespace tidemark {
namespace {

/// Data files may lie beside scenarios. A scenario with a slip in it still has one of these keys.
bool holds_scenarios(const std::filesystem::path& file) {
  constexpr std::size_t looked_at = 1 << 20;
  std::string head(std::min<std::size_t>(std::filesystem::file_size(file), looked_at), ' ');
  const bool was_read = !std::ifstream(file).read(head.data(), std::ssize(head)).fail();
  const auto has_key = [&](std::string_view key) { return head.contains(key); };
  if (!was_read || has_key(R"("sql")") || has_key(R"("steps")") || has_key(R"("expect")")) return true;
  note(file.string() + ": skipped, since it holds no scenario");
  return false;
}

/// The files that `paths` name, with folders opened to any depth.
std::vector<std::filesystem::path> scenario_files(const std::vector<std::string>& paths) {
  std::vector<std::filesystem::path> files;
  for (const std::string& path : paths) {
    if (!std::filesystem::is_directory(path)) {
      if (path.ends_with(".sql"))
        throw file_error(path, "test takes scenarios (.json or .jsonl); `tidemark run` takes a script");
      files.emplace_back(path);
      continue;
    }
    const auto first = static_cast<std::ptrdiff_t>(files.size());
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      const std::string extension = lower_ascii(entry.path().extension().string());
      const bool hidden = entry.path().filename().string().starts_with('.');
      if (!entry.is_directory() && !hidden && (extension == ".json" || extension == ".jsonl"))
        files.push_back(entry.path());
    }
    std::sort(files.begin() + first, files.end());
    files.erase(std::remove_if(files.begin() + first, files.end(), std::not_fn(holds_scenarios)),
                files.end());
  }
  return files;
}

/// A scenario that is ready to be answered.
struct ScenarioTest {
  const Scenario* scenario;
  std::optional<Expectation> expectation;
  std::string refusal;             ///< Why Tidemark has no plan for it, with the position.
  std::vector<std::string> rules;  ///< Those of the engine's profile that changed the expectation.
};

struct Discrepancy {
  std::optional<Difference> difference;
  std::string doubt;  ///< Why the answer may be right all the same.
};

class TestCommand : public Command {
 public:
  void declare(Options& options) override {
    options.words(
        "PATH", paths_,
        "Scenario files (.json, or .jsonl with one a line) and folders; by default, the conformance suite");
    options.text("--feature", "NAME", feature_, "Only the scenarios with this feature");
    options.text("--save", "FILE", saved_, "Keep the results, for `tidemark scoreboard`");
    options.flag("--model", model_, "Use the defining evaluator, held to its tables");
    options.flag("--update", update_,
                 "Write the answer as the expectation, where that is missing or differs");
    options.choice("--compare", {"final", "snapshots", "changelog", "ordered"}, strictest_,
                   "The strictest level to compare at; for an engine the default is snapshots");
    choice_.declare(options);
    options.settings(compile_.settings);
  }

  Status run() override {
    if (model_ && choice_.given()) throw BadInput("give --model or an engine, not both");
    if (paths_.empty() && update_) throw BadInput("--update needs the PATH of the scenarios to rewrite");
    if (paths_.empty()) paths_ = {data_folder() / "scenarios" / "conformance"};
    const std::vector<std::filesystem::path> files = scenario_files(paths_);
    for (const std::filesystem::path& file : files) require_apart(saved_, file);
    engine_ = choice_.start(model_ ? Evaluator::Model : Evaluator::Simulator);
    compile_.profile = engine_->info().profile;
    for (const std::filesystem::path& file : files) test_file(file);
    const EngineInfo& info = engine_->info();
    if (!saved_.empty())
      write_text(saved_, suite_run_text({info.name, info.version, info.profile.name, results_}));

    print_unsupported();
    std::string line = fmt::format("{} passed, {} failed", passed_, failed_);
    for (const auto& [count, what] : {std::pair(by_profile_, "right by the engine's profile"),
                                      {updated_, "updated"},
                                      {unsupported_, "unsupported"},
                                      {undecided_, "undecided"},
                                      {not_modelled_, "not modelled"},
                                      {broken_, "broke the adapter"},
                                      {unusable_, "could not be used"}})
      if (count > 0) line += fmt::format(", {} {}", count, what);
    print(line + '\n');

    if (engine_->incidents() > 0) return Status::EngineFailed;
    if (unusable_ > 0) return Status::BadInput;
    if (failed_ > 0) return Status::Different;
    if (not_modelled_ > 0) return Status::NotModelled;
    if (passed_ + by_profile_ + updated_ > 0) return Status::Fine;
    if (undecided_ > 0) throw EngineFailure("no scenario was judged: too much is unspecified");
    if (unsupported_ > 0) throw EngineFailure("no scenario was judged: the engine supports none of them");
    throw BadInput("no scenario was found");
  }

 private:
  /// Only the commonest reasons, so that they do not bury the failures.
  void print_unsupported() const {
    constexpr std::size_t most = 10;
    std::vector<std::pair<std::string, std::vector<std::string>>> reasons(unsupported_by_reason_.begin(),
                                                                          unsupported_by_reason_.end());
    std::ranges::stable_sort(reasons, std::greater(), [](const auto& each) { return each.second.size(); });
    for (const auto& [reason, names] : std::span(reasons).first(std::min(most, reasons.size())))
      print(fmt::format("UNSUPPORTED {}{}\n  {}\n", names.front(),
                        names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "", reason));
    if (reasons.size() > most)
      print(fmt::format("UNSUPPORTED for {}; --save keeps them all\n",
                        counted(reasons.size() - most, "other reason")));
  }

  void test_file(const std::filesystem::path& file) {
    std::vector<Scenario> scenarios;
    try {
      scenarios = load_scenarios(file);
    } catch (const BadInput& error) {
      note(error_text(error));
      ++unusable_;
    }
    // The oracle takes one at a time, since it throws for a step that cannot happen.
    const std::size_t batch = choice_.given() ? 32 : 1;
    rewritten_.clear();
    for (std::size_t first = 0; first < scenarios.size(); first += batch)
      test_batch(std::span(scenarios).subspan(first, std::min(batch, scenarios.size() - first)));
    if (rewritten_.empty()) return;

    const std::string old = read_text(file);
    std::vector<std::string_view> parts =
        scenarios[0].text == old ? std::vector<std::string_view>{old} : split(old, "\n");
    for (const auto& [line, text] : rewritten_) parts.at(line - 1) = text;
    write_text(file, fmt::format("{}", fmt::join(parts, "\n")));
  }

  /// Runs `work`, and counts an error against the scenario.
  template <class Work>
  void guarded(const Scenario& scenario, Work work) {
    try {
      work();
    } catch (const NotModelled& error) {
      report("NOT MODELLED", scenario, error_text(error, scenario), not_modelled_);
    } catch (const BadInput& error) {
      note(error_text(error, scenario));
      ++unusable_;
    }
  }

  void test_batch(std::span<const Scenario> scenarios) {
    std::vector<ScenarioTest> tests;
    std::vector<Case> cases;
    for (const Scenario& scenario : scenarios) guarded(scenario, [&] { prepare(scenario, tests, cases); });
    std::vector<Reply> replies;
    guarded(scenarios.front(), [&] { replies = engine_->run(cases); });
    for (std::size_t i = 0; i < replies.size(); ++i)
      guarded(*tests[i].scenario, [&] { conclude(tests[i], cases[i], replies[i]); });
  }

  void prepare(const Scenario& scenario, std::vector<ScenarioTest>& tests, std::vector<Case>& cases) const {
    ScenarioTest test{&scenario};
    Case item{with_settings(scenario.sql, compile_.settings)};
    try {
      const bool own_profile = !choice_.given() && choice_.profile.empty();
      const Profile profile = own_profile ? scenario.profile.value_or(Profile()) : compile_.profile;
      item.plan = std::make_shared<const Plan>(compile(scenario.sql, {compile_.settings, profile}));
      item.steps = read_steps(scenario, *item.plan);
      for (std::size_t i = 0; i < item.steps.size(); ++i) check_step(*item.plan, item.steps[i], i);
    } catch (const Error& error) {
      const Status status = status_of(error);
      // An engine may well know SQL that Tidemark does not.
      if (dynamic_cast<const InvalidSql*>(&error) == nullptr &&
          (status != Status::NotModelled || !choice_.given()))
        throw;
      test.refusal = error_text(error, scenario);
      item.untyped_steps = json_line(scenario.json->value("steps", Json::array()));
    }
    if (!feature_.empty() && !features_of(scenario, item.plan.get()).contains(feature_)) return;
    if (choice_.given() && !update_) expect_by_profile(test, item.sql);
    if (!test.expectation) test.expectation = expectation_of(scenario, item.plan.get());
    if (!item.plan && choice_.given() && test.expectation && !test.expectation->answer.rejected &&
        test.expectation->answer.columns.empty())
      throw BadInput("the expectation needs \"columns\", since Tidemark cannot type its rows: " +
                     test.refusal);
    tests.push_back(std::move(test));
    cases.push_back(std::move(item));
  }

  /// Where the engine's profile changes a recorded answer, the engine is held to the oracle's instead.
  void expect_by_profile(ScenarioTest& test, const std::string& sql) const try {
    const std::optional<Profile> recorded = recorded_profile(*test.scenario);
    if (!recorded || differing_rules(*recorded, compile_.profile).empty()) return;
    const Case original = case_of(*test.scenario, *recorded);
    const Level level = std::min(expectation_of(*test.scenario, original.plan.get())->level,
                                 strictest(engine_->info().observes));
    const auto answer = [&](const Profile& profile) { return answer_under(profile, sql, original.steps); };
    for (const Effect& effect : contrast(*recorded, compile_.profile, level, answer))
      test.rules.push_back(effect.rule->name);
    if (!test.rules.empty()) test.expectation = {answer(compile_.profile), level};
  } catch (const InvalidSql&) {   // NOLINT(bugprone-empty-catch): the recorded expectation stands.
  } catch (const NotModelled&) {  // NOLINT(bugprone-empty-catch)
  }

  std::optional<Expectation> expectation_of(const Scenario& scenario, const Plan* plan) const {
    try {
      auto expectation = read_expectation(scenario, plan, parse_type);
      if (!expectation && !update_) throw BadInput("the scenario has no \"expect\"; --update writes it");
      return expectation;
    } catch (const BadInput&) {
      if (!update_) throw;
      return {};  // It no longer fits the query, and is about to be replaced.
    }
  }

  Level strictest(Observed observes) const {
    if (observes == Observed::LastTable) return Level::Final;
    const Level asked = parse_level(strictest_).value_or(choice_.given() ? Level::Snapshots : Level::Ordered);
    return model_ ? std::min(asked, Level::Snapshots) : asked;
  }

  void conclude(const ScenarioTest& test, const Case& item, Reply& reply) {
    const Scenario& scenario = *test.scenario;
    if (reply.kind == Reply::Unsupported && !choice_.given()) throw NotModelled(reply.message);
    if (reply.kind == Reply::Unsupported) {
      ++unsupported_;
      unsupported_by_reason_[excerpt(reply.message, 300)].push_back(excerpt(scenario.name));
    }
    if (reply.kind == Reply::Broken) report("BROKEN", scenario, split(reply.message, "\n").front(), broken_);
    SuiteResult& result = results_.emplace_back(SuiteResult{scenario.name,
                                                            Mark::Unsupported,
                                                            features_of(scenario, item.plan.get()),
                                                            test.rules,
                                                            {},
                                                            reply.message});
    if (reply.kind == Reply::Broken) {
      result.mark = Mark::Wrong;
      result.details = result.details.substr(0, result.details.find("\n  its log ends"));
      result.scenario = json_page(*scenario.json);
    }
    if (reply.kind != Reply::Answered) return;
    if (reply.answer.columns.empty() && item.plan) reply.answer.columns = item.plan->root.columns;

    const auto [difference, doubt] =
        test.expectation ? compared(*test.expectation, item, reply) : Discrepancy();
    if (test.expectation && !difference) {
      result.mark = test.rules.empty() ? Mark::Passed : Mark::ByProfile;
      ++(test.rules.empty() ? passed_ : by_profile_);
    } else if (reply.answer.rejected && !choice_.given()) {
      // Not even --update takes a slip in the SQL for the expected result.
      report("FAILED", scenario, "the SQL is refused\n" + test.refusal, failed_);
    } else if (update_) {
      update(scenario, reply);
    } else if (!doubt.empty()) {
      report("UNDECIDED", scenario, result.details = doubt, undecided_);
    } else {
      const Plan unplanned{.root = {.columns = reply.answer.columns}};
      result.details = describe(*difference, item.plan ? *item.plan : unplanned, item.steps);
      if (!test.rules.empty())
        result.details +=
            fmt::format("the expectation follows the profile's {}\n", fmt::join(test.rules, ", "));
      if (difference->kind != Difference::Refusal) result.mark = Mark::Wrong;
      report("FAILED", scenario, result.details, failed_);
    }
    if (!saved_.empty()) add_evidence(result, scenario, item, reply, *engine_);
  }

  /// Where the expectation is one of several legal answers, an engine may give any other.
  Discrepancy compared(const Expectation& expectation, const Case& item, const Reply& reply) const {
    const Level level = std::min(expectation.level, strictest(reply.observes));
    Answer expected = expectation.answer;
    if (expected.columns.empty() && item.plan)
      expected.columns = without_names(item.plan->root.columns, reply.answer.columns);
    const auto difference = compare(expected, reply.answer, level);
    if (!difference || !item.plan ||
        (difference->kind != Difference::Tables && difference->kind != Difference::Failure))
      return {difference};
    const auto ruling_on = [&](const Answer& answer) {
      return judge(*item.plan, item.steps, answer,
                   level == Level::Final ? Observed::LastTable : Observed::EveryStep);
    };
    if (const Ruling own = ruling_on(expected); own.kind != Ruling::Legal || !own.had_choice)
      return {difference};
    if (!choice_.given()) return {};
    const Ruling ruling = ruling_on(reply.answer);
    if (ruling.kind == Ruling::Undecided) return {difference, ruling.reason};
    if (ruling.kind == Ruling::Legal) return {};
    return {difference->kind == Difference::Tables && !reply.answer.fails ? difference_in(ruling, level)
                                                                          : difference};
  }

  /// The types by which the expected rows were read, under the names that the answer chose.
  static std::vector<Column> without_names(std::vector<Column> columns, const std::vector<Column>& answered) {
    for (std::size_t i = 0; i < std::min(columns.size(), answered.size()); ++i) {
      columns[i].name = answered[i].name;
      if ((columns[i].type.is_integer() && answered[i].type.is_integer()) ||
          (columns[i].type.is_text() && answered[i].type.is_text()))
        columns[i].type = answered[i].type;
    }
    return columns;
  }

  void update(const Scenario& scenario, const Reply& reply) {
    const Json old = scenario.json->value("expect", Json::object());
    Level level = old.contains("table") ? Level::Final : Level::Changelog;
    if (old.contains("compare") && old["compare"].is_string())
      level = parse_level(old["compare"].get<std::string>()).value_or(level);
    const EngineInfo& info = engine_->info();
    rewritten_[scenario.line] = with_expectation(
        scenario, {reply.answer, std::min(level, strictest(reply.observes)), info.name + ' ' + info.version});
    report("UPDATED", scenario, "", updated_);
  }

  static void report(std::string_view verdict, const Scenario& scenario, std::string_view details,
                     std::size_t& tally) {
    ++tally;
    print(fmt::format("{} {} ({}:{})\n", verdict, excerpt(scenario.name), scenario.file, scenario.line));
    if (details.ends_with('\n')) details.remove_suffix(1);
    if (!details.empty()) print(fmt::format("  {}\n", fmt::join(split(details, "\n"), "\n  ")));
  }

  std::vector<std::string> paths_;
  bool model_ = false;
  bool update_ = false;
  std::string strictest_;
  std::string feature_;
  std::string saved_;
  EngineChoice choice_;
  CompileOptions compile_;

  std::unique_ptr<Engine> engine_;
  std::map<int, std::string> rewritten_;  ///< The current file's updated scenarios, by their lines.
  std::vector<SuiteResult> results_;
  std::map<std::string, std::vector<std::string>> unsupported_by_reason_;  ///< Names of scenarios.
  std::size_t passed_ = 0;
  std::size_t by_profile_ = 0;
  std::size_t failed_ = 0;
  std::size_t updated_ = 0;
  std::size_t unsupported_ = 0;
  std::size_t undecided_ = 0;
  std::size_t not_modelled_ = 0;
  std::size_t broken_ = 0;
  std::size_t unusable_ = 0;
};

}  // namespace

std::unique_ptr<Command> test_command() { return std::make_unique<TestCommand>(); }

}  // namespace tidemark
