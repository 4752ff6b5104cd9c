// Values and rows. A value knows its representation; its SQL type is in the plan.
//
//   Integer    BOOLEAN (0 or 1), the integers, DATE (days), TIME (ms of the day), intervals (ms or months)
//   Real       DOUBLE, and FLOAT already rounded to single precision
//   Decimal    DECIMAL
//   Timestamp  TIMESTAMP (the wall clock read as UTC) and TIMESTAMP_LTZ (the instant)
//   Text       strings in UTF-8, binary strings, symbols
//   List       ROW and ARRAY; MAP as [key, value] lists; MULTISET as [element, count] lists, sorted
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <compare>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tidemark {

__extension__ using Int128 = __int128;

/// A duration, or a time since 1970-01-01 00:00.
using Millis = std::int64_t;

struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;
};

struct Timestamp {
  Millis millis = 0;
  std::int64_t nanos = 0;  ///< Within the millisecond, never negative.

  auto operator<=>(const Timestamp&) const = default;
};

inline std::size_t mix_hash(std::uint64_t seed, std::uint64_t word) {
  const Int128 product =
      static_cast<Int128>(seed ^ std::rotl(word, 29) ^ 0x9e3779b97f4a7c15U) * 0x5851f42d4c957f2d;
  return static_cast<std::size_t>(product) ^ static_cast<std::size_t>(product >> 64);
}

class Value;
using Row = std::vector<Value>;

/// Immutable and cheap to copy: scalars and short strings lie inline, and the rest is shared.
///
/// It is written and copied a whole word at a time. A processor stalls when it loads what several narrower
/// stores have just written.
class Value {
 public:
  enum class Kind : std::uint8_t { Null, Integer, Real, Decimal, Timestamp, Text, List };

  Value() = default;
  Value(const Value& other) : low_(other.low_), high_(other.high_), tail_(other.tail_) {
    if (is_shared()) retain();
  }
  Value(Value&& other) noexcept
      : low_(other.low_), high_(other.high_), tail_(std::exchange(other.tail_, 0)) {}
  Value& operator=(Value other) noexcept {
    std::swap(low_, other.low_);
    std::swap(high_, other.high_);
    std::swap(tail_, other.tail_);
    return *this;
  }
  ~Value() {
    if (is_shared()) release(shared(), kind());
  }

  static Value boolean(bool truth) { return integer(truth ? 1 : 0); }
  static Value integer(std::int64_t number) { return {Kind::Integer, number}; }
  static Value real(double number) { return {Kind::Real, std::bit_cast<std::int64_t>(number)}; }
  static Value decimal(Decimal number) {
    return {Kind::Decimal, static_cast<std::int64_t>(number.unscaled),
            static_cast<std::int64_t>(number.unscaled >> 64), number.scale};
  }
  static Value timestamp(Timestamp time) { return {Kind::Timestamp, time.millis, time.nanos}; }
  static Value timestamp(Millis time) { return timestamp(Timestamp{time}); }
  static Value text(std::string_view text);
  static Value list(Row items);

  Kind kind() const { return static_cast<Kind>(tail_ >> 56); }
  bool is_null() const { return tail_ == 0; }
  bool is_nan() const { return kind() == Kind::Real && std::isnan(real()); }
  bool is_true() const { return kind() == Kind::Integer && low_ != 0; }
  bool is_false() const { return kind() == Kind::Integer && low_ == 0; }

  std::int64_t integer() const { return low_; }
  double real() const { return std::bit_cast<double>(low_); }
  Decimal decimal() const {
    return {static_cast<Int128>(high_) << 64 | static_cast<std::uint64_t>(low_), size()};
  }
  Timestamp timestamp() const { return {low_, high_}; }
  Millis millis() const { return low_; }
  /// Valid while this very object lives.
  std::string_view text() const {
    if (is_shared())
      return {reinterpret_cast<const char*>(shared() + 1), static_cast<std::size_t>(tail_ & length_mask)};
    return {reinterpret_cast<const char*>(this), size()};
  }
  const Row& list() const { return static_cast<const SharedList*>(shared())->items; }
  /// To prefetch. Null if it lies inline.
  const void* shared_memory() const { return is_shared() ? shared() : nullptr; }

  /// The order of ORDER BY and the equality of GROUP BY: NULL is lowest, NaN highest, and -0.0 equals 0.0.
  friend std::weak_ordering operator<=>(const Value& a, const Value& b) {
    if (a.tail_ != b.tail_ || (a.kind() != Kind::Integer && a.kind() != Kind::Timestamp))
      return compare(a, b);
    return a.timestamp() <=> b.timestamp();
  }
  friend bool operator==(const Value& a, const Value& b) {
    if (!a.is_plain() || !b.is_plain()) return same_content(a, b);
    return a.tail_ == b.tail_ && (a.is_null() || (a.low_ == b.low_ && a.high_ == b.high_));
  }
  std::size_t hash() const {
    return is_null() ? 0 : is_plain() ? mix_hash(mix_hash(low_, tail_), high_) : hash_by_content();
  }

 private:
  /// A long string's characters follow it. The value itself has their hash in `high_`, and their count in
  /// `tail_`.
  struct Shared {
    std::atomic<std::size_t> owners = 1;
  };
  struct SharedList : Shared {
    Row items;
  };
  static_assert(std::endian::native == std::endian::little,
                "an inline string runs on into the low bytes of tail_");
  static constexpr std::size_t inline_capacity = 22;
  static constexpr std::uint8_t shared_mark = 0xFF;
  static constexpr std::int64_t length_mask = (std::int64_t{1} << 48) - 1;

  Value(Kind kind, std::int64_t low, std::int64_t high = 0, int size = 0)
      : low_(low), high_(high), tail_(static_cast<std::int64_t>(kind) << 56 | std::int64_t{size} << 48) {}

  /// The length of an inline string, the scale of a decimal, or `shared_mark`.
  std::uint8_t size() const { return static_cast<std::uint8_t>(tail_ >> 48); }
  bool is_shared() const { return size() == shared_mark; }
  Shared* shared() const { return std::bit_cast<Shared*>(low_); }
  void retain() const { shared()->owners.fetch_add(1, std::memory_order_relaxed); }
  /// Static, so that no address of a temporary value escapes, and it can stay in registers.
  static void release(Shared* shared, Kind kind);

  /// Whether equal values have equal bytes.
  bool is_plain() const { return !is_shared() && kind() != Kind::Real && kind() != Kind::Decimal; }
  static std::weak_ordering compare(const Value& a, const Value& b);
  static bool same_content(const Value& a, const Value& b);
  std::size_t hash_by_content() const;

  std::int64_t low_ = 0;
  std::int64_t high_ = 0;
  std::int64_t tail_ = 0;  ///< The kind in its top byte, then the size. Zero for NULL.
};

struct RowHash {
  std::size_t operator()(std::span<const Value> row) const {
    std::size_t seed = 0;
    for (const Value& value : row) seed = mix_hash(seed, value.hash());
    return seed;
  }
};

/// The values of `row` at `columns`.
Row pick(const Row& row, const std::vector<std::size_t>& columns);

/// `left` followed by `right`.
Row concat(Row left, std::span<const Value> right);
inline Row concat(Row left, const Row& right) { return concat(std::move(left), std::span(right)); }

}  // namespace tidemark
