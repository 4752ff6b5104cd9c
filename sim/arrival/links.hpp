// The links of arrival's chain. Each takes a feed and gives another.
#pragma once

#include "sim/arrival.hpp"

namespace tidemark {

/// How far a feed has come with a record, given how far it was before.
using FeedProgress = std::function<Millis(const Record&, Millis)>;

/// Always takes from the feed that is furthest behind, and from the first of equals. With `looks_ahead`, a
/// feed is judged by the record that it is about to give, and else by those it has given.
OpenFeed merged_feed(std::vector<OpenFeed> parts, FeedProgress progress, bool looks_ahead);

/// When a record is due, and a time before which none that follows it can be.
struct DueTime {
  Millis due;
  Millis horizon;
  int rank = 0;  ///< Among those that are due together.
};
using Scheduler = std::function<DueTime(Record&)>;

/// Passes records on in the order in which they are due. Each opening starts from a copy of `schedule`.
OpenFeed reordered_feed(OpenFeed input, Scheduler schedule);

/// Passes each record on as often as `edit` says, once it has changed it. It too is copied.
OpenFeed edited_feed(OpenFeed input, std::function<int(Record&)> edit);

/// Moves the clock up to each record before it passes.
OpenFeed clocked_feed(const Plan& plan, OpenFeed input);

OpenFeed delayed_feed(const Plan& plan, OpenFeed input, const Delays& delays,
                      const std::vector<std::string>& partitions, std::uint64_t seed);

/// Gives the rows of `table` the partitions that the options ask for, and names them in `arrival`.
OpenFeed partitioned_feed(const Plan& plan, OpenFeed input, std::size_t table, const ArrivalOptions& options,
                          ArrivalChain& arrival);
/// Merges the partitions of a dump by record timestamp, each in the order of its offsets.
OpenFeed kafka_feed(const Plan& plan, const TableInput& input, const ArrivalOptions& options,
                    ArrivalChain& arrival);

/// Adds the steps for the watermarks that the tables declare, kept by partition.
OpenFeed watermarked_feed(const Plan& plan, OpenFeed input, const ArrivalOptions& options,
                          ArrivalChain& arrival);

}  // namespace tidemark
