// `tidemark engines`: the bundled engines, each driven through its adapters/NAME/engine program.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/command.hpp"
#include "cli/probe.hpp"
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
    options.text("action", "list|install|probe|smoke", action_,
                 "List the engines (the default), install one, find one's profile, or try its adapter");
    options.text("name", "NAME[@VERSION]", name_, "Such as spark or flink@1.18.0");
    choice_.declare(options);
  }

  Status run() override {
    if (!name_.empty() && choice_.given()) throw BadInput("name one engine");
    if (!name_.empty()) choice_.engine = name_;
    const std::string& engine = choice_.engine;
    if (action_ == "list") {
      for (const std::string& name :
           engine.empty() ? bundled_engines() : std::vector{engine.substr(0, engine.find('@'))})
        list_versions(name);
      return Status::Fine;
    }
    if (action_ != "install" && action_ != "probe" && action_ != "smoke")
      throw BadInput(fmt::format("engines takes list, install, probe or smoke, not '{}'", action_));
    if (action_ == "install" ? engine.empty() : !choice_.given())
      throw BadInput(fmt::format("name the engine to {}: {}{}", action_, fmt::join(bundled_engines(), ", "),
                                 action_ == "install" ? "" : ", or --adapter COMMAND"));
    if (action_ == "install")
      return run_program(engine_command(engine, "install")) == 0 ? Status::Fine : Status::EngineFailed;
    return (action_ == "probe" ? probe : smoke)(*choice_.start());
  }

 private:
  std::string action_ = "list";
  std::string name_;
  EngineChoice choice_;
};

}  // namespace

std::unique_ptr<Command> engines_command() { return std::make_unique<EnginesCommand>(); }

}  // namespace tidemark
