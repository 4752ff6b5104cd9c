// `tidemark engines`: the bundled engines, each driven through its adapters/NAME/engine program.
#include <fmt/format.h>

#include "cli/command.hpp"
#include "io/files.hpp"
#include "properties/process.hpp"

namespace tidemark {
namespace {

void list_versions(const std::string& name) {
  Process lister(engine_command(name, "list"));
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  for (std::string line; lister.read_line(line, deadline) == Process::Event::Line;) {
    std::vector<std::string_view> fields = split(line, "\t");
    fields.resize(3);
    print(std::string(trim_blanks(
              fmt::format("{:<18} {:<10} {}", fmt::format("{}@{}", name, fields[0]), fields[1], fields[2]))) +
          '\n');
  }
  if (lister.stop(std::chrono::seconds(1)) != 0)
    throw EngineFailure(fmt::format("cannot list the versions of {}{}", name, lister.log_tail()));
}

class EnginesCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("action", "list|install|probe", action_,
                 "List the engines (the default), install one, or start one and greet it");
    options.text("engine", "NAME[@VERSION]", engine_, "Such as flink or flink@1.18.0");
  }

  Status run() override {
    if (action_ == "list") {
      for (const std::string& name :
           engine_.empty() ? bundled_engines() : std::vector{engine_.substr(0, engine_.find('@'))})
        list_versions(name);
      return Status::Fine;
    }
    if (action_ != "install" && action_ != "probe")
      throw BadInput(fmt::format("engines takes list, install or probe, not '{}'", action_));
    if (engine_.empty())
      throw BadInput(fmt::format("name the engine to {}: {}", action_, fmt::join(bundled_engines(), ", ")));
    if (action_ == "install")
      return run_program(engine_command(engine_, "install")) == 0 ? Status::Fine : Status::EngineFailed;

    const EngineInfo info = EngineChoice{engine_}.start()->info();
    print(fmt::format("{} {} answers, with the profile {}, and observes {}\n", info.name, info.version,
                      info.profile.name,
                      info.observes == Observed::EveryStep ? "every step" : "the last table"));
    return Status::Fine;
  }

 private:
  std::string action_ = "list";
  std::string engine_;
};

}  // namespace

std::unique_ptr<Command> engines_command() { return std::make_unique<EnginesCommand>(); }

}  // namespace tidemark
