// Binds a call to its entry: checks the arguments, derives the type, and wraps the implementation.
#include "model/functions/function.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "model/functions/cast.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// A kind of parameter.
struct Family {
  std::string_view name;
  bool (*holds)(const Type&);
  Type::Kind typical = Type::Null;  ///< What a bare NULL becomes.
  bool converts = false;            ///< Every argument becomes that.
};

template <Type::Kind... kinds>
bool is_one_of(const Type& type) {
  return ((type.kind == kinds) || ...);
}

constexpr std::array<Family, 16> families{{
    {"ANY", [](const Type&) { return true; }},
    {"KEYWORD", is_one_of<Type::Symbol>},
    {"BOOLEAN", is_one_of<Type::Boolean>, Type::Boolean},
    {"INTEGER", [](const Type& type) { return type.is_integer(); }, Type::Int},
    {"EXACT", [](const Type& type) { return type.is_numeric() && !type.is_floating(); }, Type::Int},
    {"NUMERIC", [](const Type& type) { return type.is_numeric(); }, Type::Int},
    {"DOUBLE", [](const Type& type) { return type.is_numeric(); }, Type::Double, true},
    {"STRING", is_one_of<Type::Char, Type::VarChar>, Type::VarChar},
    {"BYTES", is_one_of<Type::Binary, Type::VarBinary>, Type::VarBinary},
    {"TIMESTAMP", is_one_of<Type::Timestamp, Type::TimestampLtz>, Type::Timestamp},
    {"DATETIME", is_one_of<Type::Date, Type::Time, Type::Timestamp, Type::TimestampLtz>, Type::Timestamp},
    {"INTERVAL", is_one_of<Type::IntervalMillis, Type::IntervalMonths>, Type::IntervalMillis},
    {"ARRAY", is_one_of<Type::Array>, Type::Array},
    {"MULTISET", is_one_of<Type::Multiset>, Type::Multiset},
    {"MAP", is_one_of<Type::Map>, Type::Map},
    {"ROW", is_one_of<Type::Row>, Type::Row},
}};

/// The family of each argument, if they fit this form.
std::optional<std::vector<const Family*>> match_form(absl::string_view form, const Call& call) {
  std::vector<const Family*> matched;
  for (const absl::string_view word : absl::StrSplit(form, ' ', absl::SkipEmpty())) {
    const std::string_view parameter(word.data(), word.size());
    const Family* family =
        std::ranges::find(families, parameter.substr(0, parameter.find_first_of("?.")), &Family::name);
    const bool repeats = parameter.ends_with('.');
    if (matched.size() == call.size() && !repeats && !parameter.ends_with('?')) return std::nullopt;
    while (matched.size() < call.size()) {
      const Type& type = call.type(matched.size());
      const bool takes_null = !Type{family->typical}.is_nested();
      if (!family->holds(type) && (type.kind != Type::Null || !takes_null)) return std::nullopt;
      matched.push_back(family);
      if (!repeats) break;
    }
  }
  return matched.size() == call.size() ? std::optional(matched) : std::nullopt;
}

void check_parameters(const Function& function, Call& call) {
  const std::string parameters(function.parameters);
  std::vector<std::string> forms;
  for (const absl::string_view form : absl::StrSplit(parameters, " | ")) {
    const auto matched = match_form(form, call);
    if (!matched) {
      const std::vector<std::string> words = absl::StrSplit(form, ' ');
      forms.push_back(fmt::format("({})", fmt::join(words, ", ")));
      continue;
    }
    for (std::size_t i = 0; i < call.size(); ++i) {
      const Family& family = *(*matched)[i];
      const bool bare_null = call.type(i).kind == Type::Null && family.typical != Type::Null;
      if (bare_null && !function.takes_bare_null) {
        call.refuse("no NULL without a type; write CAST(NULL AS type)");
      }
      if (!family.converts && !bare_null) continue;
      const bool sized = family.typical == Type::VarChar || family.typical == Type::VarBinary;
      call.coerce(i, {family.typical, sized ? Type::unbounded : 0});
    }
    return;
  }
  call.refuse(fmt::format("{}, as in {}", fmt::join(forms, " or "), function.syntax));
}

template <bool strict>
struct Eager {
  Strict compute;
  Settings settings;

  [[gnu::flatten]] Value operator()(const Expr& call, const Row& row, const Context& context) const {
    const std::vector<Expr>& arguments = call.arguments;
    if (arguments.size() == 1) return apply(std::array{evaluate(arguments[0], row, context)}, call, context);
    if (arguments.size() == 2) {
      return apply(std::array{evaluate(arguments[0], row, context), evaluate(arguments[1], row, context)},
                   call, context);
    }
    boost::container::small_vector<Value, 16> values;
    for (const Expr& argument : arguments) values.push_back(evaluate(argument, row, context));
    return apply({values.data(), values.size()}, call, context);
  }

  Value apply(std::span<const Value> values, const Expr& call, const Context& context) const {
    for (const Value& value : values) {
      if (strict && value.is_null()) return {};
    }
    try {
      return compute({values, call, settings.zone, context, settings.profile});
    } catch (Error& error) {
      error.where = call.where;
      throw;
    }
  }
};

Run run_of(const Function& function, const Call& call) {
  const auto& implementation = function.implementation;
  if (const auto* strict = std::get_if<Strict>(&implementation)) return run_strict(*strict, call.settings);
  if (const auto* lazy = std::get_if<Lazy>(&implementation)) return *lazy;
  if (const auto* prepare = std::get_if<Prepared>(&implementation)) return (*prepare)(call);
  return Eager<false>{std::get<SeesNulls>(implementation).compute, call.settings};
}

}  // namespace

void Call::coerce(std::size_t i, const Type& type) {
  if (arguments[i].where.line == 0) arguments[i].where = where;
  arguments[i] = cast(std::move(arguments[i]), type, settings);
}

Type Call::unify(std::size_t first, std::size_t stride, decltype(&common_type) merge) {
  std::optional<Type> common = Type{};
  for (std::size_t i = first; i < size() && common; i += stride) common = merge(*common, type(i));
  if (!common) refuse("values that have a common type; CAST them to one");
  for (std::size_t i = first; i < size(); i += stride) coerce(i, *common);
  return *common;
}

void Call::refuse(std::string_view takes) const {
  constexpr std::size_t most_shown = 8;
  std::vector<std::string> given;
  for (std::size_t i = 0; i < std::min(size(), most_shown); ++i) {
    given.push_back(type(i).kind == Type::Symbol ? std::string(arguments[i].value.text())
                                                 : to_string(type(i)));
  }
  if (size() > most_shown) given.emplace_back("...");
  throw InvalidSql(fmt::format("cannot apply {} to ({}): it takes {}", name, fmt::join(given, ", "), takes),
                   where);
}

Run run_strict(Strict compute, const Settings& settings) { return Eager<true>{compute, settings}; }

std::optional<Type> widest_type(const Type& a, const Type& b) {
  auto common = common_type(a, b);
  if (!common && is_datetime(a) && is_datetime(b)) {
    throw NotModelled(fmt::format("Tidemark does not model a choice between {} and {} without a CAST",
                                  to_string(a), to_string(b)));
  }
  if (common && (common->is_floating() || common->is_timestamp())) common->kind = std::max(a.kind, b.kind);
  return common;
}

Type type_of_first(Call& call) { return call.type(0); }
Type type_of_all(Call& call) { return call.unify(0, 1, widest_type); }

Expr call(std::string_view name, std::vector<Expr> arguments, const Settings& settings, Position where) {
  Expr expr{.kind = Expr::Call, .function = upper_ascii(name), .where = where};
  const Function& function = find_function(expr.function, where);
  Call bound{expr.function, std::move(arguments), settings, where};
  try {
    check_parameters(function, bound);
    const auto* typing = std::get_if<Typing>(&function.result);
    expr.type = typing != nullptr ? (*typing)(bound) : std::get<Type>(function.result);
    // A replacement may repeat its arguments, so nested calls could grow exponentially.
    if (bound.replacement && size_of(*bound.replacement) > max_expression_size)
      throw InvalidSql(
          fmt::format("written out, this call is past the limit of {} operators", max_expression_size));
    if (bound.replacement) return std::move(*bound.replacement);
    expr.run = run_of(function, bound);
  } catch (Error& error) {
    if (error.where.line == 0) error.where = where;
    throw;
  }
  expr.arguments = std::move(bound.arguments);
  return expr;
}

}  // namespace tidemark
