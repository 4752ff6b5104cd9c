// Rows that are kept for long, in a fraction of their size.
#pragma once

#include <absl/container/inlined_vector.h>

#include "model/queue.hpp"
#include "model/value.hpp"

namespace tidemark {

/// Overwrites `row`, which can be used again and again, and returns it. The bytes tell where they end.
Row& unpack(const char* packed, Row& row);

/// A NULL takes a byte, and a number or a string a byte or two more than its digits or letters need.
struct PackedView {
  Row& unpack(Row& row) const { return tidemark::unpack(&bytes.front(), row); }

  /// As their rows are equal.
  bool operator==(const PackedView& other) const;

  std::string_view bytes;
};

/// Valid until this thread packs another row.
PackedView pack(const Row& row);

/// Owns its bytes. A narrow row lies in the object itself.
class PackedRow {
 public:
  PackedRow() = default;
  explicit PackedRow(const Row& row);

  Row& unpack(Row& row) const { return tidemark::unpack(bytes_.data(), row); }

  void prefetch() const { prefetch_bytes(bytes_.data(), bytes_.size()); }

 private:
  absl::InlinedVector<char, 40> bytes_;
};

/// Packed values, of which a few small ones lie in the object itself. Only `push` may find it empty.
class PackedQueue {
 public:
  bool empty() const { return bytes_.empty(); }
  Value oldest() const;
  Value newest() const;

  void push(const Value& value);
  Value pop_oldest();
  void drop_newest();

  void prefetch_ends() const { bytes_.prefetch_ends(); }

 private:
  const char* start_of_newest() const;

  Queue<char, 32> bytes_;
};

}  // namespace tidemark
