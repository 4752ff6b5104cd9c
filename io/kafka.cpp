#include "io/kafka.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/cell.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "model/decimal.hpp"
#include "model/functions/cast.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// Avro's decimal is big-endian two's complement, and its JSON has a character for each byte.
Json avro_decimal(std::string_view bytes, int scale) {
  Int128 number = 0;
  for (std::size_t at = 0, count = 0; at < bytes.size(); ++at) {
    int byte = static_cast<unsigned char>(bytes[at]);
    if (byte >= 0x80) byte = (byte & 3) << 6 | (bytes[++at] & 0x3f);
    if (++count > sizeof number) throw BadInput("an Avro decimal is longer than 16 bytes");
    number = count == 1 ? static_cast<signed char>(byte) : number * 256 + byte;
  }
  return decimal_text({number, scale});
}

/// Decoded Avro wraps a union's value in the name of its branch, and writes times as numbers.
Json plain_avro(Json json, const Type& type) {
  if (json.is_object() && json.size() == 1) {
    const std::string& branch = json.begin().key();
    const bool is_union =
        type.kind == Type::Row
            ? json.front().is_object() && std::ranges::count(type.fields, branch, &Field::name) == 0
            : type.kind != Type::Map || (branch == "map" && json.front().is_object());
    if (is_union) json = Json(std::move(json.front()));
  }
  if (json.is_number_integer() &&
      (type.is_timestamp() || type.kind == Type::Date || type.kind == Type::Time)) {
    const auto number = json.get<std::int64_t>();
    const bool micros = type.precision > 3;
    if (std::abs(static_cast<double>(number)) > (type.kind == Type::Date ? 3e6 : micros ? 3e17 : 3e14))
      return json;
    return value_json(!type.is_timestamp() ? Value::integer(number)
                      : micros ? Value::timestamp({floor_div(number, 1000), floor_mod(number, 1000) * 1000})
                               : Value::timestamp(number),
                      type);
  }
  if (json.is_string() && type.kind == Type::Decimal)
    return avro_decimal(json.get<std::string>(), type.scale);
  if (json.is_object() && type.kind == Type::Row) {
    for (const Field& field : type.fields)
      if (json.contains(field.name)) json[field.name] = plain_avro(std::move(json[field.name]), field.type);
  } else if ((json.is_array() && type.kind == Type::Array) || (json.is_object() && type.kind == Type::Map)) {
    for (Json& item : json) item = plain_avro(std::move(item), type.fields.back().type);
  }
  return json;
}

/// kcat lists names and values in turn, or else maps each name to its values.
Value kafka_headers(const Json& json) {
  std::map<std::string, Value> headers;
  const auto bytes = [](const Json& value) {
    return value.is_string() ? Value::text(value.get<std::string>()) : Value();
  };
  for (std::size_t i = 0; json.is_array() && i + 1 < json.size(); i += 2)
    if (json[i].is_string()) headers[json[i].get<std::string>()] = bytes(json[i + 1]);
  if (json.is_object())
    for (const auto& [name, value] : json.items())
      headers[name] = bytes(value.is_array() && !value.empty() ? value.back() : value);
  Row pairs;
  for (const auto& [name, value] : headers) pairs.push_back(Value::list({Value::text(name), value}));
  return Value::list(std::move(pairs));
}

}  // namespace

bool is_kafka_envelope(const std::string& object, const Table& table) {
  const auto is_payload = [](const InputColumn& column) {
    return column.name == "payload" && !column.metadata;
  };
  simdjson::dom::parser parser;
  simdjson::dom::object fields;
  if (parser.parse(object).get(fields) != simdjson::SUCCESS) return false;
  const auto has = [&](const char* key) { return fields[key].error() == simdjson::SUCCESS; };
  const auto is_partition = [](const InputColumn& column) {
    return column.name == "partition" && !column.metadata;
  };
  return has("partition") && has("offset") && has("payload") &&
         !(std::ranges::any_of(table.columns, is_payload) &&
           std::ranges::any_of(table.columns, is_partition));
}

struct KafkaEnvelopes::Opened {
  /// A key or a payload: text, or the JSON that kcat decoded from Avro.
  struct Part {
    bool present = false;
    bool decoded = false;
    std::string text;

    void read(simdjson::ondemand::value value) {
      present = value.type() != simdjson::ondemand::json_type::null;
      decoded = value.type() != simdjson::ondemand::json_type::string;
      text = decoded ? simdjson::to_json_string(value).value() : value.get_string().value();
    }
  };

  /// The key as fields of the row. A raw key is the value of the only one.
  Json key_fields() const {
    Json fields = Json::object();
    if (!key.present || key_columns.empty()) return fields;
    const bool raw =
        !key.decoded && (table_option(table, {"key.format"}) == "raw" || !key.text.starts_with('{'));
    const Json json = raw ? Json(key.text) : parse_json(key.text);
    const std::string prefix = table_option(table, {"key.fields-prefix"}).value_or("");
    for (const Field& column : key_columns) {
      const std::string name = column.name.substr(column.name.starts_with(prefix) ? prefix.size() : 0);
      if (json.is_object() ? !json.contains(name) : key_columns.size() > 1) continue;
      const Json& value = json.is_object() ? json[name] : json;
      fields[column.name] = key.decoded ? plain_avro(value, column.type) : value;
    }
    return fields;
  }

  void read_envelope(std::string& object) {
    position = {-1};
    key.present = false;
    payload.present = false;
    time_type = "NoTimestampType";
    headers = "[]";
    bool has_payload = false;
    object.reserve(object.size() + simdjson::SIMDJSON_PADDING);
    simdjson::ondemand::document document = parser.iterate(object.data(), object.size(), object.capacity());
    for (simdjson::ondemand::field field : document.get_object()) {
      const std::string_view name = field.unescaped_key();
      simdjson::ondemand::value value = field.value();
      const auto number = [&] {
        std::int64_t whole = 0;
        if (value.get_int64().get(whole) != simdjson::SUCCESS)
          throw BadInput(fmt::format(R"(the record's "{}" must be a whole number)", name));
        return whole;
      };
      if (name == "partition")
        position.partition = static_cast<int>(std::clamp<std::int64_t>(number(), -1, 1 << 30));
      if (name == "offset") position.offset = number();
      if (name == "ts" || name == "timestamp") position.time = number();
      if (name == "tstype")
        time_type = value.get_string().value() == "logappend" ? "LogAppendTime" : "CreateTime";
      if (name == "headers") headers = simdjson::to_json_string(value).value();
      if (name == "key") key.read(value);
      if (name == "payload") payload.read(value);
      if (name == "topic") take_topic(value.get_string());
      if (name == "payload_error")
        throw BadInput("kcat could not decode this record: " + excerpt(value.get_string()));
      has_payload = has_payload || name == "payload";
    }
    if (position.partition < 0 || position.offset < 0 || !has_payload)
      throw BadInput(R"(each record of a Kafka dump needs "partition", "offset" and "payload")");
    if (position.time < 0 || position.time > 8'000 * (365 * one_day)) position.time.reset();
  }

  void take_topic(std::string_view name) {
    if (topic.empty()) topic = name;
    if (topic != name)
      throw BadInput(fmt::format("the dump mixes the topics '{}' and '{}'; give each table the dump of one",
                                 excerpt(topic), excerpt(name)));
  }

  const Table& table;
  TimeZone zone;
  Type row_type{Type::Row};
  std::vector<Field> key_columns;
  simdjson::ondemand::parser parser{simdjson::SIMDJSON_MAXSIZE_BYTES};

  LogPosition position;
  std::string topic;
  std::string_view time_type;
  std::string headers;
  Part key;
  Part payload;
};

KafkaEnvelopes::KafkaEnvelopes(const Table& table, TimeZone zone)
    : opened_(std::make_unique<Opened>(Opened{table, std::move(zone)})) {
  const std::string listed = table_option(table, {"key.fields"}).value_or("");
  std::vector<std::string_view> names = split(listed, ";");
  std::ranges::transform(names, names.begin(), trim_blanks);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Field field{table.columns[i].name, table.columns[i].type};
    opened_->row_type.fields.push_back(field);
    if (std::ranges::count(names, field.name) > 0 ||
        (table.mode == Table::Upsert && std::ranges::count(table.key, i) > 0))
      opened_->key_columns.push_back(field);
  }
}

KafkaEnvelopes::~KafkaEnvelopes() = default;

bool KafkaEnvelopes::open(std::string& object) {
  opened_->read_envelope(object);
  const Opened::Part& payload = opened_->payload;
  if (payload.present && !trim_blanks(payload.text).starts_with('{'))
    throw BadInput(
        fmt::format("the payload is no JSON object, but '{}'; for Avro, dump with kcat -s value=avro -r URL",
                    excerpt(payload.text, 30)));
  if (payload.present && !payload.decoded && opened_->key_columns.empty()) {
    object = payload.text;
    return true;
  }
  Json row = opened_->key_fields();
  if (payload.present) {
    // Tools such as jq also leave a JSON payload unquoted, so it is Avro only if the table says so.
    const bool avro =
        table_option(opened_->table, {"format", "value.format"}).value_or("avro").starts_with("avro");
    const Json fields = parse_json(payload.text);
    row.update(payload.decoded && avro ? plain_avro(fields, opened_->row_type) : fields);
  }
  object = json_line(row);
  return payload.present;
}

const LogPosition& KafkaEnvelopes::position() const { return opened_->position; }

void KafkaEnvelopes::fill_metadata(Row& row) const {
  const Opened& record = *opened_;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const InputColumn& column = record.table.columns[i];
    if (!column.metadata) continue;
    const auto fill = [&](const Value& value, const Type& type) {
      if (!is_castable(type, column.type))
        throw BadInput(fmt::format("the column {} is {}, but Kafka's '{}' is {}", column.name,
                                   to_string(column.type), *column.metadata, to_string(type)));
      row[i] = value.is_null() ? value : convert(value, type, column.type, record.zone);
    };
    const std::string& name = *column.metadata;
    if (name == "topic") fill(Value::text(record.topic), Type::string());
    if (name == "partition") fill(Value::integer(record.position.partition), {Type::Int});
    if (name == "offset") fill(Value::integer(record.position.offset), {Type::BigInt});
    if (name == "timestamp")
      fill(record.position.time ? Value::timestamp(*record.position.time) : Value(), {Type::TimestampLtz, 3});
    if (name == "timestamp-type") fill(Value::text(record.time_type), Type::string());
    if (name == "key") fill(record.key.present ? Value::text(record.key.text) : Value(), Type::string());
    if (name == "headers")
      fill(kafka_headers(parse_json(record.headers)),
           Type::map(Type::string(), {Type::VarBinary, Type::unbounded}));
  }
}

}  // namespace tidemark
