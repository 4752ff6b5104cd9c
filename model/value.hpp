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
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <compare>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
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

class Value;
using Row = std::vector<Value>;

/// Immutable and cheap to copy: scalars and short strings lie inline, and the rest is shared.
class Value {
 public:
  enum class Kind : std::uint8_t { Null, Integer, Real, Decimal, Timestamp, Text, List };

  Value() = default;
  static Value boolean(bool truth) { return integer(truth ? 1 : 0); }
  static Value integer(std::int64_t number) { return {Kind::Integer, number}; }
  static Value real(double number) { return {Kind::Real, number}; }
  static Value decimal(Decimal number) { return {Kind::Decimal, number.unscaled, number.scale}; }
  static Value timestamp(Timestamp time) { return {Kind::Timestamp, time}; }
  static Value timestamp(Millis time) { return timestamp(Timestamp{time}); }
  static Value text(std::string_view text);
  static Value list(Row items);

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::Null; }
  bool is_true() const { return kind_ == Kind::Integer && integer() != 0; }
  bool is_false() const { return kind_ == Kind::Integer && integer() == 0; }

  std::int64_t integer() const { return load<std::int64_t>(); }
  double real() const { return load<double>(); }
  Decimal decimal() const { return {load<Int128>(), size_}; }
  Timestamp timestamp() const { return load<Timestamp>(); }
  Millis millis() const { return timestamp().millis; }
  /// Valid while this very object lives.
  std::string_view text() const { return shared_ ? shared_->text : std::string_view(bytes_.data(), size_); }
  const Row& list() const { return shared_->items; }

  /// The order of ORDER BY and the equality of GROUP BY: NULL is lowest, NaN highest, and -0.0 equals 0.0.
  friend std::weak_ordering operator<=>(const Value& a, const Value& b) {
    if (a.kind_ == Kind::Integer && b.kind_ == Kind::Integer) return a.integer() <=> b.integer();
    return compare(a, b);
  }
  friend bool operator==(const Value& a, const Value& b) {
    if (a.is_plain() && b.is_plain()) return a.kind_ == b.kind_ && a.size_ == b.size_ && a.bytes_ == b.bytes_;
    return compare(a, b) == 0;
  }
  std::size_t hash() const;

 private:
  struct Shared : boost::intrusive_ref_counter<Shared> {
    Shared(std::string long_text, Row list) : text(std::move(long_text)), items(std::move(list)) {}

    std::string text;
    Row items;
  };

  template <class Scalar>
  Value(Kind kind, Scalar scalar, int size = 0) : size_(static_cast<std::uint8_t>(size)), kind_(kind) {
    std::memcpy(bytes_.data(), &scalar, sizeof scalar);
  }
  template <class Scalar>
  Scalar load() const {
    Scalar scalar;
    std::memcpy(static_cast<void*>(&scalar), bytes_.data(), sizeof scalar);
    return scalar;
  }
  /// Whether equal values have equal bytes.
  bool is_plain() const { return !shared_ && kind_ != Kind::Real && kind_ != Kind::Decimal; }
  static std::weak_ordering compare(const Value& a, const Value& b);

  std::array<char, 22> bytes_{};
  std::uint8_t size_ = 0;  ///< The length of an inline string, or the scale of a decimal.
  Kind kind_ = Kind::Null;
  boost::intrusive_ptr<const Shared> shared_;
};

struct RowHash {
  std::size_t operator()(const Row& row) const;
};

/// The values of `row` at `columns`.
Row pick(const Row& row, const std::vector<std::size_t>& columns);

/// `left` followed by `right`.
Row concat(Row left, const Row& right);

}  // namespace tidemark
