// A bag of rows that changes all the time and is seldom read.
#pragma once

#include <absl/container/inlined_vector.h>

#include <functional>
#include <string>

#include "model/packed_row.hpp"
#include "sim/state/hash_index.hpp"

namespace tidemark {

/// Long text grows by a block at a time, so it is never copied, and has little room to spare.
using TextBlocks = absl::InlinedVector<std::string, 1>;

/// A change is only written down, on the page that its row's hash picks. Now and then a page cancels its
/// erasures against its rows. A page fits the cache, so a change costs the same in a bag of any size.
class RowLog {
 public:
  void add(const Row& row, std::uint64_t arrival);
  /// It must be there. Of equal rows the first to arrive goes, so none may be added later that arrived
  /// earlier.
  void erase(const Row& row);

  /// In no particular order.
  void consume(const std::function<void(const Row&, std::uint64_t arrival)>& visit) &&;

  std::size_t size() const { return size_; }

 private:
  struct Page {
    void add(const auto& line) {
      line.append_to(added);
      ++rows;
    }
    void settle();

    TextBlocks added;
    TextBlocks erased;
    Number rows = 0;  ///< That are not erased.
    Number erasures = 0;
  };

  Page& page_of(Hash hash) { return pages_[hash * std::uint64_t{pages_.size()} >> 32]; }
  void split_pages();

  std::vector<Page> pages_;
  std::size_t size_ = 0;
};

}  // namespace tidemark
