// A row is the count of its values and then each value: its kind, and the numbers or the text it is made of.
#include "sim/state/packed_row.hpp"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// Set in each byte of a number but its last. The other seven bits are digits, the lowest first.
constexpr unsigned more_digits = 0x80;

class RowPacker {
 public:
  void put(const Row& row) {
    put(row.size());
    for (const Value& value : row) put(value);
  }

  fmt::memory_buffer bytes;

 private:
  void put(std::uint64_t number) {
    for (; number >= more_digits; number >>= 7) bytes.push_back(static_cast<char>(number | more_digits));
    bytes.push_back(static_cast<char>(number));
  }

  void put(const Value& value) {
    put(static_cast<std::uint64_t>(value.kind()));
    switch (value.kind()) {
      case Value::Kind::Null: return;
      case Value::Kind::Integer: return put(value.integer());
      case Value::Kind::Real: return put(std::bit_cast<std::uint64_t>(value.real()));
      case Value::Kind::Decimal:
        put(static_cast<std::uint64_t>(value.decimal().unscaled));
        put(static_cast<std::uint64_t>(value.decimal().unscaled >> 64));
        return put(value.decimal().scale);
      case Value::Kind::Timestamp: put(value.timestamp().millis); return put(value.timestamp().nanos);
      case Value::Kind::Text: put(value.text().size()); return bytes.append(value.text());
      case Value::Kind::List: return put(value.list());
    }
  }
};

class RowUnpacker {
 public:
  explicit RowUnpacker(const char* bytes) : next_(bytes) {}

  void take(Row& row) {
    row.resize(number());
    for (Value& each : row) each = value();
  }

 private:
  std::int64_t number() {
    std::uint64_t digits = 0;
    for (int shift = 0;; shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(*next_++);
      digits |= (byte % more_digits) << shift;
      if (byte < more_digits) return static_cast<std::int64_t>(digits);
    }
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

  const char* next_;
};

}  // namespace

PackedRow::PackedRow(const Row& row) {
  RowPacker packer;
  packer.put(row);
  bytes_.assign(packer.bytes.begin(), packer.bytes.end());
}

Row& PackedRow::unpack(Row& row) const {
  RowUnpacker(bytes_.data()).take(row);
  return row;
}

bool PackedRow::operator==(const PackedRow& other) const {
  Row mine;
  Row theirs;
  return bytes_ == other.bytes_ || unpack(mine) == other.unpack(theirs);
}

}  // namespace tidemark
