#include "model/value.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/decimal.hpp"
#include "model/words.hpp"

namespace tidemark {
namespace {

/// The eight bytes from `start`, padded with zeros. Loads that overlap spare a loop of uneven length.
[[gnu::always_inline]] inline std::int64_t word_at(std::string_view text, std::size_t start) {
  if (start >= text.size()) return 0;
  const std::size_t size = text.size() - start;
  const auto both_ends = [&]<class Word>(Word /*width*/) {
    const std::size_t last = size - sizeof(Word);
    return load_word<Word>(&text[start]) | load_word<Word>(&text[start + last]) << 8 * last;
  };
  return static_cast<std::int64_t>(size >= 8   ? load_word(&text[start])
                                   : size >= 4 ? both_ends(std::uint32_t{})
                                   : size >= 2 ? both_ends(std::uint16_t{})
                                               : both_ends(std::uint8_t{}));
}

std::weak_ordering compare_reals(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) <=> std::isnan(b);
  if (a == b) return std::weak_ordering::equivalent;
  return a < b ? std::weak_ordering::less : std::weak_ordering::greater;
}

}  // namespace

Value Value::text(std::string_view text) {
  if (text.size() > inline_capacity) {
    auto* shared = new (::operator new(sizeof(Shared) + text.size())) Shared;
    std::ranges::copy(text, reinterpret_cast<char*>(shared + 1));
    Value value(Kind::Text, std::bit_cast<std::int64_t>(shared),
                static_cast<std::int64_t>(std::hash<std::string_view>{}(text)), shared_mark);
    value.tail_ |= std::ssize(text);
    return value;
  }
  Value value(Kind::Text, word_at(text, 0), word_at(text, 8), static_cast<int>(text.size()));
  value.tail_ |= word_at(text, 16);
  return value;
}

Value Value::list(Row items) {
  Shared* shared = new SharedList{{}, std::move(items)};
  return {Kind::List, std::bit_cast<std::int64_t>(shared), 0, shared_mark};
}

// Inlined, it bloats every destructor.
[[gnu::noinline]] void Value::release(Shared* shared, Kind kind) {
  if (shared->owners.fetch_sub(1, std::memory_order_acq_rel) > 1) return;
  if (kind == Kind::List)
    delete static_cast<SharedList*>(shared);
  else
    ::operator delete(shared);
}

bool Value::same_content(const Value& a, const Value& b) {
  if (a.kind() != Kind::Text) return compare(a, b) == 0;
  return a.tail_ == b.tail_ && a.high_ == b.high_ && (a.low_ == b.low_ || a.text() == b.text());
}

std::weak_ordering Value::compare(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return a.kind() <=> b.kind();
  switch (a.kind()) {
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

std::size_t Value::hash_by_content() const {
  if (kind() == Kind::Text) return high_;
  if (kind() == Kind::List) return RowHash{}(list());
  if (kind() == Kind::Real) return is_nan() ? 0 : std::hash<double>{}(real());
  Int128 digits = decimal().unscaled;  // Without trailing zeros, since 1.0 equals 1.00.
  while (digits != 0 && digits % 10 == 0) digits /= 10;
  return static_cast<std::size_t>(digits);
}

Row pick(const Row& row, const std::vector<std::size_t>& columns) {
  Row picked;
  picked.reserve(columns.size());
  for (const std::size_t column : columns) picked.push_back(row[column]);
  return picked;
}

Row concat(Row left, std::span<const Value> right) {
  left.append_range(right);
  return left;
}

}  // namespace tidemark
