// What a command is. Each has a file of its own, and a line in the table in program.cpp.
#pragma once

#include <filesystem>
#include <functional>

#include "io/scenario.hpp"
#include "properties/engine.hpp"

namespace CLI {
class App;
}

namespace tidemark {

enum class Status { Fine = 0, Different = 1, BadInput = 2, EngineFailed = 3, NotModelled = 4 };

/// Binds a command's options to its variables, which keep their values as defaults. It hides CLI11, which is
/// slow to compile. A name without dashes is a positional argument; `value` is its word in the help.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void flag(const std::string& name, bool& target, const std::string& help);
  void text(const std::string& name, const std::string& value, std::string& target, const std::string& help);
  void required(const std::string& name, std::string& target, const std::string& help);
  void required(const std::string& name, std::vector<std::string>& target, const std::string& help);
  /// Any number of positional arguments.
  void words(const std::string& name, std::vector<std::string>& target, const std::string& help);
  void choice(const std::string& name, const std::vector<std::string>& choices, std::string& target,
              const std::string& help);
  void number(const std::string& name, std::uint64_t& target, const std::string& help);
  void number(const std::string& name, std::optional<std::uint64_t>& target, const std::string& help);
  /// "30s", "5min".
  void duration(const std::string& name, std::optional<Millis>& target, const std::string& help);
  /// KEY=VALUE, any number of times.
  void pairs(const std::string& name, const std::string& value, std::map<std::string, std::string>& target,
             const std::string& help);
  /// Calls `take` for each use of the option. It may throw BadInput.
  void each(const std::string& name, const std::string& value,
            const std::function<void(const std::string&)>& take, const std::string& help);

  /// --set KEY=VALUE.
  void settings(std::map<std::string, std::string>& target);
  /// --profile NAME|FILE.
  void profile(std::string& target) {
    text("--profile", "NAME|FILE", target, "The rules to go by, such as flink, spark or batch");
  }

 private:
  CLI::App& app_;
};

/// Throws BadInput, in the name of `option`.
Millis option_duration(const std::string& option, std::string_view text);

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  /// Writes with `print` and `note` of io/files.hpp. An Error that it throws is printed, and sets the status.
  virtual Status run() = 0;
};

std::unique_ptr<Command> run_command();
std::unique_ptr<Command> test_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> sweep_command();
std::unique_ptr<Command> explore_command();
std::unique_ptr<Command> lesson_command();
std::unique_ptr<Command> grade_command();
std::unique_ptr<Command> serve_command();
std::unique_ptr<Command> engines_command();
std::unique_ptr<Command> scoreboard_command();

/// The whole program.
int run_tidemark(int argc, const char* const* argv);

/// ENGINE: --engine NAME[@VERSION] or --adapter COMMAND, --timeout and --profile.
struct EngineChoice {
  std::string engine;
  std::string adapter;
  std::optional<Millis> timeout;
  std::string profile;  ///< It overrides the engine's own.

  void declare(Options& options);
  bool given() const { return !engine.empty() || !adapter.empty(); }
  /// A new adapter process each time, or the oracle if no engine is given. Throws BadInput or EngineFailure.
  std::unique_ptr<Engine> start(Evaluator evaluator = Evaluator::Simulator) const;
  /// The options again, quoted for a shell.
  std::string arguments() const;
};

/// The folders of adapters/ that have an `engine` program.
std::vector<std::string> bundled_engines();
/// The command line that does `verb` for NAME or NAME@VERSION.
std::vector<std::string> engine_command(const std::string& engine, const std::string& verb);

/// `word` as a shell reads it back.
std::string shell_quoted(const std::string& word);

Status status_of(const Error& error);

/// FILE:LINE:COLUMN: message. An error with no file of its own lies in `sql`, the text of `file`, and is
/// shown with its line and a caret.
std::string error_text(const Error& error, const std::string& file = {}, std::string_view sql = {});
std::string error_text(const Error& error, const Scenario& scenario);

}  // namespace tidemark
