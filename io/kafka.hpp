// The envelopes that `kcat -J` puts around Kafka's records, one to a line:
//
//   {"topic":"orders","partition":2,"offset":17,"tstype":"create","ts":1767258060000,"key":null,"payload":"{...}"}
#pragma once

#include <memory>

#include "model/changelog.hpp"

namespace tidemark {

/// Where a record lies in its topic. Rows of other files have a negative offset.
struct LogPosition {
  int partition = 0;
  std::int64_t offset = -1;
  std::optional<Millis> time;
};

/// Whether a JSON object is an envelope, rather than a row of `table`.
bool is_kafka_envelope(const std::string& object, const Table& table);

class KafkaEnvelopes {
 public:
  /// `table` must outlive it.
  KafkaEnvelopes(const Table& table, TimeZone zone);
  ~KafkaEnvelopes();

  /// Replaces an envelope by the JSON object of its row, with the fields of its key. False for a tombstone,
  /// whose object has only those. Throws BadInput, with no place, and simdjson's errors.
  bool open(std::string& object);
  /// Of the last that was opened.
  const LogPosition& position() const;
  void fill_metadata(Row& row) const;

 private:
  struct Opened;
  std::unique_ptr<Opened> opened_;
};

}  // namespace tidemark
