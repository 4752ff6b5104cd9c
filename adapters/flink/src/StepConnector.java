// Stands in for every connector. A module's factories come before any that Flink could discover,
// so neither a table's options nor a hint can reach a real one.
package tidemark.flink;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.module.Module;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;

final class StepConnector implements Module, DynamicTableSourceFactory, DynamicTableSinkFactory {
  private static final String NAME = "steps";
  private static final Set<String> CHANGE_FORMATS =
      Set.of("debezium-json", "debezium-avro-confluent", "canal-json", "maxwell-json", "ogg-json");

  /** Flink bypasses modules for a table with 'connector.type' or with no connector at all. */
  static Map<String, String> modernOptions(Map<String, String> declared) {
    Map<String, String> options = new HashMap<>(declared);
    String legacy = options.remove("connector.type");
    options.putIfAbsent("connector", legacy == null ? NAME : legacy);
    return options;
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    return new StepSource(
        context.getObjectIdentifier().getObjectName(),
        context.getCatalogTable().getResolvedSchema(),
        changelogMode(context.getCatalogTable().getOptions()));
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    String connector = context.getCatalogTable().getOptions().get("connector");
    return new AnswerSink(
        context.getCatalogTable().getResolvedSchema(),
        List.of("print", "blackhole").contains(connector));
  }

  private static ChangelogMode changelogMode(Map<String, String> options) {
    String kinds = options.get("changelog-mode");
    if (kinds == null) {
      String format = options.getOrDefault("value.format", options.getOrDefault("format", ""));
      if (options.get("connector").equals("upsert-kafka")) kinds = "I,UA,D";
      else kinds = CHANGE_FORMATS.contains(format) ? "I,UB,UA,D" : "I";
    }
    ChangelogMode.Builder mode = ChangelogMode.newBuilder();
    Stream.of(kinds.split(",")).map(StepConnector::kind).forEach(mode::addContainedKind);
    return mode.build();
  }

  private static RowKind kind(String name) {
    return switch (name.strip()) {
      case "I" -> RowKind.INSERT;
      case "UB" -> RowKind.UPDATE_BEFORE;
      case "UA" -> RowKind.UPDATE_AFTER;
      case "D" -> RowKind.DELETE;
      default -> throw new ValidationException("'changelog-mode' has an unknown kind: " + name);
    };
  }

  /** The order in which Flink lays out a connector's row: physical columns, then metadata. */
  static List<Column> connectorOrder(List<Column> declared) {
    return Stream.concat(
            declared.stream().filter(Column::isPhysical),
            declared.stream().filter(column -> !column.isPhysical()))
        .toList();
  }

  /** Offers exactly the metadata that a table declares. */
  static Map<String, DataType> metadata(List<Column> declared) {
    Map<String, DataType> types = new LinkedHashMap<>();
    for (Column column : declared) {
      if (column instanceof Column.MetadataColumn metadata) {
        types.put(metadata.getMetadataKey().orElse(column.getName()), column.getDataType());
      }
    }
    return types;
  }

  @Override
  public Optional<DynamicTableSourceFactory> getTableSourceFactory() {
    return Optional.of(this);
  }

  @Override
  public Optional<DynamicTableSinkFactory> getTableSinkFactory() {
    return Optional.of(this);
  }

  @Override
  public String factoryIdentifier() {
    return NAME;
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }
}
