// Partitions: those that the options make up, and those of a Kafka dump.
#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"
#include "sim/arrival/links.hpp"

namespace tidemark {
namespace {

std::vector<std::string> numbered_partitions(std::size_t count) {
  std::vector<std::string> names;
  names.reserve(count);
  for (std::size_t i = 0; i < count; ++i) names.push_back(std::to_string(i));
  return names;
}

/// FNV-1a, which unlike std::hash is the same everywhere.
std::uint64_t text_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3U;
  return hash ^ (hash >> 32);
}

/// What a first reading finds in one partition of a dump.
struct DumpedPartition {
  std::size_t records = 0;
  std::int64_t last_offset = -1;
  Millis last_time = no_watermark;
};

/// False if some partition is not in the order of its offsets.
bool survey_dump(const Plan& plan, const OpenFeed& open, std::vector<DumpedPartition>& partitions) {
  bool ordered = true;
  partitions.clear();
  for (const auto feed = open(); const Record* record = feed->next();) {
    if (record->offset < 0 || record->partition < 0 ||
        std::cmp_greater_equal(record->partition, max_partitions))
      throw BadInput(fmt::format("{}:{}: a dump's records need an offset, and a partition below {}",
                                 record->file, record->line, max_partitions));
    partitions.resize(std::max<std::size_t>(partitions.size(), record->partition + 1));
    DumpedPartition& partition = partitions[record->partition];
    // One update of Debezium is two changes.
    ordered &= record->offset + (record->step.op == Op::UpdateAfter ? 1 : 0) > partition.last_offset;
    partition = {partition.records + 1, record->offset, instant_of(plan, *record)};
  }
  return ordered;
}

OpenFeed sort_by_offset(const OpenFeed& open, const std::string& table, ArrivalChain& arrival) {
  std::vector<Record> records = read_records(*open());
  const auto place = [](const Record& record) {
    return std::tuple(record.partition, record.offset, record.step.op);
  };
  std::ranges::stable_sort(records, {}, place);
  const auto repeats = std::ranges::unique(records, {}, place);
  if (!repeats.empty())
    arrival.notes.push_back(fmt::format("the dump of table {} repeats {} of its offsets; each is read once",
                                        table, repeats.size()));
  records.erase(repeats.begin(), repeats.end());
  return stored_feed(std::move(records));
}

/// A record is due at the largest timestamp of its partition so far, which keeps the partition in order.
class DumpScheduler {
 public:
  DumpScheduler(const Plan& plan, std::vector<DumpedPartition> partitions)
      : plan_(plan), unread_(std::move(partitions)), reached_(unread_.size(), no_watermark) {
    for (const DumpedPartition& partition : unread_)
      latest_ = std::max(latest_, partition.last_time + one_day);
  }

  DueTime operator()(Record& record) {
    Millis& reached = reached_[record.partition];
    const bool was_slowest = reached == slowest_;
    // A timestamp from a wrong clock would hold the rest of its partition back until the end.
    if (const Millis time = instant_of(plan_, record); time <= latest_) reached = std::max(reached, time);
    if (--unread_[record.partition].records == 0 || was_slowest) {
      slowest_ = end_of_time;
      for (std::size_t i = 0; i < unread_.size(); ++i)
        if (unread_[i].records > 0) slowest_ = std::min(slowest_, reached_[i]);
    }
    record.arrival = reached;
    return {reached, slowest_ == no_watermark ? slowest_ : slowest_ - 1, record.partition};
  }

 private:
  const Plan& plan_;
  std::vector<DumpedPartition> unread_;
  std::vector<Millis> reached_;
  Millis latest_ = no_watermark;
  Millis slowest_ = no_watermark;
};

}  // namespace

OpenFeed partitioned_feed(const Plan& plan, OpenFeed input, std::size_t table, const ArrivalOptions& options,
                          ArrivalChain& arrival) {
  const auto is_own = [table](const Record& record) {
    return record.step.kind == Step::Change && record.step.table == table;
  };
  const auto assign = [&](auto partition_of) {
    return edited_feed(input, [=, choose = std::move(partition_of)](Record& record) mutable {
      if (is_own(record)) record.partition = static_cast<int>(choose(record.step.row));
      return 1;
    });
  };
  const std::vector<InputColumn>& columns = plan.tables[table].columns;
  const std::size_t column =
      std::ranges::find(columns, options.partition_column, &InputColumn::name) - columns.begin();
  const std::size_t count = options.partitions;
  std::vector<std::string>& names = arrival.partitions[table];
  if (options.partition_column.empty() ? count == 0 : column == columns.size()) return input;
  names = numbered_partitions(count);
  if (column == columns.size())
    return assign([count, turn = std::size_t{0}](const Row&) mutable { return turn++ % count; });
  const Type& type = columns[column].type;
  if (count > 0)
    return assign(
        [count, column, &type](const Row& row) { return text_hash(to_text(row[column], type)) % count; });

  const auto places = std::make_shared<std::map<Value, std::size_t>>();
  for (const auto feed = input(); const Record* record = feed->next();) {
    if (!is_own(*record) || !places->try_emplace(record->step.row[column], names.size()).second) continue;
    names.push_back(to_text(record->step.row[column], type));
    if (names.size() > max_partitions)
      throw BadInput(fmt::format("the column '{}' has over {} values; add --partitions N to share them out",
                                 options.partition_column, max_partitions));
  }
  return assign([places, column](const Row& row) { return places->at(row[column]); });
}

OpenFeed kafka_feed(const Plan& plan, const TableInput& input, const ArrivalOptions& options,
                    ArrivalChain& arrival) {
  const std::string& table = plan.tables[input.table].name;
  OpenFeed open = chained_feed(input.files);
  std::vector<DumpedPartition> partitions;
  if (!survey_dump(plan, open, partitions) && !options.line_order) {
    open = sort_by_offset(open, table, arrival);
    survey_dump(plan, open, partitions);
  }
  if (options.partitions > 0 && options.partitions < partitions.size())
    throw BadInput(fmt::format("--partitions is {}, but the dump of table {} has a partition {}",
                               options.partitions, table, partitions.size() - 1));

  // Unless it is told how many the topic has, only the partitions that were dumped take part.
  std::vector<std::string>& names = arrival.partitions[input.table] = numbered_partitions(options.partitions);
  std::vector<int> places(partitions.size());
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    places[i] = static_cast<int>(options.partitions > 0 ? i : names.size());
    if (options.partitions == 0 && partitions[i].records > 0) names.push_back(std::to_string(i));
  }
  if (!options.line_order) open = reordered_feed(open, DumpScheduler(plan, partitions));
  return edited_feed(open, [places](Record& record) {
    record.partition = places[record.partition];
    return 1;
  });
}

}  // namespace tidemark
