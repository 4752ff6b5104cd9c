// Values, between the JSON of the protocol and Flink's internal form.
package tidemark.flink;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

final class Values {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
  private static final long NANOS_PER_MS = 1_000_000;
  private static final List<DateTimeFormatter> TIME_BY_PRECISION =
      IntStream.rangeClosed(0, 9)
          .mapToObj(digits -> digits == 0 ? "HH:mm:ss" : "HH:mm:ss." + "S".repeat(digits))
          .map(pattern -> DateTimeFormatter.ofPattern(pattern, Locale.ROOT))
          .toList();

  private Values() {}

  static Object decode(JsonNode value, LogicalType type) {
    if (value.isNull()) return null;
    String text = value.asText();
    List<LogicalType> parts = type.getChildren();
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> value.asBoolean();
      case TINYINT -> Byte.valueOf(text);
      case SMALLINT -> Short.valueOf(text);
      case INTEGER, INTERVAL_YEAR_MONTH -> Integer.valueOf(text);
      case BIGINT, INTERVAL_DAY_TIME -> Long.valueOf(text);
      case FLOAT -> Float.valueOf(text);
      case DOUBLE -> Double.valueOf(text);
      case DECIMAL -> decimal(text, (DecimalType) type);
      case CHAR, VARCHAR -> StringData.fromString(text);
      case BINARY, VARBINARY -> Base64.getDecoder().decode(text);
      case DATE -> (int) LocalDate.parse(text).toEpochDay();
      case TIME_WITHOUT_TIME_ZONE -> (int) (LocalTime.parse(text).toNanoOfDay() / NANOS_PER_MS);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamp(text);
      case ROW ->
          GenericRowData.of(
              IntStream.range(0, parts.size())
                  .mapToObj(i -> decode(list(value, parts.size()).get(i), parts.get(i)))
                  .toArray());
      case ARRAY ->
          new GenericArrayData(
              IntStream.range(0, list(value, value.size()).size())
                  .mapToObj(i -> decode(value.get(i), parts.get(0)))
                  .toArray());
      case MAP, MULTISET -> decodePairs(list(value, value.size()), asMap(type));
      default -> throw new Unsupported("the protocol has no values of type " + type);
    };
  }

  static JsonNode encode(Object value, LogicalType type) {
    if (value == null) return JSON.nullNode();
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> JSON.booleanNode((Boolean) value);
      case TINYINT, SMALLINT, INTEGER, BIGINT, INTERVAL_YEAR_MONTH, INTERVAL_DAY_TIME ->
          JSON.numberNode(((Number) value).longValue());
      case FLOAT -> JSON.numberNode((Float) value); // Jackson quotes NaN and the infinities.
      case DOUBLE -> JSON.numberNode((Double) value);
      case DECIMAL -> JSON.textNode(((DecimalData) value).toBigDecimal().toPlainString());
      case BINARY, VARBINARY -> JSON.textNode(Base64.getEncoder().encodeToString((byte[]) value));
      case DATE -> JSON.textNode(LocalDate.ofEpochDay((Integer) value).toString());
      case TIME_WITHOUT_TIME_ZONE ->
          JSON.textNode(time(LocalTime.MIDNIGHT.plusNanos((Integer) value * NANOS_PER_MS), type));
      case TIMESTAMP_WITHOUT_TIME_ZONE -> JSON.textNode(dateTime((TimestampData) value, type));
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          JSON.textNode(dateTime((TimestampData) value, type) + "Z");
      case ROW -> encodeRow((RowData) value, type.getChildren());
      case ARRAY -> encodeArray((ArrayData) value, type.getChildren().get(0));
      case MAP, MULTISET -> encodePairs((MapData) value, asMap(type));
      default -> JSON.textNode(value.toString());
    };
  }

  /** A wall time, or an instant in UTC: Flink holds both alike. */
  static TimestampData timestamp(String text) {
    return TimestampData.fromLocalDateTime(
        LocalDateTime.parse(text.replace(' ', 'T').replace("Z", "")));
  }

  static JsonNode list(JsonNode value, int size) {
    if (value.isArray() && value.size() == size) return value;
    throw new Unsupported("expected a list of " + size + " values, but got " + value);
  }

  private static DecimalData decimal(String text, DecimalType type) {
    DecimalData value =
        DecimalData.fromBigDecimal(new BigDecimal(text), type.getPrecision(), type.getScale());
    if (value == null) throw new Unsupported(text + " does not fit " + type);
    return value;
  }

  private static String time(LocalTime time, LogicalType type) {
    return time.format(TIME_BY_PRECISION.get(LogicalTypeChecks.getPrecision(type)));
  }

  private static String dateTime(TimestampData value, LogicalType type) {
    LocalDateTime moment = value.toLocalDateTime();
    return moment.toLocalDate() + " " + time(moment.toLocalTime(), type);
  }

  /** A multiset maps each element to its count. */
  private static MapType asMap(LogicalType type) {
    return type instanceof MapType map
        ? map
        : new MapType(type.getChildren().get(0), new IntType());
  }

  private static MapData decodePairs(JsonNode pairs, MapType type) {
    Map<Object, Object> map = new LinkedHashMap<>();
    for (JsonNode pair : pairs) {
      map.put(
          decode(list(pair, 2).get(0), type.getKeyType()),
          decode(pair.get(1), type.getValueType()));
    }
    return new GenericMapData(map);
  }

  private static ArrayNode encodePairs(MapData map, MapType type) {
    ArrayNode keys = encodeArray(map.keyArray(), type.getKeyType());
    ArrayNode values = encodeArray(map.valueArray(), type.getValueType());
    ArrayNode pairs = JSON.arrayNode();
    for (int i = 0; i < keys.size(); i++) pairs.addArray().add(keys.get(i)).add(values.get(i));
    return pairs;
  }

  private static ArrayNode encodeRow(RowData row, List<LogicalType> types) {
    ArrayNode fields = JSON.arrayNode();
    for (int i = 0; i < types.size(); i++) {
      LogicalType type = types.get(i).copy(true);
      fields.add(encode(RowData.createFieldGetter(type, i).getFieldOrNull(row), type));
    }
    return fields;
  }

  private static ArrayNode encodeArray(ArrayData array, LogicalType type) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
    ArrayNode elements = JSON.arrayNode();
    for (int i = 0; i < array.size(); i++) {
      elements.add(encode(getter.getElementOrNull(array, i), type));
    }
    return elements;
  }
}
