// Rows that are kept for long, in a fraction of their size.
#pragma once

#include <absl/container/inlined_vector.h>

#include "model/prefetch.hpp"
#include "model/value.hpp"

namespace tidemark {

/// A NULL takes a byte, and a number or a string a byte or two more than its digits or letters need.
struct PackedView {
  /// Overwrites `row`, which can be used again and again, and returns it.
  Row& unpack(Row& row) const;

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

  Row& unpack(Row& row) const { return PackedView{{bytes_.data(), bytes_.size()}}.unpack(row); }

  void prefetch() const { prefetch_bytes(bytes_.data(), bytes_.size()); }

 private:
  absl::InlinedVector<char, 40> bytes_;
};

}  // namespace tidemark
