// Something that answers scenarios: a real engine behind an adapter, or the oracle in this process.
#pragma once

#include <memory>
#include <span>

#include "io/scenario.hpp"
#include "model/model.hpp"
#include "sql/print.hpp"

namespace tidemark {

/// What an engine says in its hello.
struct EngineInfo {
  std::string name;
  std::string version;
  Profile profile;
  Observed observes = Observed::EveryStep;
  std::optional<std::vector<std::string>> features;  ///< Absent if it takes everything.
  bool clock = true;                                 ///< It has a virtual clock.
  bool plan = true;                                  ///< It wants the plan beside the SQL.
  std::optional<Dialect> dialect;                    ///< It wants each case translated.
  std::uint64_t lockstep = 0;  ///< If not 0, it wants this many streams of a query, with the same watermarks.
};

struct Case {
  std::string sql;                   ///< With `--set` in it already: see `with_settings`.
  std::shared_ptr<const Plan> plan;  ///< Null if Tidemark refuses the SQL.
  std::vector<Step> steps;
  std::string untyped_steps = "[]";  ///< JSON, sent in place of `steps` if there is no plan.
};

/// Throws what `compile` and `read_steps` throw.
Case case_of(const Scenario& scenario, const Profile& profile);

struct Reply {
  enum Kind {
    Answered,  ///< The answer may still be a refusal or a failure.
    Unsupported,
    Broken,  ///< On this case the adapter crashed, hung or broke the protocol.
  };

  Kind kind = Answered;
  Answer answer;  ///< With no columns if the engine gave none; its rows then have the plan's types.
  Observed observes = Observed::EveryStep;
  std::string message;  ///< Why it is unsupported or broken.
};

class Engine {
 public:
  virtual ~Engine() = default;

  virtual const EngineInfo& info() const = 0;
  /// A reply for each case, in order. Throws EngineFailure once the engine is beyond restarting, and
  /// Interrupted on Ctrl-C. One thread at a time.
  virtual std::vector<Reply> run(std::span<const Case> cases) = 0;
  /// How often it has misbehaved. If at all, the command ends with status 3.
  virtual std::size_t incidents() const { return 0; }
};

enum class Evaluator { Simulator, Model };

/// The oracle. It refuses a case that has no plan, and calls NotModelled unsupported.
std::unique_ptr<Engine> oracle_engine(Evaluator evaluator = Evaluator::Simulator,
                                      const Profile& profile = {});

/// `text` as a string literal.
std::string sql_string(std::string_view text);

/// The script with a SET statement for each setting, just before its last statement. Lines keep their
/// numbers.
std::string with_settings(std::string_view sql, const std::map<std::string, std::string>& settings);

}  // namespace tidemark
