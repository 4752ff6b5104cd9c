// Arrival turns the rows of files into the steps of one replay: in what order they come, where the watermarks
// fall, and what the clock says. docs/arrival.md is its text.
//
// It is a chain of feeds, each of which holds only the rows that it has yet to pass on. A table's files are
// joined, split into partitions and delayed; then the tables are merged, and watermarks and the clock are
// added.
#pragma once

#include <memory>

#include "model/changelog.hpp"

namespace tidemark {

/// A watermark step has the file, line and partition of the row whose time it follows.
struct Record {
  Step step;
  std::optional<Millis> arrival;  ///< The instant at which it arrives, if that is known.
  std::string_view file;          ///< Where it was read.
  int line = 0;
  int partition = 0;
  std::int64_t offset = -1;   ///< In a Kafka partition.
  std::size_t raised_by = 0;  ///< For a watermark that arrival made: the number of that row, from 1.
  std::optional<Millis> own_watermark;  ///< Of the row's partition as it arrived, if arrival keeps one.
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
  /// One for each file. They are opened twice if there are several, if the input is `timed` or a Kafka dump,
  /// or if a column partitions it.
  std::vector<OpenFeed> files;
  bool timed = false;  ///< Each record has an arrival, by which they are ordered.
  bool kafka = false;  ///< Each record has a partition and an offset.
};

/// Of the rows, in millionths.
using Share = std::uint64_t;
constexpr Share all_rows = 1'000'000;

/// What holds rows up. The delays of a row add up.
struct Delays {
  enum Distribution { Uniform, Exponential, HeavyTailed };
  struct Outage {
    std::string partition;  ///< Empty for all.
    Millis start = 0;       ///< After the table's first row.
    Millis length = 0;
  };

  Millis disorder = 0;  ///< A random time of at most this.
  Distribution distribution = Uniform;
  Millis mean = 0;
  Share stragglers = 0;
  Millis straggle = 0;
  Share duplicates = 0;
  std::map<std::string, Millis> lags;  ///< By the name of a partition.
  std::vector<Outage> outages;

  bool any() const {
    return disorder + mean > 0 || stragglers + duplicates + lags.size() + outages.size() > 0;
  }
};

struct ArrivalOptions {
  Delays delays;
  std::uint64_t seed = 0;
  bool ends = true;  ///< The last step ends the input.

  std::size_t partitions = 0;
  std::string partition_column;
  bool line_order = false;             ///< A Kafka dump is replayed as its lines stand.
  bool shared_watermark = false;       ///< The partitions of a table have one watermark between them.
  std::optional<Millis> idle_timeout;  ///< Or else the one that the script sets.
  std::size_t rows_per_watermark = 1;
  Millis watermark_period = 0;   ///< On the clock. It takes the place of a count of rows.
  bool watermark_steps = false;  ///< Even where the table's own WATERMARK would do.
};

constexpr std::size_t max_partitions = 100'000;

struct ArrivalChain {
  OpenFeed open;  ///< Gives the same steps each time.
  /// Watermarks are steps of their own, so the replay needs `use_watermark_steps`.
  bool sets_watermarks = false;
  bool by_partition = false;  ///< Some table has a watermark for each of several partitions.
  std::vector<std::vector<std::string>> partitions;  ///< Their names, by table. None if it has none.
  std::vector<Millis> idle_timeouts;                 ///< By table; 0 for none.
  std::vector<std::string> notes;                    ///< What it has to tell about its choices.
};

/// All the steps, with those of the clock if the plan `uses_clock`. `plan` must outlive them. Throws
/// BadInput.
ArrivalChain arrive(const Plan& plan, const std::vector<TableInput>& inputs, const ArrivalOptions& options);
/// The same for a scenario's steps, which keep their order unless there are delays.
ArrivalChain arrive_scripted(const Plan& plan, std::vector<Step> steps, ArrivalOptions options);

/// Replays records that are in memory.
OpenFeed stored_feed(std::vector<Record> records);
OpenFeed stored_steps(std::vector<Step> steps);
/// One feed after another, each opened in its turn.
OpenFeed chained_feed(std::vector<OpenFeed> parts);
std::vector<Record> read_records(Feed& feed);

/// The row's event time, if it has one that can be computed.
std::optional<Millis> event_time_of(const Plan& plan, const Step& step);
/// The instant of a record's arrival if it has one, else of its event time, else `no_watermark`.
Millis instant_of(const Plan& plan, const Record& record);

/// The places in the plan of the tables whose watermarks `node` goes by.
std::vector<std::size_t> streams_under(const Plan& plan, const Node& node);

/// What each step makes of its own table's watermark, for the scan that it moves furthest.
class WatermarkRule {
 public:
  explicit WatermarkRule(const Plan& plan);

  /// A row with no event time changes nothing here: it is for the replay to fail on.
  Millis after(const Step& step, const Context& before) const;

 private:
  const Plan& plan_;
  std::vector<const Scan*> scans_;
};

/// Whether the result depends on processing time or a state TTL.
bool uses_clock(const Plan& plan);
/// Whether the operator holds rows until a watermark comes, or can find one late.
bool waits_for_watermark(const Node& node);

/// Makes the watermark of every table that has one trail its event time by `delay`.
void set_watermark_delay(Plan& plan, Millis delay);
/// Declares every watermark AS SOURCE_WATERMARK().
void use_watermark_steps(Plan& plan);

}  // namespace tidemark
