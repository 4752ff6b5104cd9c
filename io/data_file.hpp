// A table's rows from a file of any format that Tidemark reads. docs/files.md describes them.
#pragma once

#include <filesystem>
#include <memory>

#include "io/kafka.hpp"

namespace tidemark {

/// The `path` of a filesystem table, relative to the working directory or else to `script`'s folder. Nothing
/// for any other connector. Throws BadInput if it is not there.
std::optional<std::string> declared_path(const Table& table, const std::filesystem::path& script);

/// The path itself, or a folder's files to any depth, in natural order: part-2 before part-10. Like Flink, it
/// leaves out names that begin with a dot or an underscore.
std::vector<std::string> data_files(const std::string& path);

/// Whether it can be read twice, as a pipe cannot.
bool is_rereadable(const std::string& path);

/// How a file's values find their columns.
enum class ColumnOrder { Named, Rearranged, ByPlace };

/// A large file is parsed ahead on a thread of its own, into rows that are used over and over.
class DataFile {
 public:
  struct Entry {
    Step step;
    int line = 0;
    LogPosition position;
  };

  /// "-" is standard input. This and `next` throw BadInput.
  DataFile(const std::string& path, const Table& table, const TimeZone& zone);
  ~DataFile();

  /// Null at the end. The caller may swap the row for a used one.
  Entry* next();
  ColumnOrder order() const;
  /// What was skipped or taken for NULL. Only after the end.
  std::vector<std::string> notes() const;

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  Entry* next_ = nullptr;
  Entry* end_ = nullptr;
};

}  // namespace tidemark
