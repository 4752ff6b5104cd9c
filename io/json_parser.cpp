// JSON objects as rows: one a line, or spread over lines, or in one array. Debezium's are changes.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "io/files.hpp"
#include "io/json.hpp"
#include "io/row_parser.hpp"
#include "model/scanner.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

namespace ondemand = simdjson::ondemand;
using ondemand::json_type;

/// An object that is valid JSON, but no row.
struct MalformedRow {
  std::string message;
};

/// One change event of Debezium.
struct ChangeEvent {
  std::string op;
  std::optional<Row> before;
  std::optional<Row> after;
  std::vector<std::pair<std::size_t, Value>> metadata;
};

class JsonParser : public RowParser {
 public:
  JsonParser(Lines lines, const Table& table, const TimeZone& zone, const std::string& format)
      : RowParser(std::move(lines), table, zone, format),
        strict_(flag("fail-on-missing-field")),
        zone_(zone),
        seen_(table.columns.size()) {
    for (const InputColumn& column : table_.columns) columns_.push_back({column.name, column.type});
    lines_.rewind();
    std::string_view first;
    while (trim_blanks(first).empty() && lines_.next(first)) {
    }
    first = trim_blanks(first);
    in_array_ = first.starts_with('[');
    spread_ = in_array_ || first == "{";
    lines_.settle();
  }

  bool next(Step& step) override {
    if (std::exchange(owes_after_, false)) {
      step.op = Op::UpdateAfter;
      step.row.swap(after_);
      return true;
    }
    while (next_object()) {
      try {
        if (std::exchange(at_first_, false) && is_kafka_envelope(object_, table_))
          kafka_.emplace(table_, zone_);
        if (kafka_ ? read_kafka_record(step) : read_object(step)) return true;
      } catch (const simdjson::simdjson_error& failure) {
        bad_syntax(failure.what());
      } catch (const MalformedRow& failure) {
        bad_row(failure.message, column_at(0));
      }
    }
    return false;
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes = RowParser::notes();
    for (std::size_t i = 0; i < seen_.size() && line_ > 0; ++i)
      if (seen_[i] == 0 && !table_.columns[i].metadata)
        notes.push_back(fmt::format("{}: no row has the key \"{}\", so that column is NULL", lines_.name(),
                                    columns_[i].name));
    return notes;
  }

 private:
  bool read_object(Step& step) {
    object_.reserve(object_.size() + simdjson::SIMDJSON_PADDING);
    ondemand::document document = parser_.iterate(object_.data(), object_.size(), object_.capacity());
    step.op = Op::Insert;
    if (format_ != "json") return read_change(document.get_object(), step);
    read_row(document.get_object(), step.row);
    return true;
  }

  bool read_kafka_record(Step& step) {
    try {
      const bool deletes = !kafka_->open(object_);
      if (deletes && (table_.mode != Table::Upsert || format_ != "json")) {
        tally("skipped a tombstone");
        return false;
      }
      if (!read_object(step)) return false;
      if (deletes) step.op = Op::Delete;
      position_ = kafka_->position();
      kafka_->fill_metadata(step.row);
      if (owes_after_) kafka_->fill_metadata(after_);
      return true;
    } catch (const Error& failure) {
      if (!failure.file.empty()) throw;
      throw MalformedRow{failure.what()};
    }
  }

  /// Copies the next top-level object into `object_`, by matching its brackets.
  bool next_object() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(in_array_ ? " \t\r,[" : " \t\r,"), rest_.size()));
      if (rest_.empty()) {
        if (lines_.next(text_)) {
          rest_ = text_;
          continue;
        }
        if (in_array_) throw error("the list is never closed: is the file cut short?");
        return false;
      }
      line_ = lines_.number();
      object_start_ = text_.size() - rest_.size();
      object_.clear();
      if (in_array_ && rest_.starts_with(']')) {
        in_array_ = false;
        rest_.remove_prefix(1);
      } else if (format_ != "json" && trim_blanks(rest_) == "null") {
        tally("skipped a tombstone");
        rest_ = {};
      } else if (!rest_.starts_with('{')) {
        bad_row("expected a JSON object, not " + excerpt(std::exchange(rest_, {}), 40), column_at(0));
      } else if (take_object()) {
        return true;
      }
    }
  }

  bool take_object() {
    for (std::size_t depth = 0;;) {
      for (std::size_t at = 0; at < rest_.size(); ++at) {
        const char byte = rest_[at];
        if (byte == '"')
          for (++at; at < rest_.size() && rest_[at] != '"';) at += rest_[at] == '\\' ? 2 : 1;
        if ((byte == '{' || byte == '[') && ++depth > max_json_depth)
          throw error(fmt::format("JSON is nested over {} deep", max_json_depth));
        if ((byte != '}' && byte != ']') || --depth > 0) continue;
        object_ += rest_.substr(0, at + 1);
        rest_.remove_prefix(at + 1);
        return true;
      }
      object_ += std::exchange(rest_, {});
      if (!spread_) {
        bad_syntax("the object does not end on its line");
        return false;
      }
      object_ += '\n';
      if (object_.size() > Lines::max_length || !lines_.next(text_))
        throw error("this object is never closed");
      rest_ = text_;
    }
  }

  /// Asks the slower parser, which says where and why.
  void bad_syntax(const std::string& otherwise) {
    try {
      parse_json(object_);
    } catch (const BadInput& failure) {
      line_ += failure.where.line - 1;
      bad_row(failure.what(), failure.where.column + (failure.where.line == 1 ? column_at(0) - 1 : 0));
      return;
    }
    bad_row(otherwise, column_at(0));
  }

  /// The column of a byte on the object's first line.
  int column_at(std::size_t offset) const {
    // A Kafka payload has been taken out of its line.
    return static_cast<int>(object_start_) + (kafka_ ? 1 : position_at(object_, offset).column);
  }

  /// `guess` is the place after the last key's, which is nearly always right.
  static std::size_t place_of(std::string_view key, const std::vector<Field>& fields, std::size_t guess) {
    if (guess < fields.size() && fields[guess].name == key) return guess;
    return std::ranges::find(fields, key, &Field::name) - fields.begin();
  }

  /// The column or field for a key that is not spelt like any.
  std::size_t loose_place_of(std::string_view key, const std::vector<Field>& fields) {
    constexpr std::size_t most_kept = 10'000;
    auto& places = loose_places_[&fields];
    if (const auto known = places.find(key); known != places.end()) return known->second;
    const std::string plain = plain_name(key);
    std::size_t place =
        std::ranges::find(fields, plain, [](const Field& field) { return plain_name(field.name); }) -
        fields.begin();
    if (place == fields.size() && &fields == &columns_)
      place = std::ranges::find(table_.columns, std::string(key), &InputColumn::metadata) -
              table_.columns.begin();
    if (places.size() < most_kept) places.emplace(key, place);
    return place;
  }

  /// Fills `row`, and counts the keys that it has no place for. A key spelt exactly beats one spelt loosely.
  template <class Found>
  std::size_t read_fields(ondemand::object object, const std::vector<Field>& fields, Row& row, Found found) {
    row.assign(fields.size(), Value());
    std::size_t strangers = 0;
    std::size_t guess = 0;
    for (ondemand::field field : object) {
      const std::string_view key = field.unescaped_key();
      std::size_t place = place_of(key, fields, guess);
      if (place == fields.size()) {
        place = loose_place_of(key, fields);
        if (place == fields.size() || !row[place].is_null()) {
          ++strangers;
          continue;
        }
      }
      row[place] = read(field.value(), fields[place].type, fields[place].name);
      found(place);
      guess = place + 1;
    }
    return strangers;
  }

  void read_row(ondemand::object object, Row& row) {
    ++rows_;
    bool any = false;
    const std::size_t strangers = read_fields(object, columns_, row, [&](std::size_t place) {
      seen_[place] = rows_;
      any = true;
    });
    if (!any && strangers > 0 && rows_ == 1 && !lenient_)
      throw error(fmt::format("the object has none of the columns of table {}", table_.name));
    if (!any && strangers > 0) tally("took an object with none of the table's columns for a row of NULLs");
    for (std::size_t i = 0; strict_ && i < seen_.size(); ++i)
      if (seen_[i] != rows_ && !table_.columns[i].metadata)
        throw MalformedRow{fmt::format("the key \"{}\" is missing, and 'json.fail-on-missing-field' is set",
                                       columns_[i].name)};
  }

  Value read(ondemand::value value, const Type& type, const std::string& name) {
    const std::string_view token = trim_blanks(value.raw_json_token());
    if (token == "null") return {};
    const json_type kind = value.type();
    std::string_view text = token;
    std::optional<Value> result;
    if (kind == json_type::object || kind == json_type::array) {
      text = kind == json_type::object ? "{...}" : "[...]";
      result = read_container(value, type, name);
    } else {
      if (kind == json_type::string) text = value.get_string();
      if (kind != json_type::string && token != "true" && token != "false" && type.is_text())
        value.get_double().value();
      result = cells_.read(text, type);
      if (!result && trim_blanks(text).empty()) return {};
    }
    if (result) return *std::move(result);
    const std::size_t offset = token.data() - object_.data();
    const Position inside = position_at(object_, offset);
    if (!lenient_) line_ += inside.line - 1;
    return bad_cell(name, cells_.complaint(text, type), inside.line == 1 ? column_at(offset) : inside.column);
  }

  std::optional<Value> read_container(ondemand::value value, const Type& type, const std::string& name) {
    const bool is_object = value.type() == json_type::object;
    Row items;
    if (type.is_text()) {
      const std::string_view raw = simdjson::to_json_string(value);
      std::string compact(raw.size(), ' ');
      std::size_t length = 0;
      if (const auto code = simdjson::minify(raw.data(), raw.size(), compact.data(), length))
        throw simdjson::simdjson_error(code);
      return Value::text({compact.data(), length});
    }
    if (type.kind == Type::Array && !is_object) {
      for (ondemand::value item : value.get_array()) items.push_back(read(item, type.fields[0].type, name));
    } else if (type.kind == Type::Row && is_object) {
      read_fields(value.get_object(), type.fields, items, [](std::size_t) {});
    } else if ((type.kind == Type::Map || type.kind == Type::Multiset) && is_object) {
      std::map<Value, std::size_t> places;  // The last of a repeated key wins.
      for (ondemand::field field : value.get_object()) {
        const std::string_view key_text = field.unescaped_key();
        const auto key = cells_.read(key_text, type.fields[0].type);
        if (!key)
          throw MalformedRow{
              fmt::format("column {}: {}", name, cells_.complaint(key_text, type.fields[0].type))};
        const auto [place, fresh] = places.emplace(*key, items.size());
        if (fresh) items.emplace_back();
        items[place->second] =
            Value::list({*key, read(field.value(),
                                    type.kind == Type::Map ? type.fields[1].type : Type{Type::Int}, name)});
      }
      if (type.kind == Type::Multiset) std::ranges::sort(items);
    } else {
      return {};
    }
    return Value::list(std::move(items));
  }

  /// Gives `value` to the METADATA column with that key, if there is one. Times are milliseconds.
  void read_metadata(const std::string& key, ondemand::value value, ChangeEvent& event) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const auto& wanted = table_.columns[i].metadata;
      if (wanted != key && wanted != "value." + key) continue;
      const bool is_time = columns_[i].type.is_timestamp() && value.type() == json_type::number;
      event.metadata.emplace_back(i, is_time ? Value::timestamp(value.get_int64().value())
                                             : read(value, columns_[i].type, columns_[i].name));
      return;
    }
  }

  void read_event(ondemand::object object, ChangeEvent& event) {
    for (ondemand::field field : object) {
      const std::string_view key = field.unescaped_key();
      ondemand::value value = field.value();
      if (key == "op") event.op = value.get_string().value();
      if (key == "ts_ms") read_metadata("ingestion-timestamp", value, event);
      if (key == "payload" && value.type() == json_type::null) event.op = "tombstone";
      if (key == "op" || key == "ts_ms" || value.type() != json_type::object) continue;
      if (key == "payload") read_event(value.get_object(), event);
      if (key == "before" || key == "after")
        read_row(value.get_object(), (key == "before" ? event.before : event.after).emplace());
      if (key != "source") continue;
      for (ondemand::field part : value.get_object()) {
        const std::string name(part.unescaped_key().value());
        read_metadata("source." + (name == "ts_ms" ? "timestamp"
                                   : name == "db"  ? "database"
                                                   : name),
                      part.value(), event);
      }
    }
  }

  bool read_change(ondemand::object object, Step& step) {
    ChangeEvent event;
    read_event(object, event);
    if (event.op == "tombstone") {
      tally("skipped a tombstone");
      return false;
    }
    const bool inserts = event.op == "c" || event.op == "r";
    if (!inserts && event.op != "u" && event.op != "d")
      throw MalformedRow{
          fmt::format(R"(a Debezium event needs an "op" of c, r, u or d, not '{}')", excerpt(event.op))};
    if (!inserts && !event.before)
      throw MalformedRow{R"(the event has no "before" row; a PostgreSQL table needs REPLICA IDENTITY FULL)"};
    if (event.op != "d" && !event.after) throw MalformedRow{R"(the event has no "after" row)"};
    for (std::optional<Row>* row : {&event.before, &event.after})
      for (const auto& [column, value] : event.metadata)
        if (*row) (**row)[column] = value;

    step.op = inserts ? Op::Insert : event.op == "u" ? Op::UpdateBefore : Op::Delete;
    step.row = std::move(inserts ? *event.after : *event.before);
    owes_after_ = event.op == "u";
    if (owes_after_) after_ = *std::move(event.after);
    return true;
  }

  bool strict_;
  TimeZone zone_;
  std::vector<Field> columns_;
  std::vector<std::size_t> seen_;  ///< For each column, the last row that had it.
  std::size_t rows_ = 0;
  std::map<const std::vector<Field>*, std::map<std::string, std::size_t, std::less<>>> loose_places_;

  bool in_array_ = false;
  bool spread_ = false;  ///< Objects may span lines.
  std::string_view text_;
  std::string_view rest_;  ///< Of the line `text_`.
  std::string object_;
  std::size_t object_start_ = 0;
  ondemand::parser parser_;

  bool at_first_ = true;
  std::optional<KafkaEnvelopes> kafka_;
  bool owes_after_ = false;  ///< An update is two steps.
  Row after_;
};

}  // namespace

std::unique_ptr<RowParser> json_parser(Lines lines, const Table& table, const TimeZone& zone,
                                       const std::string& format) {
  return std::make_unique<JsonParser>(std::move(lines), table, zone, format);
}

}  // namespace tidemark
