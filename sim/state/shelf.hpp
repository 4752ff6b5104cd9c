// Items known by number.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "model/prefetch.hpp"

namespace tidemark {

using Number = std::uint32_t;
/// In hot loops it stands for an empty optional, which GCC would copy through the stack.
constexpr Number no_number = -1;

/// They count up from 0, and those given back are used again.
class Numbers {
 public:
  Number take() {
    if (free_.empty()) return extent_++;
    const Number number = free_.back();
    free_.pop_back();
    return number;
  }
  void give_back(Number number) { free_.push_back(number); }
  /// One that was given back and will soon be taken again, to prefetch.
  std::optional<Number> upcoming() const {
    constexpr std::size_t ahead = 4;
    return free_.size() < ahead ? std::nullopt : std::optional(free_[free_.size() - ahead]);
  }

  /// How many are in use.
  std::size_t size() const { return extent_ - free_.size(); }
  /// Every number below it has been taken at some time.
  Number extent() const { return extent_; }

 private:
  std::vector<Number> free_;
  Number extent_ = 0;
};

/// Has another core ask the system for these pages, which can take as long as to fill them. It changes no
/// byte, so they may be freed meanwhile.
void map_in_background(void* start, std::size_t size);

/// Its items lie side by side and never move.
template <class Item>
class Shelf : private Numbers {
 public:
  using Numbers::extent;
  using Numbers::size;

  /// The item has its default value.
  Number take() {
    if (size() == extent()) extend();
    if (const std::optional<Number> soon = upcoming()) prefetch(run(*soon));
    return Numbers::take();
  }
  /// Or each number stands for a run of items. The runs of one shelf must be equally long.
  Number take(std::span<const Item> items) {
    if (extent() == 0) width_ = items.size();
    if (items.size() != width_) throw std::logic_error("a run of another length");
    const Number number = take();
    std::ranges::copy(items, run(number).begin());
    return number;
  }
  void give_back(Number number) {
    std::ranges::destroy(run(number));
    std::ranges::uninitialized_value_construct(run(number));
    Numbers::give_back(number);
  }

  auto run(this auto& shelf, Number number) { return std::span(shelf.locate(number), shelf.width_); }
  auto& operator[](this auto& shelf, Number number) { return *shelf.locate(number); }

 private:
  static constexpr std::size_t first_length = 4;

  void extend() {
    if (const std::size_t length = first_length << segments_.size(); extent() + first_length == length)
      segments_.emplace_back().reserve(length * width_);
    for (std::size_t i = 0; i < width_; ++i) segments_.back().emplace_back();
    prefetch_ahead(segments_.back());
    map_ahead(segments_.back());
  }

  /// The processor does not see the next items coming when many shelves grow in turn.
  void prefetch_ahead(std::vector<Item>& last) const {
    const std::size_t ahead = last.size() + std::max(2 * width_, 128 / sizeof(Item));
    if (ahead + width_ <= last.capacity()) prefetch(std::span(last.data() + ahead, width_));
  }

  void map_ahead(std::vector<Item>& last) const {
    constexpr std::size_t chunk = (4 << 20) / sizeof(Item);
    if (last.size() % chunk < width_ && last.size() + chunk < last.capacity())
      map_in_background(last.data() + last.size() + chunk,
                        std::min(chunk, last.capacity() - last.size() - chunk) * sizeof(Item));
  }

  auto* locate(this auto& shelf, Number number) {
    const std::size_t place = number + first_length;
    const std::size_t segment = std::countl_zero(first_length) - std::countl_zero(place);
    return shelf.segments_[segment].data() + (place - (first_length << segment)) * shelf.width_;
  }

  std::size_t width_ = 1;
  std::vector<std::vector<Item>> segments_;  ///< Each is twice as long as the one before.
};

}  // namespace tidemark
