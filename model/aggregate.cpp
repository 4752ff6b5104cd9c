// The table of aggregate functions.
#include "model/aggregate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "model/aggregates/accumulators.hpp"
#include "model/decimal.hpp"
#include "model/functions/function.hpp"

namespace tidemark {
namespace {

struct Definition {
  Type type;
  Start start;
  bool order_sensitive = false;
};

constexpr bool in_order = true;
constexpr bool with_nulls = true;

const Type& only_argument(const Call& call) {
  if (call.size() != 1) call.refuse("one argument");
  return call.type(0);
}

/// The argument's own type, or for a decimal the widest one with at least `least_scale`.
Type numeric_result(const Call& call, int least_scale) {
  const Type& type = only_argument(call);
  if (!type.is_numeric()) call.refuse("a number");
  return type.kind == Type::Decimal
             ? Type{Type::Decimal, max_decimal_digits, std::max(type.scale, least_scale)}
             : type;
}

Value constant_argument(const Call& call, std::size_t i, std::string_view takes) {
  const std::optional<Value> value = constant_value(call.arguments[i]);
  if (!value || value->is_null()) call.refuse(takes);
  return *value;
}

Definition define_count(Call& call) {
  if (call.size() > (call.name == "COUNT" ? 1 : 0))
    call.refuse(call.name == "COUNT" ? "* or one argument" : "no argument");
  return {{Type::BigInt}, count_accumulator(call.size() == 0)};
}

Definition define_sum(Call& call) {
  const bool average = call.name == "AVG";
  const Profile& profile = call.settings.profile;
  Type type = numeric_result(call, average ? 6 : 0);
  if (type.is_integer() && average && profile.integer_average == Profile::Quotient::Double)
    type = {Type::Double};
  if (type.is_integer() && !average && profile.integer_sum == Profile::IntegerSum::BigInt)
    type = {Type::BigInt};
  return {type, sum_accumulator(call.type(0), type, average, profile.integer_overflow)};
}

Definition define_variance(Call& call) {
  const Type type = numeric_result(call, 6);
  return {type, variance_accumulator(call.type(0), type, !call.name.ends_with("_POP"),
                                     call.name.starts_with("STDDEV"))};
}

Definition define_extreme(Call& call) {
  const bool by_arrival = call.name.ends_with("_VALUE");
  if (only_argument(call).is_nested() && !by_arrival) call.refuse("a value that has an order");
  return {call.type(0), extreme_accumulator(call.name == "MAX" || call.name == "LAST_VALUE", by_arrival),
          by_arrival};
}

std::string joined_text(const Sequence& values, std::string_view separator) {
  std::vector<std::string_view> texts;
  for (const auto& [arrival, value] : values) texts.push_back(value.is_null() ? "null" : value.text());
  return fmt::format("{}", fmt::join(texts, separator));
}

Definition define_listagg(Call& call) {
  const std::string_view takes = "a string and, if not a comma, a constant separator";
  if (call.size() < 1 || call.size() > 2 || !call.type(0).is_text() || !call.arguments.back().type.is_text())
    call.refuse(takes);
  const std::string separator =
      call.size() == 2 ? std::string(constant_argument(call, 1, takes).text()) : ",";
  const auto finish = [=](const Sequence& all) {
    return all.empty() ? Value() : Value::text(joined_text(all, separator));
  };
  return {call.type(0), sequence_accumulator(finish), in_order};
}

Definition define_array_agg(Call& call) {
  const auto finish = [](const Sequence& all) {
    Row elements;
    for (const auto& [arrival, value] : all) elements.push_back(value);
    return elements.empty() ? Value() : Value::list(std::move(elements));
  };
  return {Type::array(only_argument(call)), sequence_accumulator(finish, with_nulls), in_order};
}

Definition define_collect(Call& call) {
  return {Type::multiset(only_argument(call)), tally_accumulator([](const Tally& all) {
            Row pairs;
            for (const auto& [value, count] : all)
              pairs.push_back(Value::list({value, Value::integer(count)}));
            return Value::list(std::move(pairs));
          })};
}

Definition define_percentile(Call& call) {
  const std::string_view takes =
      "a number, a constant fraction from 0 to 1 or an array of them, and perhaps a frequency";
  if (call.size() < 2 || call.size() > 3 || !call.type(0).is_numeric() ||
      (call.size() == 3 && !call.type(2).is_integer()))
    call.refuse(takes);
  const bool several = call.type(1).kind == Type::Array;
  if (!(several ? call.type(1).fields[0].type : call.type(1)).is_numeric()) call.refuse(takes);
  const Type type = several ? Type::array({Type::Double}) : Type{Type::Double};
  call.coerce(0, {Type::Double});
  call.coerce(1, type);
  if (!constant_value(call.arguments[1]))
    throw NotModelled("a PERCENTILE whose fraction varies is not modelled", call.where);
  const Value given = constant_argument(call, 1, takes);
  const Row fractions = several ? given.list() : Row{given};
  for (const Value& fraction : fractions)
    if (fraction < Value::real(0) || fraction > Value::real(1)) call.refuse(takes);
  return {type, percentile_accumulator(fractions, several)};
}

/// The arguments after the ON NULL symbol, as JSON text. Says whether NULLs are kept.
bool render_json_arguments(Call& json, std::size_t count) {
  if (json.size() != count + 1) json.refuse(count == 1 ? "one value" : "one key and its value");
  const bool keeps_nulls = json.arguments.front().value.text() == "NULL";
  json.arguments.erase(json.arguments.begin());
  for (Expr& argument : json.arguments) argument = call("JSON_STRING", {argument}, json.settings, json.where);
  return keeps_nulls;
}

Definition define_json_array(Call& call) {
  const bool keeps_nulls = render_json_arguments(call, 1);
  const auto finish = [](const Sequence& all) { return Value::text('[' + joined_text(all, ",") + ']'); };
  return {{Type::VarChar, 2000}, sequence_accumulator(finish, keeps_nulls), in_order};
}

Definition define_json_object(Call& call) {
  if (call.size() == 3 && !call.type(1).is_text()) call.refuse("a string as its key");
  const bool keeps_nulls = render_json_arguments(call, 2);
  const auto finish = [keeps_nulls, where = call.where](const Tally& all) {
    std::map<std::string_view, std::string> members;  // By the key without its quotes.
    for (const auto& [arguments, count] : all) {
      const Row& member = arguments.list();
      if (member[0].is_null()) throw QueryFailure("a key of JSON_OBJECTAGG is NULL", where);
      if (member[1].is_null() && !keeps_nulls) continue;
      const std::string_view key = member[0].text();
      const std::string text = fmt::format("{}:{}", key, member[1].is_null() ? "null" : member[1].text());
      if (count > 1 || !members.emplace(key.substr(1, key.size() - 2), text).second)
        throw QueryFailure(fmt::format("JSON_OBJECTAGG met the key {} twice", key), where);
    }
    std::string text;
    for (const auto& [key, member] : members) text += (text.empty() ? "" : ",") + member;
    return Value::text('{' + text + '}');
  };
  return {{Type::VarChar, 2000}, tally_accumulator(finish, with_nulls)};
}

Definition define_single_value(Call& call) {
  const auto finish = [where = call.where](const Tally& all) {
    if (all.size() > 1 || (all.size() == 1 && all.begin()->second > 1))
      throw QueryFailure("a scalar subquery has more than one row", where);
    return all.empty() ? Value() : all.begin()->first;
  };
  return {only_argument(call), tally_accumulator(finish, with_nulls)};
}

Definition define_rank(Call& call) { return {{Type::BigInt}, rank_accumulator(call.name == "DENSE_RANK")}; }

Definition define_lag(Call& call) {
  const std::string_view takes = "a value, then perhaps a constant number of rows and a default";
  if (call.size() < 1 || call.size() > 3 || (call.size() > 1 && !call.type(1).is_integer()))
    call.refuse(takes);
  const std::int64_t offset = call.size() > 1 ? constant_argument(call, 1, takes).integer() : 1;
  if (offset < 0) call.refuse(takes);
  if (call.size() == 3) call.coerce(2, call.type(0));
  return {call.type(0), lag_accumulator(static_cast<std::size_t>(offset))};
}

Definition refuse_on_streams(Call& call) {
  throw InvalidSql(fmt::format("Flink cannot compute {} on a stream", call.name), call.where);
}

Definition refuse_bare_percentile(Call& call) {
  throw InvalidSql("write PERCENTILE_CONT(fraction) WITHIN GROUP (ORDER BY value)", call.where);
}

const std::map<std::string_view, Definition (*)(Call&)>& aggregate_functions() {
  static const std::map<std::string_view, Definition (*)(Call&)> table = {
      {"COUNT", define_count},
      {"SUM", define_sum},
      {"AVG", define_sum},
      {"MIN", define_extreme},
      {"MAX", define_extreme},
      {"FIRST_VALUE", define_extreme},
      {"LAST_VALUE", define_extreme},
      {"VAR_POP", define_variance},
      {"VAR_SAMP", define_variance},
      {"VARIANCE", define_variance},
      {"STDDEV_POP", define_variance},
      {"STDDEV_SAMP", define_variance},
      {"STDDEV", define_variance},
      {"LISTAGG", define_listagg},
      {"ARRAY_AGG", define_array_agg},
      {"COLLECT", define_collect},
      {"PERCENTILE", define_percentile},
      {"PERCENTILE_CONT", refuse_bare_percentile},
      {"JSON_ARRAYAGG", define_json_array},
      {"JSON_OBJECTAGG", define_json_object},
      {"SINGLE_VALUE", define_single_value},
      {"ROW_NUMBER", define_count},
      {"RANK", define_rank},
      {"DENSE_RANK", define_rank},
      {"LAG", define_lag},
      {"LEAD", refuse_on_streams},
      {"NTILE", refuse_on_streams},
      {"CUME_DIST", refuse_on_streams},
      {"PERCENT_RANK", refuse_on_streams},
      {"APPROX_COUNT_DISTINCT", refuse_on_streams},
  };
  return table;
}

}  // namespace

Value AggregateCall::result(const std::vector<Row>& all) const {
  const std::unique_ptr<Accumulators> accumulators = start(Retracts::None);
  accumulators->extend(1);
  std::set<Row> seen;
  for (std::size_t i = 0; i < all.size(); ++i)
    if (!distinct || seen.insert(all[i]).second) accumulators->add(0, all[i], i);
  return accumulators->result(0);
}

bool AggregateCall::operator==(const AggregateCall& other) const {
  return function == other.function && arguments == other.arguments && distinct == other.distinct &&
         filter == other.filter;
}

bool is_aggregate_function(std::string_view name) { return aggregate_functions().contains(name); }

bool needs_over(std::string_view name) {
  return name == "ROW_NUMBER" || name == "RANK" || name == "DENSE_RANK" || name == "LAG";
}

AggregateCall aggregate_call(std::string_view name, std::vector<Expr> arguments, bool distinct,
                             const Settings& settings, Position where) {
  if (!is_aggregate_function(name)) throw InvalidSql(fmt::format("{} is no aggregate function", name), where);
  if (distinct && needs_over(name)) throw InvalidSql(fmt::format("{} takes no DISTINCT", name), where);
  Call bound{name, std::move(arguments), settings, where};
  Definition definition = aggregate_functions().at(name)(bound);
  return {std::string(name),
          std::move(bound.arguments),
          distinct,
          std::nullopt,
          std::move(definition.type),
          definition.order_sensitive,
          std::move(definition.start),
          where};
}

}  // namespace tidemark
