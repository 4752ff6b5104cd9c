#include "properties/adapter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/plan_json.hpp"
#include "io/profile.hpp"
#include "io/scenario.hpp"
#include "model/text.hpp"
#include "properties/process.hpp"
#include "sql/compile.hpp"

namespace tidemark {
namespace {

constexpr std::uint64_t most_in_lockstep = 1000;

/// The adapter did something after which its output cannot be trusted.
struct Misbehaviour : std::runtime_error {
  using runtime_error::runtime_error;
};

Misbehaviour bad_line(std::string_view complaint, std::string_view line) {
  return Misbehaviour(fmt::format("{}\n  it wrote: {}", complaint, excerpt(line, 300)));
}

Observed read_observes(const Json& json, Observed otherwise) {
  if (!json.contains("observes")) return otherwise;
  if (json["observes"] != "steps" && json["observes"] != "final")
    throw BadInput(R"("observes" is "steps" or "final")");
  return json["observes"] == "steps" ? Observed::EveryStep : Observed::LastTable;
}

EngineInfo read_hello(const Json& json, const std::optional<Profile>& profile) {
  if (json.value("protocol", 0) != protocol_version)
    throw BadInput(fmt::format("it must have \"protocol\": {}", protocol_version));
  EngineInfo info{excerpt(json.at("engine").get<std::string>()),
                  excerpt(json.value("version", "unversioned")),
                  profile ? *profile : read_profile(json.value("profile", Json("flink"))),
                  read_observes(json, Observed::EveryStep)};
  if (json.contains("features") && !json["features"].is_null())
    info.features = json["features"].get<std::vector<std::string>>();
  info.clock = json.value("clock", true);
  info.plan = json.value("plan", true);
  if (json.contains("dialect")) {
    if (json["dialect"] != "postgres-streaming" && json["dialect"] != "postgres-batch")
      throw BadInput(R"("dialect" is "postgres-streaming" or "postgres-batch")");
    info.dialect = json["dialect"] == "postgres-batch" ? Dialect::Batch : Dialect::Streaming;
  }
  if (info.dialect == Dialect::Batch) info.observes = Observed::LastTable;
  info.lockstep = json.value("lockstep", std::uint64_t{0});
  if (info.lockstep > most_in_lockstep)
    throw BadInput(fmt::format(R"("lockstep" is at most {})", most_in_lockstep));
  return info;
}

Reply read_reply(const Json& json, const Case& item, const EngineInfo& info) {
  if (json.contains("unsupported"))
    return {.kind = Reply::Unsupported, .message = json["unsupported"].get<std::string>()};
  Reply reply{.answer = read_answer(json, item.plan.get(), parse_type),
              .observes = read_observes(json, info.observes)};
  if (reply.observes == Observed::LastTable) {
    for (Change& change : reply.answer.changelog)
      change.step = std::max<std::size_t>(item.steps.size(), 1) - 1;
  } else if (json.contains("changelog") && json["changelog"].is_array() && item.plan) {
    for (const Json& change : json["changelog"])
      if (!change.contains("step") || change["step"] >= std::max<std::size_t>(item.steps.size(), 1))
        throw BadInput(
            fmt::format("each change needs a \"step\" below {}; steps count from 0", item.steps.size()));
  }
  return reply;
}

/// Throws Untranslatable.
Json translation_json(const Case& item, Dialect dialect) {
  if (!item.plan) throw Untranslatable("SQL that Tidemark cannot plan");
  const Translation translation = translate(*item.plan, item.steps, dialect);
  Json json = {{"setup", translation.setup}, {"query", translation.query}};
  if (dialect == Dialect::Streaming) json["steps"] = translation.steps;
  return json;
}

class Adapter : public Engine {
 public:
  explicit Adapter(AdapterOptions options) : options_(std::move(options)) { start(); }
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter() override {
    if (process_) process_->stop(std::chrono::seconds(interrupted() ? 0 : 2));
  }

  const EngineInfo& info() const override { return info_; }
  std::size_t incidents() const override { return incidents_; }

  std::vector<Reply> run(std::span<const Case> cases) override {
    std::vector<Reply> replies(cases.size());
    Pending pending;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const bool ticks = std::ranges::contains(cases[i].steps, Step::Clock, &Step::kind);
      if (ticks && !info_.clock) {
        replies[i] = {.kind = Reply::Unsupported, .message = "the engine has no virtual clock"};
        continue;
      }
      try {
        Question question{&cases[i], &replies[i],
                          info_.dialect ? translation_json(cases[i], *info_.dialect) : Json()};
        pending.emplace(next_id_++, std::move(question));
      } catch (const Untranslatable& part) {
        replies[i] = {.kind = Reply::Unsupported,
                      .message = std::string("no translation for ") + part.what()};
      }
    }
    // After an incident the cases go one at a time, to find the one that causes it.
    for (bool singly = false; !pending.empty();) {
      Pending sent;
      singly ? void(sent.insert(pending.extract(pending.begin()))) : sent.swap(pending);
      const bool alone = sent.size() == 1;
      if (!process_) start();
      try {
        ask(sent);
      } catch (const Misbehaviour& incident) {
        const std::string report = give_up(incident);
        if (++incidents_ > options_.restarts)
          throw EngineFailure(
              fmt::format("{}\ngiving up after {}", report, counted(options_.restarts, "restart")));
        note(report);
        if (alone && !sent.empty()) {
          *sent.begin()->second.reply = {.kind = Reply::Broken, .message = report};
        } else {
          pending.merge(sent);
        }
        singly = !alone;
      }
    }
    return replies;
  }

 private:
  struct Question {
    const Case* item;
    Reply* reply;
    Json translation;
  };
  using Pending = std::map<std::int64_t, Question>;

  void start() {
    process_ = std::make_unique<Process>(options_.command);
    process_->send(json_line({{"request", "hello"}, {"protocol", protocol_version}}) + '\n');
    try {
      receive("its hello", [&](const Json& json) { info_ = read_hello(json, options_.profile); });
    } catch (const Misbehaviour& incident) {
      throw EngineFailure(give_up(incident));
    }
  }

  /// Takes each case out of `waiting` as it is answered.
  void ask(Pending& waiting) {
    Json cases = Json::array();
    for (const auto& [id, question] : waiting) {
      const Case& item = *question.item;
      Json& json = cases.emplace_back(Json{{"id", id}, {"sql", sql_json(item.sql)}});
      json["steps"] = item.plan ? steps_json(item.steps, *item.plan) : parse_json(item.untyped_steps);
      if (item.plan && info_.plan) json["plan"] = plan_json(*item.plan);
      if (info_.dialect) json["translation"] = question.translation;
    }
    process_->send(R"({"request":"run","cases":)" + json_line(cases) + "}\n");
    while (!waiting.empty()) {
      receive(fmt::format("the reply to case {}", waiting.begin()->first), [&](const Json& json) {
        if (!json.contains("id") || !json["id"].is_number_integer())
          throw BadInput(R"(it needs the number "id" of its case)");
        const auto question = waiting.find(json["id"].get<std::int64_t>());
        if (question == waiting.end()) throw BadInput(R"(its "id" is repeated, or was never sent)");
        *question->second.reply = read_reply(json, *question->second.item, info_);
        waiting.erase(question);
      });
    }
    if (std::string extra;
        process_->read_line(extra, {}) == Process::Event::Line && !trim_blanks(extra).empty())
      throw bad_line("the adapter wrote more replies than there were cases; is an \"id\" repeated?", extra);
  }

  /// Gives the next line to `take`, which may throw BadInput.
  template <class Take>
  void receive(const std::string& awaited, Take take) {
    const std::string line = next_line(awaited);
    Json json;
    try {
      json = parse_json(line);
    } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): it is no object, which is told below.
    }
    if (!json.is_object())
      throw bad_line(
          fmt::format(
              "the adapter wrote a line that is no JSON object in place of {}; its log belongs on stderr",
              awaited),
          line);
    const auto broke = [&](const std::string& cause) {
      return bad_line("the adapter's reply breaks the protocol: " + cause, line);
    };
    try {
      take(json);
    } catch (const BadJson& error) {
      throw broke(error.what() + (error.pointer.empty() ? "" : ", at " + error.pointer));
    } catch (const BadInput& error) {
      throw broke(error.what());
    } catch (const Json::exception& error) {
      throw broke(error.what());
    }
  }

  std::string next_line(const std::string& awaited) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(options_.timeout);
    std::string line;
    Process::Event event = Process::Event::Line;
    // Blank lines are harmless, but an endless run of them is a hang.
    while (event == Process::Event::Line && trim_blanks(line).empty())
      event = std::chrono::steady_clock::now() < deadline ? process_->read_line(line, deadline)
                                                          : Process::Event::TimedOut;
    std::string complaint;
    switch (event) {
      case Process::Event::Line: return line;
      case Process::Event::Ended:
        complaint = fmt::format("the adapter ended with status {} before {}",
                                process_->stop(std::chrono::seconds(1)), awaited);
        break;
      case Process::Event::TimedOut:
        complaint = fmt::format(
            "the adapter timed out: {} did not come in {}. Does it flush each line? --timeout waits longer",
            awaited, duration_text(options_.timeout));
        break;
      case Process::Event::Flooded:
        complaint = fmt::format("the adapter wrote a line of over {} MiB in place of {}",
                                Process::max_line >> 20, awaited);
    }
    throw line.empty() ? Misbehaviour(complaint) : bad_line(complaint, line);
  }

  /// Ends the process, and tells what happened.
  std::string give_up(const Misbehaviour& incident) {
    process_->stop({});
    const std::string log = process_->log_tail();
    process_.reset();
    return incident.what() + (log.empty() ? "" : "\n  its log ends:" + log);
  }

  AdapterOptions options_;
  std::unique_ptr<Process> process_;
  EngineInfo info_;
  std::int64_t next_id_ = 1;
  std::size_t incidents_ = 0;
};

}  // namespace

std::unique_ptr<Engine> start_adapter(const AdapterOptions& options) {
  return std::make_unique<Adapter>(options);
}

}  // namespace tidemark
