#include "properties/campaign.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "io/files.hpp"
#include "properties/features.hpp"
#include "properties/process.hpp"
#include "properties/triage.hpp"
#include "sql/compile.hpp"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

/// If none of this many cases could be judged, none will.
constexpr std::uint64_t hopeless_cases = 12'000;
/// The opening cases get their answers before any failure takes time to shrink.
constexpr std::size_t first_groups_in_request = 5;
constexpr std::size_t most_groups_in_request = 8;
/// How many requests each engine may get ahead of a failure that is being shrunk.
constexpr std::uint64_t lookahead = 64;
constexpr std::size_t most_reasons = 40;

/// The cases of one query.
struct Group {
  std::uint64_t number = 0;
  bool prepared = false;
  std::optional<Sample> query;       ///< Under the default profile, to make streams for.
  std::shared_ptr<const Plan> plan;  ///< Under the engine's.
  std::set<std::string> features;
  std::string skipped;  ///< Why it is not sent, if so.
  std::uint64_t count = 0;
  std::vector<Trial> trials;
};

using Request = std::vector<Group>;

class Run {
 public:
  Run(const Campaign& campaign, const SampleSource& source, std::span<const std::unique_ptr<Engine>> engines,
      Summary& summary)
      : campaign_(campaign),
        source_(source),
        info_(engines[0]->info()),
        streams_(info_.lockstep > 0 ? info_.lockstep : streams_per_query),
        engine_count_(engines.size()),
        summary_(summary),
        triage_(summary, replay_known_faults(campaign.known, *engines[0], campaign.rigour, summary.mended),
                campaign.shrink_all),
        next_group_(campaign.only_case.value_or(0) / streams_),
        cases_left_(campaign.only_case ? 1 : campaign.cases) {}

  void work(Engine& engine) {
    try {
      for (std::size_t size = first_groups_in_request;;) {
        auto [ticket, request] = claim(size);
        if (request.empty()) return;
        const auto start = Campaign::Clock::now();
        explore(request, engine);
        // Long requests keep an engine busy, and short ones keep to the time.
        size = Campaign::Clock::now() - start < 1s ? std::min(2 * size, most_groups_in_request) : size;
        if (Campaign::Clock::now() - start > 3s) size = (size + 1) / 2;
        deliver(ticket, std::move(request), engine);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
      stopping_ = true;
      changed_.notify_all();
    }
  }

  /// Takes in what was delivered out of turn when the run stopped.
  void finish(Engine& engine) {
    for (auto& [ticket, request] : delivered_) take_in(request, engine);
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void prepare(Group& group) const {
    if (std::exchange(group.prepared, true)) return;
    group.query = source_.query(group.number);
    try {
      if (!group.query) throw NotModelled("these settings");
      const Profile& profile = info_.profile;
      group.plan = profile == Profile()
                       ? group.query->plan
                       : std::make_shared<const Plan>(compile(group.query->sql, {.profile = profile}));
    } catch (const Error&) {
      group.skipped = "the query is not modelled under these settings or this profile";
      return;
    }
    group.features = features_of(*group.plan);
    for (const std::string& name : group.features) {
      if (info_.features && std::ranges::count(*info_.features, name) == 0)
        group.skipped = "the engine does not list the feature " + name;
      if (!info_.clock && name == "processing-time") group.skipped = "the engine has no virtual clock";
    }
  }

  bool is_over() const {
    return stopping_ || cases_left_ == 0 || interrupted() || Campaign::Clock::now() >= campaign_.search_until;
  }

  std::pair<std::uint64_t, Request> claim(std::size_t size) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || next_ticket_ - next_due_ < lookahead * engine_count_; });
    Request request;
    while (request.size() < size && !is_over()) {
      Group group{.number = next_group_++, .count = streams_};
      // Cases that the engine cannot take do not count towards the limit.
      if (info_.features || !info_.clock) prepare(group);
      if (group.skipped.empty() || campaign_.only_case)
        cases_left_ -= group.count = std::min(group.count, cases_left_);
      // Along the diagonal, so that no shard gets only one kind of query.
      const std::uint64_t shards = campaign_.shard_count;
      if ((group.number + group.number / shards) % shards + 1 == campaign_.shard)
        request.push_back(std::move(group));
    }
    return {request.empty() ? 0 : next_ticket_++, std::move(request)};
  }

  void explore(Request& request, Engine& engine) const {
    std::vector<Sample> samples;
    for (Group& group : request) {
      prepare(group);
      if (!group.skipped.empty()) continue;
      std::vector<Sample> cases = info_.lockstep > 0 ? source_.cases_in_lockstep(*group.query, streams_)
                                                     : source_.cases(*group.query);
      for (Sample& sample :
           std::span(cases).subspan(campaign_.only_case.value_or(0) % streams_, group.count)) {
        sample.plan = group.plan;
        samples.push_back(group.plan == group.query->plan ? std::move(sample)
                                                          : with_steps(sample, sample.steps));
      }
    }
    if (samples.empty()) return;
    for (Trial& trial : try_samples(engine, std::move(samples), campaign_.rigour))
      std::ranges::find(request, trial.sample.number / streams_, &Group::number)
          ->trials.push_back(std::move(trial));
  }

  /// Whoever delivers the request that is due takes in all that are ready, while the others search on.
  void deliver(std::uint64_t ticket, Request request, Engine& engine) {
    std::unique_lock lock(mutex_);
    delivered_.emplace(ticket, std::move(request));
    if (ticket != next_due_) return;
    while (auto due = delivered_.extract(next_due_)) {
      lock.unlock();
      take_in(due.mapped(), engine);
      lock.lock();
      ++next_due_;
      changed_.notify_all();
    }
  }

  void take_in(Request& request, Engine& engine) {
    const auto attempt = [&](std::vector<Sample> samples) {
      if (stopping_ || interrupted() || Campaign::Clock::now() >= campaign_.shrink_until) throw OutOfTime();
      if (campaign_.progress) campaign_.progress(summary_);
      return try_samples(engine, std::move(samples), campaign_.rigour);
    };
    for (Group& group : request) {
      if (summary_.judged() >= campaign_.judged || (summary_.judged() == 0 && seen_ >= hopeless_cases)) {
        stopping_ = true;
        break;
      }
      seen_ += group.count;
      if (!group.skipped.empty()) count_unanswered(group, "skipped", group.skipped, group.count);
      for (const Trial& trial : group.trials) count(group, trial);
      for (Trial& trial : group.trials)
        if (trial.failed()) triage_.take(std::move(trial), attempt);
    }
    if (campaign_.progress) campaign_.progress(summary_);
  }

  void count_unanswered(const Group& group, const std::string& verdict, const std::string& reason,
                        std::uint64_t cases) {
    summary_.cases[verdict] += cases;
    const std::string words = verdict + ": " + excerpt(reason);
    summary_.not_judged[summary_.not_judged.size() < most_reasons || summary_.not_judged.contains(words)
                            ? words
                            : verdict + ": for other reasons"] += cases;
    if (verdict != to_string(Verdict::Undecided) &&
        std::ranges::includes(campaign_.known.features, group.features))
      for (const std::string& name : group.features) summary_.features_lost[name] += cases;
  }

  void count(const Group& group, const Trial& trial) {
    const std::string verdict(to_string(trial.verdict));
    for (std::size_t i = 0; i < trial.outcomes.size(); ++i) {
      if (trial.outcomes[i].kind != Outcome::Inapplicable)
        ++summary_.laws_applied[std::string(laws()[i].name)];
      if (trial.outcomes[i].kind == Outcome::Held) ++summary_.laws_held[std::string(laws()[i].name)];
    }
    if (trial.verdict > Verdict::Crashed)
      return count_unanswered(group, verdict,
                              trial.verdict == Verdict::Refused ? trial.cause() : trial.message, 1);
    ++summary_.cases[verdict];
    for (const std::string& name : group.features) ++summary_.features[name];
    for (const std::string& name : operator_pairs(*group.plan)) ++summary_.pairs[name];
    for (const std::string& name : trial.sample.situations.names()) ++summary_.situations[name];
  }

  const Campaign& campaign_;
  const SampleSource& source_;
  const EngineInfo info_;
  std::uint64_t streams_;  ///< For each query.
  std::size_t engine_count_;

  // For the thread that is taking results in.
  Summary& summary_;
  Triage triage_;
  std::uint64_t seen_ = 0;

  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;  ///< For all below.
  std::condition_variable changed_;
  std::uint64_t next_group_;
  std::uint64_t cases_left_;
  std::uint64_t next_ticket_ = 0;
  std::uint64_t next_due_ = 0;
  std::map<std::uint64_t, Request> delivered_;
  std::exception_ptr error_;
};

}  // namespace

void run_campaign(const Campaign& campaign, const SampleSource& source,
                  std::span<const std::unique_ptr<Engine>> engines, Summary& summary) {
  summary.engine = engines[0]->info().name;
  summary.version = engines[0]->info().version;
  Run run(campaign, source, engines, summary);
  {
    std::vector<std::jthread> others;
    for (const auto& engine : engines.subspan(1)) others.emplace_back([&] { run.work(*engine); });
    run.work(*engines[0]);
  }
  run.finish(*engines[0]);
}

}  // namespace tidemark
