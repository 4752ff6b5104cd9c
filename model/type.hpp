// SQL types. Every type admits NULL; NOT NULL is a constraint on a table's column.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tidemark {

struct Field;

struct Type {
  enum Kind {
    Null,    ///< Of the bare NULL literal.
    Symbol,  ///< Of a keyword argument, such as the DAY in EXTRACT(DAY FROM t).
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Decimal,
    Float,
    Double,
    Char,
    VarChar,
    Binary,
    VarBinary,
    Date,
    Time,
    Timestamp,
    TimestampLtz,
    IntervalMillis,
    IntervalMonths,
    Array,
    Multiset,
    Map,
    Row,
  };
  static constexpr int unbounded = 2147483647;  ///< The length of STRING and BYTES.

  Kind kind = Null;
  int precision = 0;  ///< The digits of a decimal, the fraction digits of a time, the length of a string.
  int scale = 0;
  std::vector<Field> fields;  ///< A row's fields, a collection's element, or a map's key and value.

  static Type string();
  static Type array(Type element);
  static Type multiset(Type element);
  static Type map(Type key, Type value);

  bool is_integer() const { return kind >= TinyInt && kind <= BigInt; }
  bool is_floating() const { return kind == Float || kind == Double; }
  bool is_numeric() const { return kind >= TinyInt && kind <= Double; }
  bool is_text() const { return kind == Char || kind == VarChar; }
  bool is_binary() const { return kind == Binary || kind == VarBinary; }
  bool is_timestamp() const { return kind == Timestamp || kind == TimestampLtz; }
  bool is_interval() const { return kind == IntervalMillis || kind == IntervalMonths; }
  bool is_nested() const { return kind >= Array; }

  bool operator==(const Type& other) const;
};

struct Field {
  std::string name;
  Type type;

  bool operator==(const Field&) const = default;
};

/// As Flink writes it: INT, STRING, DECIMAL(10, 2), TIMESTAMP_LTZ(3), ROW<`a` INT>.
std::string to_string(const Type& type);

/// The narrowest type that holds both, as for the arms of CASE or UNION.
std::optional<Type> common_type(const Type& a, const Type& b);

/// Whether INSERT puts a `from` into a column of type `to` without an explicit CAST.
bool is_assignable(const Type& from, const Type& to);

}  // namespace tidemark
