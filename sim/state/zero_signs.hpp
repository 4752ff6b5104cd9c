// 0.0 equals -0.0, but a cast to text tells them apart. So a retraction must have the signs that its row had.
#pragma once

#include <map>

#include "model/packed_row.hpp"
#include "sim/state/key_map.hpp"

namespace tidemark {

class ZeroSigns {
 public:
  void add(const Row& row) {
    if (has_zero(row)) ++copies_[row][std::string(pack(row).bytes)];
  }

  /// Gives the very row if that was added, or else an equal one. There must be one.
  const Row& take(const Row& row) {
    if (!has_zero(row)) return row;
    const Number number = copies_.find(row).value();
    auto& copies = copies_[number];
    auto taken = copies.find(pack(row).bytes);
    if (taken == copies.end()) taken = copies.begin();
    PackedView{taken->first}.unpack(taken_);
    if (--taken->second == 0) copies.erase(taken);
    if (copies.empty()) copies_.erase(number);
    return taken_;
  }

 private:
  static bool has_zero(const Row& row) {
    return std::ranges::any_of(row, [](const Value& value) {
      return value.kind() == Value::Kind::List ? has_zero(value.list())
                                               : value.kind() == Value::Kind::Real && value.real() == 0;
    });
  }

  KeyMap<std::map<std::string, std::size_t, std::less<>>> copies_;  ///< Of equal rows, by their packed bytes.
  Row taken_;
};

}  // namespace tidemark
