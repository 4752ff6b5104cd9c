#include "cli/manual.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace tidemark {
namespace {

std::string roff_text(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}});
}

}  // namespace

std::string manual_page(const std::vector<CommandHelp>& commands) {
  std::string sections;
  for (const CommandHelp& command : commands) {
    sections += fmt::format(".SS tidemark {}\n{}.\n", command.name, roff_text(command.help));
    for (const OptionHelp& option : command.options)
      sections += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff_text(option.name),
                              roff_text(option.value), roff_text(option.help));
  }
  return fmt::format(R"(.TH TIDEMARK 1 "" "tidemark {}"
.SH NAME
tidemark \- a deterministic simulator and test oracle for streaming SQL
.SH SYNOPSIS
.B tidemark
.I COMMAND
[\fIOPTION\fR]...
.SH DESCRIPTION
Tidemark replays Flink SQL over streams with disorder and watermark lag, and checks engines against its
answers. Results go to standard output, and notes to standard error.
.SH COMMANDS
{}.SH EXIT STATUS
0 fine; 1 a difference was found; 2 bad usage, bad input, invalid SQL, or a query that fails on its data;
3 the engine could not be run or broke the protocol; 4 valid Flink SQL that is not modelled.
.SH SEE ALSO
The full manual is in share/doc/tidemark, under the prefix where Tidemark is installed.
)",
                     TIDEMARK_VERSION, sections);
}

std::string shell_completion(const std::vector<CommandHelp>& commands) {
  std::string names;
  std::string choices;
  std::string options;
  for (const CommandHelp& command : commands) {
    names += command.name + ' ';
    std::string own;
    for (const OptionHelp& option : command.options) {
      if (option.name.starts_with('-')) own += option.name + ' ';
      if (option.value.contains('|') && absl::AsciiStrToLower(option.value) == option.value)
        choices += fmt::format("    '{} {} '*) words='{}' ;;\n", command.name, option.name,
                               absl::StrReplaceAll(option.value, {{"|", " "}}));
    }
    options += fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, own);
  }
  return fmt::format(R"script(_tidemark() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word" in
{}{}  esac
  if [ "$COMP_CWORD" = 1 ]; then words='{}'; fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _tidemark tidemark
)script",
                     choices, options, names);
}

}  // namespace tidemark
