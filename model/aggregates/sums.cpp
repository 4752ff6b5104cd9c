// SUM, AVG and the variances.
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>

#include "model/aggregates/accumulators.hpp"
#include "model/decimal.hpp"
#include "model/numbers.hpp"

namespace tidemark {
namespace {

/// Wide enough that a retraction leaves no trace, and that a variance does not cancel its own digits.
using WideReal = boost::multiprecision::cpp_bin_float_100;

/// Of integers or decimals. It is the commonest state, so it is squeezed into half a cache line.
struct ExactSumState {
  Type::Kind kind : 8 = Type::Int;
  int result_scale : 8 = 0;
  bool average : 1 = false;
  Profile::Overflow overflow : 7 {};
  int scale : 8 = 0;
  std::uint32_t carries = 0;  ///< Out of `total`, up less down; a retraction can undo one.
  std::int64_t rows = 0;
  Int128 total = 0;

  void add(Int128 amount) {
    if (__builtin_add_overflow(total, amount, &total)) carries += amount > 0 ? 1 : -1;
  }
  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    const Decimal number = as_decimal(arguments.front());
    scale = number.scale;
    rows += count;
    add(count > 0 ? number.unscaled : -number.unscaled);
  }
  void merge(const ExactSumState& other) {
    scale = std::max(scale, other.scale);
    rows += other.rows;
    carries += other.carries;
    add(other.total);
  }
  Value result() const {
    if (rows == 0 || carries != 0) return {};
    if (kind == Type::Double) return Value::real(static_cast<double>(total) / static_cast<double>(rows));
    if (kind != Type::Decimal) return fit_integer(average ? total / rows : total, kind, overflow);
    const Type type{kind, max_decimal_digits, result_scale};
    return average ? divide_decimals({total, scale}, {rows}, type) : fit_decimal({total, scale}, type);
  }
};

/// Adds in order of arrival, rounding as Flink does. It cannot retract.
struct RunningSumState {
  Type::Kind kind = Type::Double;
  bool average = false;
  std::int64_t rows = 0;
  double total = 0;

  void add(double amount) { total = real_of_kind(total + amount, average ? Type::Double : kind).real(); }
  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    rows += count;
    add(arguments.front().real());
  }
  void merge(const RunningSumState& other) {
    rows += other.rows;
    add(other.total);
  }
  Value result() const {
    return rows == 0 ? Value() : real_of_kind(average ? total / static_cast<double>(rows) : total, kind);
  }
};

struct Moments {
  std::int64_t rows = 0;
  std::int64_t upward = 0;    ///< Infinities and NaNs are counted, since they cannot be subtracted.
  std::int64_t downward = 0;  ///< NaN counts both ways.
  WideReal sum;
  WideReal squares;

  void add(double value, std::int64_t count, bool with_squares) {
    rows += count;
    if (!std::isfinite(value)) {
      upward += value < 0 ? 0 : count;
      downward += value > 0 ? 0 : count;
      return;
    }
    const WideReal number(value);
    const WideReal change = count > 0 ? number : -number;
    sum += change;
    if (with_squares) squares += change * number;
  }
  void merge(const Moments& other) {
    rows += other.rows;
    upward += other.upward;
    downward += other.downward;
    sum += other.sum;
    squares += other.squares;
  }
};

struct WideSumState : Moments {
  Type::Kind kind = Type::Double;
  bool average = false;

  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    add(arguments.front().real(), count, false);
  }
  Value result() const {
    if (rows == 0) return {};
    const double infinite = (upward > 0 ? HUGE_VAL : 0) - (downward > 0 ? HUGE_VAL : 0);
    return real_of_kind((sum.convert_to<double>() + infinite) / static_cast<double>(average ? rows : 1),
                        kind);
  }
};

struct RealVarianceState : Moments {
  Type::Kind kind = Type::Double;
  bool sample = false;
  bool root = false;

  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    add(arguments.front().real(), count, true);
  }
  Value result() const {
    const std::int64_t degrees = sample ? rows - 1 : rows;
    if (degrees <= 0) return {};
    if (upward + downward > 0) return Value::real(NAN);
    const double variance = abs(squares * rows - sum * sum).convert_to<double>() /
                            (static_cast<double>(rows) * static_cast<double>(degrees));
    return real_of_kind(root ? std::sqrt(variance) : variance, kind);
  }
};

using BigInteger = boost::multiprecision::cpp_int;

/// Rounded down. Boost's own finds one bit at a time.
BigInteger square_root(const BigInteger& square) {
  if (square == 0) return 0;
  BigInteger root(std::sqrt(square.convert_to<double>()));
  while (root * root > square || (root + 1) * (root + 1) <= square) root = (root + square / root) / 2;
  return root;
}

/// Of integers or decimals.
struct ExactVarianceState {
  Type::Kind kind = Type::Int;
  int result_scale = 0;
  int argument_scale = 0;
  bool sample = false;
  bool root = false;
  std::int64_t rows = 0;
  BigInteger sum;
  BigInteger squares;

  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    const BigInteger number = as_decimal(arguments.front()).unscaled;
    rows += count;
    sum += number * count;
    squares += number * number * count;
  }
  void merge(const ExactVarianceState& other) {
    rows += other.rows;
    sum += other.sum;
    squares += other.squares;
  }
  Value result() const {
    const std::int64_t degrees = sample ? rows - 1 : rows;
    if (degrees <= 0) return {};
    // In halves of the result's last digit, so that an exact half stays exact.
    const int shift = (root ? 2 : 1) * result_scale - 2 * argument_scale;
    const BigInteger unit = pow(BigInteger(10), std::abs(shift));
    BigInteger scatter = (squares * rows - sum * sum) * (root ? 4 : 2);
    BigInteger divisor = Int128{rows} * degrees;
    (shift < 0 ? divisor : scatter) *= unit;
    const BigInteger spread = scatter / divisor;
    const BigInteger whole = ((root ? square_root(spread) : spread) + (kind == Type::Decimal ? 1 : 0)) / 2;
    if (whole.convert_to<double>() >= 1e38) return {};
    const auto digits = whole.convert_to<boost::multiprecision::int128_t>().convert_to<Int128>();
    return kind == Type::Decimal
               ? fit_decimal({digits, result_scale}, {kind, max_decimal_digits, result_scale})
               : Value::integer(wrap_integer(digits, kind));
  }
};

}  // namespace

Start sum_accumulator(const Type& argument, const Type& result, bool average, Profile::Overflow overflow) {
  return [=](Retracts retracts) {
    if (!argument.is_floating()) return keep(ExactSumState{result.kind, result.scale, average, overflow});
    return retracts != Retracts::None ? keep(WideSumState{{}, result.kind, average})
                                      : keep(RunningSumState{result.kind, average});
  };
}

Start variance_accumulator(const Type& argument, const Type& result, bool sample, bool root) {
  return [=](Retracts /*retracts*/) {
    if (result.is_floating()) return keep(RealVarianceState{{}, result.kind, sample, root});
    return keep(ExactVarianceState{result.kind, result.scale, argument.scale, sample, root});
  };
}

}  // namespace tidemark
