// A temporary folder for a test's files, and a shell to run the program in.
#pragma once

#include <sys/wait.h>

#include <cstdlib>

#include "cli/command.hpp"
#include "io/files.hpp"

namespace tidemark {

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
};

class Scratch {
 public:
  Scratch() : folder_(std::filesystem::temp_directory_path() / "tidemark-test-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + '/' + name; }
  std::string write(const std::string& name, std::string_view text) const {
    write_text(path(name), text);
    return path(name);
  }
  std::string read(const std::string& name) const { return read_text(path(name)); }

  /// Runs a command line in the folder, with `tidemark` on the PATH and the checkout in $REPO.
  Ran shell(const std::string& line) const {
    const std::string programs = std::filesystem::path(TIDEMARK_PROGRAM).parent_path();
    const std::string command = "REPO=$PWD; PATH=" + shell_quoted(programs) + ":$PATH; cd " +
                                shell_quoted(folder_) + " && { " + line + "\n} </dev/null >.out 2>.err";
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }

 private:
  std::string folder_;
};

inline bool has(std::string_view text, std::string_view part) { return text.contains(part); }

}  // namespace tidemark
