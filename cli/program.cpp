// The table of commands and the parsing of options: the only file that includes CLI11.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>

#include "cli/command.hpp"
#include "cli/manual.hpp"
#include "io/files.hpp"
#include "model/text.hpp"
#include "properties/process.hpp"

namespace tidemark {
namespace {

struct CommandEntry {
  const char* name;
  const char* help;
  std::unique_ptr<Command> command;
};

std::vector<CommandEntry> all_commands() {
  std::vector<CommandEntry> commands;
  commands.push_back({"run", "Replay a script or a scenario, and print its result", run_command()});
  commands.push_back(
      {"test", "Compare scenarios' expectations with the oracle or an engine", test_command()});
  commands.push_back({"check", "Search for wrong results, and shrink each to a few rows", check_command()});
  commands.push_back({"explain", "Show the plan, and diagnose dropped rows and windows that do not fire",
                      explain_command()});
  commands.push_back(
      {"explore", "Find every last table that a few rows can give, in any order", explore_command()});
  commands.push_back(
      {"sweep", "Find what each watermark delay loses, and the smallest that will do", sweep_command()});
  commands.push_back({"lesson", "Write an exercise for each student, and its answer key", lesson_command()});
  commands.push_back({"grade", "Mark students' SQL, saved Flink output and answers", grade_command()});
  commands.push_back({"serve", "Speak the adapter protocol, with the oracle as the engine", serve_command()});
  commands.push_back(
      {"engines", "List and install engines, find one's profile, or try an adapter", engines_command()});
  commands.push_back({"scoreboard", "Compare engines, from saved runs of the suite", scoreboard_command()});
  return commands;
}

std::uint64_t option_number(const std::string& name, const std::string& text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size()) return number;
  throw BadInput(fmt::format("{} takes a whole number from 0, not '{}'", name, text));
}

std::vector<CommandHelp> command_help(const CLI::App& app) {
  std::vector<CommandHelp> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    commands.push_back({command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options())
      commands.back().options.push_back(
          {option->get_name(),
           option->get_expected_max() > 0 && option->nonpositional() ? option->get_type_name() : "",
           option->get_description()});
  }
  return commands;
}

Status dispatch(int argc, const char* const* argv) {
  CLI::App app("Tidemark: a deterministic simulator and test oracle for streaming SQL.", "tidemark");
  app.set_version_flag("--version", "tidemark " TIDEMARK_VERSION);
  const CLI::Option* manual = app.add_flag("--manual")->description("Print the manual page");
  const CLI::Option* completion =
      app.add_flag("--completion")->description("Print the completion script for bash");
  app.require_subcommand(0, 1);
  const std::vector<CommandEntry> commands = all_commands();
  std::vector<std::string> names;
  for (const CommandEntry& entry : commands) {
    Options options(*app.add_subcommand(entry.name, entry.help));
    entry.command->declare(options);
    names.emplace_back(entry.name);
  }
  if (argc > 1 && argv[1][0] != '-' && !std::ranges::contains(names, argv[1]))
    throw BadInput(fmt::format("there is no command '{}'{}", argv[1], suggestion(argv[1], names)));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Status::Fine : Status::BadInput;
  }
  for (const CommandEntry& entry : commands)
    if (app.got_subcommand(entry.name)) return entry.command->run();
  if (*manual || *completion) {
    print(*manual ? manual_page(command_help(app)) : shell_completion(command_help(app)));
    return Status::Fine;
  }
  note(trim_blanks(app.help()));
  return Status::BadInput;
}

/// For the last words, when standard output may be what failed.
int end_with(Status status, const std::string& message) {
  std::fflush(stdout);
  std::fputs((message + '\n').c_str(), stderr);
  return static_cast<int>(status);
}

}  // namespace

int run_tidemark(int argc, const char* const* argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const Status status = dispatch(argc, argv);
    flush_output();
    return static_cast<int>(status);
  } catch (const Error& error) {
    return end_with(status_of(error), error_text(error));
  } catch (const std::filesystem::filesystem_error& error) {
    return end_with(Status::BadInput, error_text(file_error(error.path1(), error.code().message())));
  } catch (const std::bad_alloc&) {
    return end_with(Status::BadInput, "tidemark: out of memory");
  } catch (const OutputClosed&) {
    return 128 + SIGPIPE;  // Quietly, as other tools do, and never as a verdict.
  } catch (const Interrupted&) {
    return 128 + SIGINT;
  }
}

void Options::flag(const std::string& name, bool& target, const std::string& help) {
  app_.add_flag(name, target, help);
}

void Options::text(const std::string& name, const std::string& value, std::string& target,
                   const std::string& help) {
  app_.add_option(name, target, help)->type_name(value);
}

void Options::required(const std::string& name, std::string& target, const std::string& help) {
  app_.add_option(name, target, help)->required()->type_name("");
}

void Options::required(const std::string& name, std::vector<std::string>& target, const std::string& help) {
  words(name, target, help);
  app_.get_option(name)->required();
}

void Options::words(const std::string& name, std::vector<std::string>& target, const std::string& help) {
  app_.add_option(name, help)->expected(1, -1)->allow_extra_args()->each([&target](const std::string& word) {
    target.push_back(word);
  });
}

void Options::choice(const std::string& name, const std::vector<std::string>& choices, std::string& target,
                     const std::string& help) {
  const std::string listed = fmt::format("{}", fmt::join(choices, "|"));
  each(
      name, listed,
      [=, &target](const std::string& text) {
        if (!std::ranges::contains(choices, text))
          throw BadInput(fmt::format("{} takes {}, not '{}'", name, listed, text));
        target = text;
      },
      help);
}

void Options::number(const std::string& name, std::uint64_t& target, const std::string& help) {
  each(name, "N", [name, &target](const std::string& text) { target = option_number(name, text); }, help);
}

void Options::number(const std::string& name, std::optional<std::uint64_t>& target, const std::string& help) {
  each(name, "N", [name, &target](const std::string& text) { target = option_number(name, text); }, help);
}

void Options::duration(const std::string& name, std::optional<Millis>& target, const std::string& help) {
  each(
      name, "DURATION", [name, &target](const std::string& text) { target = option_duration(name, text); },
      help);
}

Millis option_duration(const std::string& option, std::string_view text) {
  constexpr Millis longest = 36'500 * one_day;
  const std::optional<Millis> duration = parse_duration(text);
  if (duration && *duration >= 0 && *duration <= longest) return *duration;
  throw BadInput(fmt::format("{} takes a duration of up to 100 years, such as 200ms, 30s or 5min, not '{}'",
                             option, text));
}

void Options::pairs(const std::string& name, const std::string& value,
                    std::map<std::string, std::string>& target, const std::string& help) {
  each(
      name, value,
      [name, value, &target](const std::string& text) {
        const std::size_t equals = text.find('=');
        if (equals == 0 || equals == std::string::npos)
          throw BadInput(fmt::format("{} takes {}, not '{}'", name, value, text));
        target[text.substr(0, equals)] = text.substr(equals + 1);
      },
      help);
}

void Options::each(const std::string& name, const std::string& value,
                   const std::function<void(const std::string&)>& take, const std::string& help) {
  app_.add_option(name, help)->type_name(value)->take_all()->each(take);
}

void Options::settings(std::map<std::string, std::string>& target) {
  pairs("--set", "KEY=VALUE", target, "Set a Flink option, over the script's own");
}

}  // namespace tidemark
