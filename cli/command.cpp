// What the commands share: choosing an engine, and telling errors.
#include "cli/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/files.hpp"
#include "io/profile.hpp"
#include "io/tableau.hpp"
#include "model/text.hpp"
#include "properties/adapter.hpp"

namespace tidemark {
namespace {

/// The line of `where`, cut to what is near, over a caret.
std::string line_with_caret(std::string_view sql, Position where) {
  constexpr int reach = 100;
  if (where.line < 1) return {};
  const std::size_t at = offset_at(sql, where);
  const std::size_t from = offset_at(sql, {where.line, where.column - reach});
  const std::string before =
      (where.column - reach > 1 ? "..." : "") + excerpt(sql.substr(from, at - from), at);
  const std::string after = excerpt(sql.substr(at, sql.find_first_of("\r\n", at) - at), reach);
  return fmt::format("\n  {}{}\n  {:{}}^", before, after, "", display_width(before));
}

std::string placed_message(const std::string& file, Position where, std::string_view message) {
  const std::string place = file.empty() ? "tidemark" : file;
  if (where.line == 0 || file.empty()) return fmt::format("{}: {}", place, message);
  if (where.column == 0) return fmt::format("{}:{}: {}", place, where.line, message);
  return fmt::format("{}:{}:{}: {}", place, where.line, where.column, message);
}

}  // namespace

void EngineChoice::declare(Options& options) {
  options.text("--engine", "NAME[@VERSION]", engine, "A bundled engine, such as flink or flink@1.18.0");
  options.text("--adapter", "COMMAND", adapter, "A shell command that speaks the adapter protocol");
  options.duration("--timeout", timeout, "How long to wait for each reply of the engine");
  options.profile(profile);
}

std::unique_ptr<Engine> EngineChoice::start(Evaluator evaluator) const {
  const std::optional<Profile> chosen = profile.empty() ? std::nullopt : std::optional(load_profile(profile));
  if (!given()) return oracle_engine(evaluator, chosen.value_or(Profile()));
  if (!engine.empty() && !adapter.empty()) throw BadInput("give --engine or --adapter, not both");
  AdapterOptions options{engine.empty() ? std::vector<std::string>{"/bin/sh", "-c", adapter}
                                        : engine_command(engine, "serve")};
  if (!engine.empty()) options.timeout = 2 * one_minute;  // A JVM on a busy machine starts slowly.
  options.timeout = timeout.value_or(options.timeout);
  options.profile = chosen;
  return start_adapter(options);
}

std::string EngineChoice::arguments() const {
  std::vector<std::string> words;
  for (const auto& [option, value] :
       {std::pair("--engine ", engine), {"--adapter ", adapter}, {"--profile ", profile}})
    if (!value.empty()) words.push_back(option + shell_quoted(value));
  return fmt::format("{}", fmt::join(words, " "));
}

std::vector<std::string> bundled_engines() {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(data_folder() / "adapters", absent))
    if (std::filesystem::is_regular_file(entry.path() / "engine", absent))
      names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> engine_command(const std::string& engine, const std::string& verb) {
  const std::size_t at = engine.find('@');
  const std::string name = engine.substr(0, at);
  const std::vector<std::string> names = bundled_engines();
  if (names.empty()) throw EngineFailure("there are no engines in " + (data_folder() / "adapters").string());
  if (!std::ranges::contains(names, name))
    throw BadInput(fmt::format("there is no engine '{}' (only {}){}", name, fmt::join(names, ", "),
                               suggestion(name, names)));
  std::vector<std::string> command = {data_folder() / "adapters" / name / "engine", verb};
  if (at != std::string::npos) command.push_back(engine.substr(at + 1));
  return command;
}

std::string shell_quoted(const std::string& word) {
  const auto plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || std::string_view("_-./@=:,+").contains(byte);
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  return fmt::format("'{}'", fmt::join(split(word, "'"), R"('\'')"));
}

Status status_of(const Error& error) {
  if (dynamic_cast<const NotModelled*>(&error) != nullptr) return Status::NotModelled;
  return dynamic_cast<const EngineFailure*>(&error) != nullptr ? Status::EngineFailed : Status::BadInput;
}

std::string error_text(const Error& error, const std::string& file, std::string_view sql) {
  if (!error.file.empty()) return placed_message(error.file, error.where, error.what());
  return placed_message(file, error.where, error.what()) + line_with_caret(sql, error.where);
}

std::string error_text(const Error& error, const Scenario& scenario) {
  if (!error.file.empty()) return error_text(error);
  const Position where =
      error.where.line == 0 ? Position{scenario.line, 1} : position_in_file(scenario, error.where);
  return placed_message(scenario.file, where, error.what()) + line_with_caret(scenario.sql, error.where);
}

}  // namespace tidemark
