// Building and taking apart rows, arrays and maps. Within a collection, NULL is a value like any other.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/functions/cast.hpp"
#include "model/functions/function.hpp"
#include "model/functions/unicode.hpp"

namespace tidemark {
namespace {

const Type& element_of(const Type& collection) { return collection.fields[0].type; }
Type type_of_element(Call& call) { return element_of(call.type(0)); }

Type row_type(Call& call) {
  Type type{Type::Row};
  for (std::size_t i = 0; i < call.size(); ++i)
    type.fields.push_back({fmt::format("EXPR${}", i), call.type(i)});
  return type;
}

Value list_arguments(Args a) { return Value::list({a.values.begin(), a.values.end()}); }

/// A repeated key keeps its first place and its last value.
class MapBuilder {
 public:
  void put(const Value& key, const Value& value) {
    const auto [place, added] = places_.try_emplace(key, entries_.size());
    if (added) entries_.emplace_back();
    entries_[place->second] = Value::list({key, value});
  }
  Value finish() { return Value::list(std::move(entries_)); }

 private:
  std::map<Value, std::size_t> places_;
  Row entries_;
};

Type map_type(Call& call) {
  if (call.size() % 2 != 0) call.refuse("a value after each key");
  const Type key = call.unify(0, 2);
  const Type value = call.unify(1, 2);
  return Type::map(key, value.kind == Type::Null ? key : value);
}

Value map_of_arguments(Args a) {
  MapBuilder map;
  for (std::size_t i = 0; i < a.size(); i += 2) map.put(a[i], a[i + 1]);
  return map.finish();
}

Value map_of_arrays(Args a) {
  if (a.list(0).size() != a.list(1).size()) {
    throw QueryFailure(
        fmt::format("MAP_FROM_ARRAYS got {} keys and {} values", a.list(0).size(), a.list(1).size()));
  }
  MapBuilder map;
  for (std::size_t i = 0; i < a.list(0).size(); ++i) map.put(a.list(0)[i], a.list(1)[i]);
  return map.finish();
}

Value union_of_maps(Args a) {
  MapBuilder map;
  for (const Value& argument : a.values) {
    for (const Value& entry : argument.list()) map.put(entry.list()[0], entry.list()[1]);
  }
  return map.finish();
}

template <std::size_t part>
Value map_parts(Args a) {
  Row parts;
  for (const Value& entry : a.list(0)) parts.push_back(entry.list()[part]);
  return Value::list(std::move(parts));
}

Type entries_type(Call& call) {
  const auto& parts = call.type(0).fields;
  return Type::array({Type::Row, 0, 0, {{"key", parts[0].type}, {"value", parts[1].type}}});
}

Type item_as_field(Call& call) {
  const std::vector<Field>& fields = call.type(0).fields;
  const Value wanted = constant_value(call.arguments[1]).value_or(Value());
  for (std::int64_t i = 0; i < std::ssize(fields); ++i) {
    if (wanted != Value::integer(i + 1) && wanted != Value::text(fields[i].name)) continue;
    return call.replace_with(
        call.apply("FIELD", {call.arguments[0], literal(Value::integer(i), {Type::Int})}));
  }
  call.refuse("the name or the number of one of the row's fields");
}

Type item_type(Call& call) {
  const Type collection = call.type(0);
  if (collection.kind == Type::Row) return item_as_field(call);
  if (collection.kind == Type::Array) {
    const auto index = constant_value(call.arguments[1]);
    if (index && !index->is_null() && index->integer() < 1)
      throw InvalidSql("an array's elements are numbered from 1");
    return element_of(collection);
  }
  const Type& key = collection.fields[0].type;
  if (!common_type(key, call.type(1))) call.refuse("a key of the map's key type");
  if (!key.is_text() && !(key.is_integer() && call.type(1).is_integer())) call.coerce(1, key);
  return collection.fields[1].type;
}

Value item_of(Args a) {
  const Row& items = a.list(0);
  if (a.type(0).kind == Type::Array)
    return a.integer(1) >= 1 && a.integer(1) <= std::ssize(items) ? items[a.integer(1) - 1] : Value();
  const auto found = std::ranges::find(items, a[1], [](const Value& entry) { return entry.list()[0]; });
  return found != items.end() ? found->list()[1] : Value();
}

Value only_element(Args a) {
  if (a.list(0).size() > 1) throw QueryFailure("ELEMENT got an array of more than one element");
  return a.list(0).empty() ? Value() : a.list(0)[0];
}

/// For (array, element): gives both the same element type, and returns the array's type.
Type with_element(Call& call) {
  const auto element = widest_type(element_of(call.type(0)), call.type(1));
  if (!element || (element->is_numeric() && element->kind != element_of(call.type(0)).kind))
    call.refuse("an element of the array's type");
  call.coerce(0, Type::array(*element));
  call.coerce(1, *element);
  return call.type(0);
}

template <Type::Kind result>
Type searching(Call& call) {
  with_element(call);
  return {result};
}

std::int64_t place_of(Args a) {
  const auto found = std::ranges::find(a.list(0), a[1]);
  return found == a.list(0).end() ? 0 : found - a.list(0).begin() + 1;
}

/// A function that changes a copy of its first argument, and is NULL only if that is.
template <void (*change)(Row&, Args)>
Value changed_array(Args a) {
  if (a[0].is_null()) return {};
  Row items = a.list(0);
  change(items, a);
  return Value::list(std::move(items));
}

void append_element(Row& items, Args a) { items.push_back(a[1]); }
void prepend_element(Row& items, Args a) { items.insert(items.begin(), a[1]); }
void remove_element(Row& items, Args a) { std::erase(items, a[1]); }
void reverse_elements(Row& items, Args /*unused*/) { std::ranges::reverse(items); }

void append_arrays(Row& items, Args a) {
  for (const Value& array : a.values.subspan(1)) items = concat(std::move(items), array.list());
}

void keep_distinct(Row& items, Args /*unused*/) {
  std::set<Value> seen;
  std::erase_if(items, [&](const Value& item) { return !seen.insert(item).second; });
}

void unite_arrays(Row& items, Args a) {
  append_arrays(items, a);
  keep_distinct(items, a);
}

template <bool keep_shared>
void match_elements(Row& items, Args a) {
  const std::set<Value> others(a.list(1).begin(), a.list(1).end());
  std::erase_if(items, [&](const Value& item) { return others.contains(item) != keep_shared; });
  keep_distinct(items, a);
}

void sort_elements(Row& items, Args a) {
  const bool ascending = a.integer_or(1, 1) != 0;
  const bool nulls_first = a.integer_or(2, ascending ? 1 : 0) != 0;
  std::ranges::sort(items, [&](const Value& x, const Value& y) {
    if (x.is_null() != y.is_null()) return x.is_null() == nulls_first;
    return ascending ? x < y : y < x;
  });
}

void slice_elements(Row& items, Args a) {
  const std::int64_t size = std::ssize(items);
  const auto place = [&](std::int64_t index) {
    return index < 0 ? index + size + 1 : std::max<std::int64_t>(index, 1);
  };
  const std::int64_t last = std::clamp<std::int64_t>(place(a.integer_or(2, size)), 0, size);
  const std::int64_t first = std::clamp<std::int64_t>(place(a.integer(1)), 1, last + 1);
  items = Row(items.begin() + first - 1, items.begin() + last);
}

template <bool greatest>
Value extreme_element(Args a) {
  Value best;
  for (const Value& item : a.list(0)) {
    if (!item.is_null() && (best.is_null() || (greatest ? item > best : item < best))) best = item;
  }
  return best;
}

Type joined_type(Call& call) {
  if (!element_of(call.type(0)).is_text()) call.refuse("an array of strings");
  return Type::string();
}

Value join_elements(Args a) {
  Row parts = a.list(0);
  if (a.size() == 3) std::ranges::replace(parts, Value(), a[2]);
  return join_strings(parts, a.text(1));
}

}  // namespace

Functions collection_functions() {
  return {
      {"ROW", "ROW(a, ...)", "A row of the values, which may be NULL.", "ANY...", row_type,
       SeesNulls{list_arguments}},
      {"ARRAY", "ARRAY[a, ...]", "An array of the values, which may be NULL.", "ANY ANY...",
       [](Call& call) { return Type::array(call.unify()); }, SeesNulls{list_arguments}},
      {"MAP", "MAP[key, value, ...]",
       "A map of the pairs, which may hold NULL. A repeated key takes its last value.", "ANY ANY ANY...",
       map_type, SeesNulls{map_of_arguments}},
      {"FIELD", "row.field", "A field of the row.", "ROW INTEGER",
       [](Call& call) { return call.type(0).fields.at(call.arguments[1].value.integer()).type; },
       [](Args a) { return a.list(0)[a.integer(1)]; }},
      {"ITEM", "array[n], map[key], row[name]",
       "The nth element, the key's value or the field, or NULL if there is none.",
       "ARRAY INTEGER | MAP ANY | ROW STRING | ROW INTEGER", item_type, item_of},
      {"CARDINALITY", "CARDINALITY(collection)", "The number of elements or entries.",
       "ARRAY | MAP | MULTISET", Type{Type::Int},
       [](Args a) { return Value::integer(std::ssize(a.list(0))); }},
      {"ELEMENT", "ELEMENT(array)",
       "The only element, or NULL if there is none. More than one stops the query.", "ARRAY", type_of_element,
       only_element},
      {"ARRAY_CONTAINS", "ARRAY_CONTAINS(array, a)", "Whether a, which may be NULL, is an element.",
       "ARRAY ANY", searching<Type::Boolean>,
       SeesNulls{[](Args a) { return a[0].is_null() ? Value() : Value::boolean(place_of(a) > 0); }}},
      {"ARRAY_POSITION", "ARRAY_POSITION(array, a)", "Where a first occurs, or 0.", "ARRAY ANY",
       searching<Type::Int>, [](Args a) { return Value::integer(place_of(a)); }},
      {"ARRAY_APPEND", "ARRAY_APPEND(array, a)", "With a, which may be NULL, at the end.", "ARRAY ANY",
       with_element, SeesNulls{changed_array<append_element>}},
      {"ARRAY_PREPEND", "ARRAY_PREPEND(array, a)", "With a, which may be NULL, at the start.", "ARRAY ANY",
       with_element, SeesNulls{changed_array<prepend_element>}},
      {"ARRAY_REMOVE", "ARRAY_REMOVE(array, a)", "Without every a, which may be NULL.", "ARRAY ANY",
       with_element, SeesNulls{changed_array<remove_element>}},
      {"ARRAY_REVERSE", "ARRAY_REVERSE(array)", "In reverse order.", "ARRAY", type_of_first,
       changed_array<reverse_elements>},
      {"ARRAY_DISTINCT", "ARRAY_DISTINCT(array)", "The first of each value.", "ARRAY", type_of_first,
       changed_array<keep_distinct>},
      {"ARRAY_SORT", "ARRAY_SORT(array [, ascending [, nulls_first]])",
       "Sorted, by default ascending and with NULL lowest.", "ARRAY BOOLEAN? BOOLEAN?", type_of_first,
       changed_array<sort_elements>, or_bare_null},
      {"ARRAY_SLICE", "ARRAY_SLICE(array, first [, last])",
       "The elements from first to last. Negative places count from the end.", "ARRAY INTEGER INTEGER?",
       type_of_first, changed_array<slice_elements>, or_bare_null},
      {"ARRAY_CONCAT", "ARRAY_CONCAT(array, ...)", "The arrays joined.", "ARRAY ARRAY...", type_of_all,
       changed_array<append_arrays>},
      {"ARRAY_UNION", "ARRAY_UNION(a, b)", "The distinct elements of both arrays.", "ARRAY ARRAY",
       type_of_all, changed_array<unite_arrays>},
      {"ARRAY_INTERSECT", "ARRAY_INTERSECT(a, b)", "The distinct elements of a that are in b.", "ARRAY ARRAY",
       type_of_all, changed_array<match_elements<true>>},
      {"ARRAY_EXCEPT", "ARRAY_EXCEPT(a, b)", "The distinct elements of a that are not in b.", "ARRAY ARRAY",
       type_of_all, changed_array<match_elements<false>>},
      {"ARRAY_MAX", "ARRAY_MAX(array)", "The largest element that is not NULL.", "ARRAY", type_of_element,
       extreme_element<true>},
      {"ARRAY_MIN", "ARRAY_MIN(array)", "The smallest element that is not NULL.", "ARRAY", type_of_element,
       extreme_element<false>},
      {"ARRAY_JOIN", "ARRAY_JOIN(array, separator [, for_null])",
       "The strings joined by the separator. NULL elements are replaced, or else skipped.",
       "ARRAY STRING STRING?", joined_type, join_elements, or_bare_null},
      {"MAP_KEYS", "MAP_KEYS(map)", "An array of the keys.", "MAP",
       [](Call& call) { return Type::array(call.type(0).fields[0].type); }, map_parts<0>},
      {"MAP_VALUES", "MAP_VALUES(map)", "An array of the values.", "MAP",
       [](Call& call) { return Type::array(call.type(0).fields[1].type); }, map_parts<1>},
      {"MAP_ENTRIES", "MAP_ENTRIES(map)", "An array of rows, each a key and its value.", "MAP", entries_type,
       [](Args a) { return a[0]; }},
      {"MAP_FROM_ARRAYS", "MAP_FROM_ARRAYS(keys, values)", "A map of two arrays of one length.",
       "ARRAY ARRAY",
       [](Call& call) { return Type::map(element_of(call.type(0)), element_of(call.type(1))); },
       map_of_arrays},
      {"MAP_UNION", "MAP_UNION(map, ...)",
       "The entries of all the maps. A repeated key takes its last value.", "MAP MAP...", type_of_all,
       union_of_maps},
  };
}

}  // namespace tidemark
