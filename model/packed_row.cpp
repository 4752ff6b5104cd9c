// A row is the count of its values and then each value: its kind, and the numbers or the text it is made of.
// In a queue each value is followed by its size, written backwards.
#include "model/packed_row.hpp"

#include <algorithm>

namespace tidemark {
namespace {

/// Set in each byte of a number but its last. The other seven bits are digits, the lowest first.
constexpr unsigned more_digits = 0x80;

/// No less than it packs into.
std::size_t room_for(std::span<const Value> row) {
  constexpr std::size_t for_a_number = 10;
  std::size_t room = for_a_number * (1 + 4 * row.size());
  for (const Value& value : row) {
    if (value.kind() == Value::Kind::Text) room += value.text().size();
    if (value.kind() == Value::Kind::List) room += room_for(value.list());
  }
  return room;
}

/// Valid until this thread asks again.
char* buffer_for(std::span<const Value> row) {
  thread_local std::string bytes;
  if (const std::size_t room = room_for(row); room > bytes.size()) bytes.resize(room);
  return bytes.data();
}

char* put_number(char* next, std::uint64_t number) {
  for (; number >= more_digits; number >>= 7) *next++ = static_cast<char>(number | more_digits);
  *next++ = static_cast<char>(number);
  return next;
}

char* put_numbers(char* next, auto... numbers) {
  ((next = put_number(next, static_cast<std::uint64_t>(numbers))), ...);
  return next;
}

char* put_row(char* next, const Row& row);

char* put_value(char* next, const Value& value) {
  next = put_numbers(next, value.kind());
  switch (value.kind()) {
    case Value::Kind::Null: return next;
    case Value::Kind::Integer: return put_numbers(next, value.integer());
    case Value::Kind::Real: return put_numbers(next, std::bit_cast<std::uint64_t>(value.real()));
    case Value::Kind::Decimal: {
      const auto [unscaled, scale] = value.decimal();
      return put_numbers(next, unscaled, unscaled >> 64, scale);
    }
    case Value::Kind::Timestamp: return put_numbers(next, value.timestamp().millis, value.timestamp().nanos);
    case Value::Kind::Text:
      return std::ranges::copy(value.text(), put_numbers(next, value.text().size())).out;
    case Value::Kind::List: break;
  }
  return put_row(next, value.list());
}

char* put_row(char* next, const Row& row) {
  return std::ranges::fold_left(row, put_numbers(next, row.size()), put_value);
}

std::int64_t take_number(std::input_iterator auto& next) {
  std::uint64_t digits = 0;
  for (int shift = 0;; shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(*next++);
    digits |= (byte % more_digits) << shift;
    if (byte < more_digits) return static_cast<std::int64_t>(digits);
  }
}

class RowUnpacker {
 public:
  explicit RowUnpacker(const char* bytes) : next_(bytes) {}

  const char* next() const { return next_; }

  void take(Row& row) {
    row.resize(number());
    for (Value& each : row) each = value();
  }

  Value value() {
    switch (static_cast<Value::Kind>(number())) {
      case Value::Kind::Null: return {};
      case Value::Kind::Integer: return Value::integer(number());
      case Value::Kind::Real: return Value::real(std::bit_cast<double>(number()));
      case Value::Kind::Decimal: {
        const auto low = static_cast<std::uint64_t>(number());
        return Value::decimal({static_cast<Int128>(number()) << 64 | low, static_cast<int>(number())});
      }
      case Value::Kind::Timestamp: return Value::timestamp(Timestamp{number(), number()});
      case Value::Kind::Text: {
        const std::size_t size = number();
        return Value::text({std::exchange(next_, next_ + size), size});
      }
      case Value::Kind::List: break;
    }
    Row items;
    take(items);
    return Value::list(std::move(items));
  }

 private:
  std::int64_t number() { return take_number(next_); }

  const char* next_;
};

}  // namespace

PackedView pack(const Row& row) {
  char* start = buffer_for(row);
  return {{start, put_row(start, row)}};
}

Row& unpack(const char* packed, Row& row) {
  RowUnpacker(packed).take(row);
  return row;
}

bool PackedView::operator==(const PackedView& other) const {
  if (bytes == other.bytes) return true;
  Row mine;
  Row theirs;
  return unpack(mine) == other.unpack(theirs);
}

PackedRow::PackedRow(const Row& row) {
  const std::string_view packed = pack(row).bytes;
  bytes_.resize(packed.size());  // `assign` would copy byte by byte.
  std::ranges::copy(packed, bytes_.data());
}

Value PackedQueue::oldest() const { return RowUnpacker(bytes_.begin()).value(); }
Value PackedQueue::newest() const { return RowUnpacker(start_of_newest()).value(); }

void PackedQueue::push(const Value& value) {
  char* start = buffer_for({&value, 1});
  char* size = put_value(start, value);
  char* end = put_numbers(size, size - start);
  std::reverse(size, end);
  bytes_.push_all({start, end});
}

Value PackedQueue::pop_oldest() {
  RowUnpacker unpacker(bytes_.begin());
  Value oldest = unpacker.value();
  const auto size = static_cast<std::size_t>(unpacker.next() - bytes_.begin());
  bytes_.drop_before(unpacker.next() + (std::bit_width(size) + 6) / 7);
  return oldest;
}

void PackedQueue::drop_newest() { bytes_.erase(start_of_newest(), bytes_.end()); }

const char* PackedQueue::start_of_newest() const {
  std::reverse_iterator backwards(bytes_.end());
  const std::int64_t size = take_number(backwards);
  return backwards.base() - size;
}

}  // namespace tidemark
