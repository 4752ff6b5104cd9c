#include "io/data_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <span>
#include <thread>

#include "io/files.hpp"
#include "io/row_parser.hpp"
#include "model/prefetch.hpp"
#include "model/scanner.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

std::string declared_format(const Table& table) {
  return lower_ascii(table_option(table, {"format", "value.format", "format.type"}).value_or(""));
}

/// A dump need not have the format of its table, so the name and the first line come first.
std::unique_ptr<RowParser> parser_for(const std::string& path, const Table& table, const TimeZone& zone) {
  Lines lines(path);
  std::string_view first;
  while (trim_blanks(first).empty() && lines.next(first)) {
  }
  first = trim_blanks(first);
  const std::string format = declared_format(table);
  const std::string name = lower_ascii(path.ends_with(".gz") ? path.substr(0, path.size() - 3) : path);
  const bool named_csv = name.ends_with(".csv") || name.ends_with(".tsv");
  const bool named_json = name.ends_with(".json") || name.ends_with(".jsonl") || name.ends_with(".ndjson");
  const bool looks_json = first.starts_with("{\"") || first.starts_with("{ ") || first == "{" ||
                          first == "[" || first.starts_with("[{");
  const bool is_json = looks_json
                           ? !named_csv || format != "csv"
                           : named_json || (format.ends_with("json") && !named_csv && first.starts_with('{'));
  if (!is_json) return csv_parser(std::move(lines), table, zone);
  if (format.ends_with("-json") && format != "debezium-json")
    throw NotModelled(fmt::format("the format '{}' is not modelled", format), table.where);
  return json_parser(std::move(lines), table, zone,
                     format.starts_with("debezium") ? "debezium-json" : "json");
}

/// The columns of PARTITIONED BY that the file's folders give, as in day=2026-03-01/part-0.
std::map<std::size_t, Value> partition_values(const std::string& path, const Table& table,
                                              const TimeZone& zone) {
  std::map<std::size_t, Value> values;
  for (const std::size_t place : table.partitions)
    for (const std::string folder : std::filesystem::path(path).parent_path()) {
      const InputColumn& column = table.columns[place];
      if (!folder.starts_with(column.name + '=')) continue;
      const std::string written = folder.substr(column.name.size() + 1);
      const std::string text = percent_decoded(written).value_or(written);
      const CellReader cells(table, zone);
      const std::optional<Value> value =
          text == "__DEFAULT_PARTITION__" ? Value() : cells.read(text, column.type);
      if (!value)
        throw file_error(path, fmt::format("column {}: {}", column.name, cells.complaint(text, column.type)));
      values[place] = *value;
    }
  return values;
}

/// Rows go back and forth between two cores' caches, so each side asks for them well before it needs them.
template <bool to_write>
void prefetch_ahead(const DataFile::Entry* entry, const DataFile::Entry* end) {
  constexpr std::ptrdiff_t ahead = 8;
  if (end - entry <= 3 * ahead) return;
  prefetch<to_write>(entry + 3 * ahead);
  prefetch<to_write>(std::span(entry[2 * ahead].step.row));
  prefetch_shared<true>(entry[ahead].step.row);  // To copy or drop a value is to write its count of owners.
}

}  // namespace

std::optional<std::string> declared_path(const Table& table, const std::filesystem::path& script) {
  auto path = table_option(table, {"path", "connector.path"});
  if (!path || lower_ascii(table_option(table, {"connector", "connector.type"}).value_or("")) != "filesystem")
    return {};
  if (path->starts_with("file:")) path->erase(0, path->starts_with("file://") ? 7 : 5);
  if (path->contains("://")) return {};
  if (const std::string format = declared_format(table);
      !format.empty() && format != "csv" && !format.ends_with("json"))
    throw NotModelled(
        fmt::format("the format '{}' is not modelled; give the rows as CSV or JSON with --input {}=FILE",
                    format, table.name),
        table.where);
  for (const std::filesystem::path& place : {std::filesystem::path(*path), script.parent_path() / *path})
    if (std::filesystem::exists(place)) return place.string();
  throw BadInput(fmt::format("the path '{}' of table {} is neither in the working directory nor beside the "
                             "script; --input {}=FILE names another",
                             *path, table.name, table.name),
                 table.where);
}

std::vector<std::string> data_files(const std::string& path) {
  if (path == "-" || !std::filesystem::is_directory(path)) return {path};
  std::vector<std::string> files;
  using Walk = std::filesystem::recursive_directory_iterator;
  for (Walk walk(path, std::filesystem::directory_options::follow_directory_symlink); walk != Walk();
       ++walk) {
    const std::string name = walk->path().filename();
    if (name.starts_with('.') || name.starts_with('_')) {
      walk.disable_recursion_pending();
    } else if (!walk->is_directory()) {
      files.push_back(walk->path());
    }
  }
  if (files.empty()) throw file_error(path, "the folder holds no data files");
  std::ranges::sort(
      files, [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

bool is_rereadable(const std::string& path) { return path != "-" && !std::filesystem::is_other(path); }

/// A ring of batches. The parser fills them in turn, and waits while all are unread.
struct DataFile::Shared {
  struct Batch {
    std::vector<Entry> entries;
    std::size_t size = 0;
    bool last = false;
    std::exception_ptr error;  ///< Thrown after its rows are read.
  };
  static constexpr std::size_t batch_size = 2048;

  /// True if more may follow.
  bool fill(Batch& batch) const {
    batch.last = true;
    try {
      for (batch.size = 0; batch.size < batch_size; ++batch.size) {
        Entry& entry =
            batch.size < batch.entries.size() ? batch.entries[batch.size] : batch.entries.emplace_back();
        prefetch_ahead<true>(&entry, batch.entries.data() + batch.entries.size());
        if (!parser->next(entry.step)) return false;
        for (const auto& [place, value] : from_path) entry.step.row[place] = value;
        entry.line = parser->line();
        entry.position = parser->position();
      }
      batch.last = false;
    } catch (...) {
      batch.error = std::current_exception();
    }
    return !batch.last;
  }

  void parse_ahead() {
    for (bool more = true; more;) {
      std::unique_lock lock(mutex);
      moved.wait(lock, [&] { return stopped || filled - reading < ring.size(); });
      if (stopped) return;
      lock.unlock();
      more = fill(ring.at(filled % ring.size()));
      lock.lock();
      ++filled;
      moved.notify_one();
    }
  }

  std::unique_ptr<RowParser> parser;
  std::map<std::size_t, Value> from_path;
  bool is_pipe = false;
  std::array<Batch, 8> ring;
  std::size_t reading = 0;
  std::size_t filled = 1;
  bool stopped = false;
  std::mutex mutex;
  std::condition_variable moved;
  std::thread thread;
};

DataFile::DataFile(const std::string& path, const Table& table, const TimeZone& zone)
    : shared_(std::make_shared<Shared>()) {
  shared_->from_path = partition_values(path, table, zone);
  // As with METADATA, the file need not have those columns.
  Table in_file = table;
  for (const auto& [place, value] : shared_->from_path)
    in_file.columns[place].metadata = table.columns[place].name;
  shared_->parser = parser_for(path, in_file, zone);
  shared_->is_pipe = !is_rereadable(path);
  Shared::Batch& first = shared_->ring.front();
  if (shared_->fill(first)) shared_->thread = std::thread([shared = shared_] { shared->parse_ahead(); });
  next_ = first.entries.data();
  end_ = next_ + first.size;
}

DataFile::~DataFile() {
  if (!shared_->thread.joinable()) return;
  {
    const std::scoped_lock lock(shared_->mutex);
    shared_->stopped = true;
  }
  shared_->moved.notify_one();
  // A pipe's writer may keep the thread waiting for ever.
  shared_->is_pipe ? shared_->thread.detach() : shared_->thread.join();
}

DataFile::Entry* DataFile::next() {
  Shared& shared = *shared_;
  while (next_ == end_) {
    const Shared::Batch& done = shared.ring.at(shared.reading % shared.ring.size());
    if (done.error) std::rethrow_exception(done.error);
    if (done.last) return nullptr;
    std::unique_lock lock(shared.mutex);
    ++shared.reading;
    shared.moved.notify_one();
    shared.moved.wait(lock, [&] { return shared.filled > shared.reading; });
    Shared::Batch& batch = shared.ring.at(shared.reading % shared.ring.size());
    next_ = batch.entries.data();
    end_ = next_ + batch.size;
  }
  prefetch_ahead<false>(next_, end_);
  return next_++;
}

ColumnOrder DataFile::order() const { return shared_->parser->order(); }

std::vector<std::string> DataFile::notes() const { return shared_->parser->notes(); }

}  // namespace tidemark
