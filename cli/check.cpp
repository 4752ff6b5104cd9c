// `tidemark check`: generated cases against an engine, or the simulator against the model.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <charconv>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "cli/check_reports.hpp"
#include "cli/command.hpp"
#include "io/files.hpp"
#include "model/text.hpp"
#include "properties/campaign.hpp"
#include "properties/features.hpp"
#include "properties/process.hpp"

namespace tidemark {
namespace {

using namespace std::chrono_literals;
using Instant = Campaign::Clock::time_point;

// With no limit given, a run ends within a minute whatever the engine does.
constexpr std::uint64_t usual_cases = 20'000;
constexpr auto usual_search = 45s;
constexpr auto usual_shrinking = 53s;
constexpr auto usual_end = 56s;

constexpr std::uint64_t most_jobs = 256;
constexpr std::uint64_t most_rows = 1000;

/// Interrupts the run at a time, unless it is destroyed first.
class Alarm {
 public:
  explicit Alarm(Instant time)
      : thread_([this, time](const std::stop_token& stop) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any().wait_until(lock, stop, time, [] { return false; });
          if (stop.stop_requested() || interrupted()) return;
          rang_ = true;
          interrupt();
        }) {}

  bool rang() const { return rang_; }

 private:
  std::atomic<bool> rang_ = false;
  std::jthread thread_;
};

/// Tells of each finding as it comes and saves it, and on a terminal keeps a line of progress.
class Progress {
 public:
  explicit Progress(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void operator()(const Summary& summary) {
    const Instant now = Campaign::Clock::now();
    if (now < due_) return;
    due_ = now + 250ms;
    clear();
    if (told_ < summary.findings.size()) write_reports(summary, folder_);
    for (; told_ < summary.findings.size(); ++told_)
      if (const Finding& finding = summary.findings[told_]; summary.base_of(finding) == nullptr)
        note(fmt::format("found {}{}", finding.name, finding.known.empty() ? "" : " (known)"));
    if (isatty(STDERR_FILENO) != 0)
      fmt::print(stderr, "{}s, {}", (now - start_) / 1s, excerpt(cases_text(summary), 68));
  }

  static void clear() {
    if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "\r\033[K");
  }

 private:
  std::filesystem::path folder_;
  Instant start_ = Campaign::Clock::now();
  Instant due_;
  std::size_t told_ = 0;
};

class CheckCommand : public Command {
 public:
  void declare(Options& options) override {
    options.words("FILE", files_,
                  "A script or scenario whose query to keep; with --merge, the shards' folders");
    engine_.declare(options);
    options.number("--seed", samples_.seed, "Another seed gives other cases (default 1)");
    options.number("--cases", cases_, "Stop after this many cases");
    options.duration("--time", time_, "Stop after this long");
    options.number("--case", campaign_.only_case, "Run only the case with this number");
    options.text("--out", "DIR", folder_, "Where findings and reports go (default tidemark-out)");
    options.text("--html", "FILE", html_, "Write the first failure as a page to step through");
    options.settings(samples_.settings);
    options.choice("--compare", {"final", "snapshots", "changelog", "ordered"}, level_,
                   "What must agree with the oracle (default snapshots)");
    options.number("--rows", samples_.stream.rows, "The most rows in a stream (default 12)");
    options.duration("--disorder", samples_.stream.disorder, "How far a row may be behind the latest");
    options.duration("--lag", samples_.stream.lag, "How far the watermark trails the latest row");
    options.text("--known-faults", "FILE", known_file_,
                 "Faults that do not fail the run, or 'none' (default: a bundled engine's)");
    options.flag("--shrink-all", campaign_.shrink_all,
                 "Shrink even the failures that look like an earlier one");
    options.number("--jobs", jobs_,
                   "Engines to run side by side (default 1, or a thread a core with no engine)");
    options.each(
        "--shard", "K/N", [this](const std::string& text) { choose_shard(text); },
        "Run only the Kth of N parts of the cases");
    options.flag("--merge", merge_, "Add up the summaries of shards instead");
  }

  Status run() override {
    if (merge_) return merge();
    if (files_.size() > 1) throw BadInput("check takes one FILE");
    const std::optional<SampleSource> source = load_source();
    if (!source) return load_status_;
    plan_campaign();
    Summary summary{.seed = samples_.seed,
                    .command = command_line(),
                    .engine_arguments = engine_.arguments(),
                    .shard_count = campaign_.shard_count,
                    .shards = {campaign_.shard}};
    std::filesystem::create_directories(folder_);
    search(*source, summary);
    return report(summary);
  }

 private:
  void choose_shard(const std::string& text) {
    const std::vector<std::string_view> parts = split(text, "/");
    const auto read = [](std::string_view digits, std::uint64_t& number) {
      return std::from_chars(digits.begin(), digits.end(), number).ptr == digits.end() && !digits.empty();
    };
    campaign_.shard = 0;
    if (parts.size() != 2 || !read(parts[0], campaign_.shard) || !read(parts[1], campaign_.shard_count) ||
        campaign_.shard < 1 || campaign_.shard > campaign_.shard_count || campaign_.shard_count > 1'000'000)
      throw BadInput(
          fmt::format("--shard takes K/N, with K from 1 to N and N up to a million, not '{}'", text));
  }

  std::optional<SampleSource> load_source() {
    if (samples_.stream.rows < 1 || samples_.stream.rows > most_rows)
      throw BadInput(fmt::format("--rows takes 1 to {}", most_rows));
    if (files_.empty()) return SampleSource(samples_);
    const std::string& file = files_[0];
    std::optional<Scenario> scenario;
    if (file.ends_with(".json")) scenario = load_scenarios(file).front();
    samples_.sql = scenario ? scenario->sql : read_text(file);
    try {
      if (samples_.sql.empty()) throw BadInput("there is no query");
      return SampleSource(samples_);
    } catch (const Error& error) {
      note(scenario ? error_text(error, *scenario) : error_text(error, file, samples_.sql));
      load_status_ = status_of(error);
      return {};
    }
  }

  bool is_limited() const { return cases_ || time_; }

  void plan_campaign() {
    if (cases_ == 0U || time_ == 0) throw BadInput("--cases and --time take more than 0");
    if (jobs_ && (*jobs_ < 1 || *jobs_ > most_jobs))
      throw BadInput(fmt::format("--jobs takes 1 to {}", most_jobs));
    if (campaign_.only_case && campaign_.shard_count > 1) throw BadInput("give --case or --shard, not both");
    const auto mini_batch = samples_.settings.find("table.exec.mini-batch.enabled");
    const bool batching = mini_batch != samples_.settings.end() && lower_ascii(mini_batch->second) == "true";
    campaign_.rigour = {
        parse_level(level_).value_or(batching && engine_.given() ? Level::Final : Level::Snapshots),
        !engine_.given()};
    campaign_.cases = cases_.value_or(Campaign::unlimited);
    if (!is_limited()) {
      campaign_.judged = usual_cases;
      campaign_.search_until = start_ + usual_search;
      campaign_.shrink_until = start_ + usual_shrinking;
    } else if (time_) {
      campaign_.search_until = start_ + std::chrono::milliseconds(*time_);
      campaign_.shrink_until = campaign_.search_until +
                               std::chrono::milliseconds(std::clamp(*time_ / 10, 5 * one_second, one_minute));
    }
    const std::filesystem::path bundled =
        data_folder() / "adapters" / engine_.engine.substr(0, engine_.engine.find('@')) / "known-faults.json";
    if (known_file_.empty() && files_.empty() && !engine_.engine.empty() && std::filesystem::exists(bundled))
      known_file_ = bundled;
    if (!known_file_.empty() && known_file_ != "none") campaign_.known = load_known_faults(known_file_);
    campaign_.progress = Progress(folder_);
  }

  /// With all the options that decide what a case is, and how it is judged.
  std::string command_line() const {
    std::vector<std::string> words = {"tidemark check"};
    for (const std::string& file : files_) words.push_back(shell_quoted(file));
    if (!engine_.arguments().empty()) words.push_back(engine_.arguments());
    for (const auto& [key, value] : samples_.settings)
      words.push_back("--set " + shell_quoted(fmt::format("{}={}", key, value)));
    const StreamOptions& stream = samples_.stream;
    if (stream.rows != StreamOptions().rows) words.push_back(fmt::format("--rows {}", stream.rows));
    if (stream.disorder) words.push_back("--disorder " + duration_text(*stream.disorder));
    if (stream.lag) words.push_back("--lag " + duration_text(*stream.lag));
    if (!level_.empty()) words.push_back("--compare " + level_);
    return fmt::format("{} --seed {}", fmt::join(words, " "), samples_.seed);
  }

  std::vector<std::unique_ptr<Engine>> start_engines() const {
    const std::uint64_t jobs =
        jobs_.value_or(engine_.given() ? 1 : std::max(1U, std::thread::hardware_concurrency()));
    std::vector<std::unique_ptr<Engine>> engines;
    // The first may have to build the adapter, so only the rest start side by side.
    const auto start = [&] { return engine_.start(); };
    engines.push_back(start());
    std::vector<std::future<std::unique_ptr<Engine>>> starting;
    while (starting.size() + 1 < jobs) starting.push_back(std::async(std::launch::async, start));
    for (auto& engine : starting) engines.push_back(engine.get());
    for (const std::string& name : engines[0]->info().features.value_or(std::vector<std::string>()))
      if (const std::string complaint = unknown_feature(name); !complaint.empty())
        note("in the adapter's hello: " + complaint);
    return engines;
  }

  void search(const SampleSource& source, Summary& summary) const {
    defer_interrupts();
    std::optional<Alarm> alarm;
    if (!is_limited()) alarm.emplace(start_ + usual_end);
    std::vector<std::unique_ptr<Engine>> engines;
    try {
      engines = start_engines();
      run_campaign(campaign_, source, engines, summary);
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): it is noted below.
    } catch (const EngineFailure& failure) {
      if (engines.empty()) throw;
      summary.engine_failure = failure.what();
    }
    Progress::clear();
    const bool timed_out = alarm && alarm->rang();
    if (timed_out && summary.judged() == 0)
      summary.engine_failure = "the engine gave no answer within a minute; --time or --cases waits longer";
    summary.interrupted = interrupted() && !timed_out;
    std::size_t incidents = 0;
    for (const auto& engine : engines) incidents += engine->incidents();
    if (incidents > 0 && summary.engine_failure.empty())
      summary.engine_failure = "the adapter had to be restarted " + counted(incidents, "time");
  }

  Status merge() const {
    if (files_.empty())
      throw BadInput("--merge needs the folders of the shards, or their summary.json files");
    std::vector<Summary> shards;
    shards.reserve(files_.size());
    for (const std::filesystem::path path : files_)
      shards.push_back(read_summary(std::filesystem::is_directory(path) ? path / "summary.json" : path));
    return report(merged(shards));
  }

  Status report(const Summary& summary) const {
    write_reports(summary, folder_);
    if (!html_.empty()) write_timeline(summary, html_);
    print(terminal_report(summary, folder_));
    note("reports are in " + folder_);
    if (!summary.engine_failure.empty()) throw EngineFailure(summary.engine_failure);
    if (summary.found_difference()) return Status::Different;
    if (summary.interrupted) throw Interrupted();
    // A shard of a short run may have been given nothing.
    if (summary.judged() == 0 && (merge_ || summary.shard_count == 1 || !summary.cases.empty()))
      throw EngineFailure("no case was judged");
    return Status::Fine;
  }

  Instant start_ = Campaign::Clock::now();
  std::vector<std::string> files_;
  EngineChoice engine_;
  SampleOptions samples_;
  Campaign campaign_;
  std::optional<std::uint64_t> cases_;
  std::optional<Millis> time_;
  std::optional<std::uint64_t> jobs_;
  std::string folder_ = "tidemark-out";
  std::string level_;
  std::string known_file_;
  std::string html_;
  bool merge_ = false;
  Status load_status_ = Status::Fine;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace tidemark
