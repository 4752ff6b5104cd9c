// `tidemark serve`: the oracle behind the adapter protocol.
#include <fmt/format.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "io/files.hpp"
#include "io/profile.hpp"
#include "properties/adapter.hpp"
#include "sql/compile.hpp"

namespace tidemark {
namespace {

class ServeCommand : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--model", model_, "Answer with the defining evaluator");
    options.settings(compile_.settings);
    options.profile(profile_);
  }

  Status run() override {
    compile_.profile = load_profile(profile_);
    oracle_ = oracle_engine(model_ ? Evaluator::Model : Evaluator::Simulator, compile_.profile);
    std::ios::sync_with_stdio(false);
    int number = 0;
    for (std::string line; std::getline(std::cin, line);) {
      ++number;
      try {
        if (!trim_blanks(line).empty()) serve(parse_json(line));
      } catch (const BadInput& error) {
        throw file_error("<stdin>", error.what(), {number, error.where.column});
      }
    }
    return Status::Fine;
  }

 private:
  static void send(const Json& json) {
    print(json_line(json) + '\n');
    flush_output();
  }

  void serve(Json request) {
    if (!request.is_object()) throw BadInput("a request is a JSON object");
    if (request["request"] == "hello") {
      const EngineInfo& info = oracle_->info();
      send({{"protocol", protocol_version},
            {"engine", info.name},
            {"version", info.version},
            {"profile", profile_reference(info.profile)},
            {"observes", "steps"}});
      return;
    }
    if (request["request"] != "run" || !request["cases"].is_array())
      throw BadInput(R"(a "request" is "hello", or "run" with a list of "cases")");
    for (Json& item : request["cases"]) {
      if (!item.is_object() || !item.contains("id")) throw BadInput(R"(a case is an object with an "id")");
      item.erase("plan");
      Json reply = {{"id", item["id"]}};
      reply.update(answer_to(item));
      send(reply);
    }
  }

  Json answer_to(const Json& item) {
    try {
      const Scenario scenario = parse_scenario(json_line(item));
      Case bound{scenario.sql, std::make_shared<const Plan>(compile(scenario.sql, compile_))};
      bound.steps = read_steps(scenario, *bound.plan);
      const Reply reply = oracle_->run({&bound, 1}).front();
      return reply.kind == Reply::Answered ? answer_json(reply.answer) : Json{{"unsupported", reply.message}};
    } catch (const InvalidSql& error) {
      return {{"rejected", error.what()}};
    } catch (const Error& error) {  // A case that cannot be played is no reason to drop the others.
      return {{"unsupported", error.what()}};
    }
  }

  bool model_ = false;
  std::string profile_ = "flink";
  CompileOptions compile_;
  std::unique_ptr<Engine> oracle_;
};

}  // namespace

std::unique_ptr<Command> serve_command() { return std::make_unique<ServeCommand>(); }

}  // namespace tidemark
