// The lines of a file or a pipe, gzipped or not, without copying them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "model/errors.hpp"

struct gzFile_s;

namespace tidemark {

class Lines {
 public:
  /// A line, or a record that spans lines, may be this long.
  static constexpr std::size_t max_length = std::size_t{64} << 20;

  /// "-" is standard input. This and `next` throw BadInput.
  explicit Lines(const std::string& path);

  /// The next line, which is valid UTF-8, without its line break. It lasts until the next call.
  bool next(std::string_view& line);
  /// Of the last line, from 1.
  int number() const { return number_; }
  const std::string& name() const { return name_; }

  /// Goes back to the first line, to read what was only looked at. `settle` does so for the last time.
  void rewind();
  void settle();

 private:
  bool fill();

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t checked_ = 0;  ///< What lies before this is known to be UTF-8.
  char line_end_ = '\n';
  bool settled_ = false;
  int number_ = 0;
};

}  // namespace tidemark
