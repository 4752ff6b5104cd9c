// Rows that are kept for long, in a fraction of their size.
#pragma once

#include <absl/container/inlined_vector.h>

#include "model/prefetch.hpp"
#include "model/value.hpp"

namespace tidemark {

/// A NULL takes a byte, and a number or a string a byte or two more than its digits or letters need. A narrow
/// row lies in the object itself.
class PackedRow {
 public:
  PackedRow() = default;
  explicit PackedRow(const Row& row);

  /// Overwrites `row`, which can be used again and again, and returns it.
  Row& unpack(Row& row) const;

  /// As their rows are equal.
  bool operator==(const PackedRow& other) const;

  bool lies_inline() const { return bytes_.capacity() == inline_size; }
  void prefetch() const { prefetch_bytes(bytes_.data(), bytes_.size()); }

 private:
  static constexpr std::size_t inline_size = 40;

  absl::InlinedVector<char, inline_size> bytes_;
};

}  // namespace tidemark
