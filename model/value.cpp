#include "model/value.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "model/decimal.hpp"

namespace tidemark {
namespace {

std::size_t mix_hash(std::size_t seed, std::uint64_t word) {
  const Int128 product = static_cast<Int128>(seed ^ word ^ 0x9e3779b97f4a7c15U) * 0x5851f42d4c957f2d;
  return static_cast<std::size_t>(product) ^ static_cast<std::size_t>(product >> 64);
}

std::weak_ordering compare_reals(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) <=> std::isnan(b);
  if (a == b) return std::weak_ordering::equivalent;
  return a < b ? std::weak_ordering::less : std::weak_ordering::greater;
}

}  // namespace

Value Value::text(std::string_view text) {
  Value value;
  value.kind_ = Kind::Text;
  if (text.size() <= value.bytes_.size()) {
    std::ranges::copy(text, value.bytes_.begin());
    value.size_ = static_cast<std::uint8_t>(text.size());
  } else {
    value.shared_ = new Shared(std::string(text), {});
  }
  return value;
}

Value Value::list(Row items) {
  Value value;
  value.kind_ = Kind::List;
  value.shared_ = new Shared({}, std::move(items));
  return value;
}

std::weak_ordering Value::compare(const Value& a, const Value& b) {
  if (a.kind_ != b.kind_) return a.kind_ <=> b.kind_;
  switch (a.kind_) {
    case Kind::Null: break;
    case Kind::Integer: return a.integer() <=> b.integer();
    case Kind::Real: return compare_reals(a.real(), b.real());
    case Kind::Decimal: return compare_decimals(a.decimal(), b.decimal());
    case Kind::Timestamp: return a.timestamp() <=> b.timestamp();
    case Kind::Text: return a.text() <=> b.text();
    case Kind::List: return a.list() <=> b.list();
  }
  return std::weak_ordering::equivalent;
}

std::size_t Value::hash() const {
  if (is_plain()) {
    const auto words = load<std::array<std::uint64_t, 2>>();
    std::uint64_t tail = 0;
    std::memcpy(&tail, &bytes_[bytes_.size() - sizeof tail], sizeof tail);
    return mix_hash(mix_hash(words[0], std::rotl(tail, 32)), words[1]);
  }
  if (kind_ == Kind::Text) return std::hash<std::string_view>{}(text());
  if (kind_ == Kind::List) return RowHash{}(list());
  if (kind_ == Kind::Real) return std::isnan(real()) ? 0 : std::hash<double>{}(real());
  Int128 digits = decimal().unscaled;  // Without trailing zeros, since 1.0 equals 1.00.
  while (digits != 0 && digits % 10 == 0) digits /= 10;
  return static_cast<std::size_t>(digits);
}

std::size_t RowHash::operator()(const Row& row) const {
  std::size_t seed = 0;
  for (const Value& value : row) seed = mix_hash(seed, value.hash());
  return seed;
}

Row pick(const Row& row, const std::vector<std::size_t>& columns) {
  Row picked;
  picked.reserve(columns.size());
  for (const std::size_t column : columns) picked.push_back(row[column]);
  return picked;
}

Row concat(Row left, const Row& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

}  // namespace tidemark
