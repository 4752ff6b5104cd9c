// Arrival turns the rows of files into the steps of one replay: in what order they come, and what the clock
// says.
//
// It is a chain of feeds, each of which holds only the rows that it has yet to pass on. A table's files are
// joined into one feed, that feed is reordered, and the tables' feeds are merged. A new kind of delay is a
// new link.
#pragma once

#include <memory>

#include "model/changelog.hpp"

namespace tidemark {

struct Record {
  Step step;
  std::optional<Millis> arrival;  ///< The instant at which it arrives, if that is known.
  std::string_view file;          ///< Where it was read.
  int line = 0;
};

class Feed {
 public:
  virtual ~Feed() = default;

  /// Null at the end. The record lasts until the next call, and the caller may swap its row for another.
  virtual Record* next() = 0;
};

using OpenFeed = std::function<std::unique_ptr<Feed>()>;

/// The rows of one table that the query reads.
struct TableInput {
  std::size_t table = 0;
  /// One for each file. They are opened twice if there are several, or if the input is `timed`.
  std::vector<OpenFeed> files;
  bool timed = false;  ///< Each record has an arrival, by which they are ordered.
};

struct ArrivalOptions {
  Millis disorder = 0;  ///< Each row is held up for a random time, of at most this.
  std::uint64_t seed = 0;
  bool ends = true;  ///< The last step ends the input.
};

/// All the steps, with those of the clock if the plan `uses_clock`. `plan` must outlive the feed. What it has
/// to tell about its choices goes to `notes`.
std::unique_ptr<Feed> arrive(const Plan& plan, const std::vector<TableInput>& inputs,
                             const ArrivalOptions& options, std::vector<std::string>& notes);

/// Replays records that are in memory.
OpenFeed stored_feed(std::vector<Record> records);

/// Whether the result depends on processing time or a state TTL.
bool uses_clock(const Plan& plan);

/// Makes the watermark of every table that has one trail its event time by `delay`.
void set_watermark_delay(Plan& plan, Millis delay);

}  // namespace tidemark
