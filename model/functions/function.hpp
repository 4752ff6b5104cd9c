// A built-in function is one entry in the table of its category. The entry binds calls, evaluates them and
// writes its own line of docs/functions.md:
//
//   {"REVERSE", "REVERSE(s)", "Reverses the characters.", "STRING", Type::string(),
//    [](Args a) { return Value::text(reversed(a.text(0))); }},
//
// Evaluation keeps no state but per-thread caches, so threads may share an expression.
#pragma once

#include <optional>
#include <span>
#include <variant>

#include "model/expr.hpp"

namespace tidemark {

/// A call that is being bound.
struct Call {
  std::string_view name;
  std::vector<Expr> arguments;
  const Settings& settings;
  Position where;
  std::optional<Expr> replacement;  ///< A typing may say that the call is short for this expression.

  std::size_t size() const { return arguments.size(); }
  const Type& type(std::size_t i) const { return arguments[i].type; }
  void coerce(std::size_t i, const Type& type);
  /// Another call, at the same place.
  Expr apply(std::string_view function, std::vector<Expr> operands) const {
    return call(function, std::move(operands), settings, where);
  }
  Type replace_with(Expr expr) { return replacement.emplace(std::move(expr)).type; }
  /// Coerces every `stride`th argument from `first` to their common type, and returns it.
  Type unify(std::size_t first = 0, std::size_t stride = 1, decltype(&common_type) merge = common_type);
  /// Throws InvalidSql that names the given types, and then what the function `takes`.
  [[noreturn]] void refuse(std::string_view takes) const;
};

/// The evaluated arguments of a call.
struct Arguments {
  std::span<const Value> values;
  const Expr& call;
  const TimeZone& zone;
  const Context& context;
  const Profile& profile;

  std::size_t size() const { return values.size(); }
  const Value& operator[](std::size_t i) const { return values[i]; }
  std::int64_t integer(std::size_t i) const { return values[i].integer(); }
  double real(std::size_t i) const { return values[i].real(); }
  std::string_view text(std::size_t i) const { return values[i].text(); }
  const Row& list(std::size_t i) const { return values[i].list(); }
  std::int64_t integer_or(std::size_t i, std::int64_t absent) const {
    return i < size() ? integer(i) : absent;
  }
  std::string_view text_or(std::size_t i, std::string_view absent) const {
    return i < size() ? text(i) : absent;
  }
  const Type& type(std::size_t i) const { return call.arguments[i].type; }
  const Type& result() const { return call.type; }
};
using Args = const Arguments&;

using Run = decltype(Expr::run);

/// Gives NULL, unasked, if any argument is NULL. What it throws is given the position of the call.
using Strict = Value (*)(Args);
/// Is asked about NULL arguments too.
struct SeesNulls {
  Strict compute;
};
/// Evaluates only the arguments that it needs.
using Lazy = Value (*)(const Expr& call, const Row&, const Context&);
/// Chooses or prepares its evaluation once, when the call is bound.
using Prepared = Run (*)(const Call&);

/// Derives the result type. It may check the arguments further, and coerce them.
using Typing = Type (*)(Call&);

struct Function {
  std::string_view names;  ///< Synonyms are separated by commas.
  std::string_view syntax;
  std::string_view description;
  /// The parameters' families (see function.cpp), as in "STRING INTEGER? | BYTES...": `?` marks an optional
  /// one, `...` any number, and `|` another form.
  std::string_view parameters;
  std::variant<Type, Typing> result;
  std::variant<Strict, SeesNulls, Lazy, Prepared>
      implementation;  ///< None if the typing always replaces the call.
  /// Whether NULL needs no CAST for a parameter other than ANY, as in Flink's newer functions.
  bool takes_bare_null = false;
};

constexpr bool or_bare_null = true;

using Functions = std::vector<Function>;

Functions comparison_functions();
Functions logic_functions();
Functions arithmetic_functions();
Functions math_functions();
Functions string_functions();
Functions pattern_functions();
Functions encoding_functions();
Functions clock_functions();
Functions calendar_functions();
Functions time_conversion_functions();
Functions collection_functions();
Functions json_functions();

/// The entry for an upper-case name. Throws InvalidSql or NotModelled if there is none.
const Function& find_function(std::string_view name, Position where);

/// The text of docs/functions.md.
std::string function_reference();

/// Whether a call with this name and number of arguments reads the clock or the watermark.
bool reads_context(std::string_view function, std::size_t arguments);

Run run_strict(Strict compute, const Settings& settings);

/// The common type by the rules of COALESCE and the collection functions, which differ a little from CASE's.
std::optional<Type> widest_type(const Type& a, const Type& b);

/// Typings that many functions share.
Type type_of_first(Call& call);
Type type_of_all(Call& call);

/// Skips the parts that are NULL.
Value join_strings(std::span<const Value> parts, std::string_view separator);

}  // namespace tidemark
