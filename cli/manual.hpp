// The manual page and shell completion, both made from the options that the commands declare.
#pragma once

#include <string>
#include <vector>

namespace tidemark {

struct OptionHelp {
  std::string name;   ///< Without dashes if it is positional.
  std::string value;  ///< Empty for a flag. Choices are separated by |.
  std::string help;
};

struct CommandHelp {
  std::string name;
  std::string help;
  std::vector<OptionHelp> options;
};

/// In roff.
std::string manual_page(const std::vector<CommandHelp>& commands);

/// A script for bash, which zsh also takes after `bashcompinit`.
std::string shell_completion(const std::vector<CommandHelp>& commands);

}  // namespace tidemark
