// A declared table, as the planner sees it: scanned or looked up, with metadata and watermarks.
package tidemark.flink;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.io.InputFormat;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.InputFormatProvider;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;

record StepSource(String table, ResolvedSchema schema, ChangelogMode mode)
    implements ScanTableSource,
        LookupTableSource,
        SupportsReadingMetadata,
        SupportsSourceWatermark {

  /** The columns that a step's row lists. */
  static List<Column> listedColumns(ResolvedSchema schema) {
    return schema.getColumns().stream()
        .filter(column -> !(column instanceof Column.ComputedColumn))
        .toList();
  }

  @Override
  public ChangelogMode getChangelogMode() {
    return mode;
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    return new InputFormatProvider() {
      @Override
      public InputFormat<RowData, ?> createInputFormat() {
        return new Rewiring.ScanOf(table);
      }

      @Override
      public boolean isBounded() {
        return false;
      }
    };
  }

  @Override
  public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
    List<Column> columns = StepConnector.connectorOrder(listedColumns(schema));
    int[] lookupKey = Arrays.stream(context.getKeys()).mapToInt(path -> path[0]).toArray();
    List<String> names = columns.stream().map(Column::getName).toList();
    int[] primaryKey =
        schema.getPrimaryKey().stream()
            .flatMap(key -> key.getColumns().stream())
            .mapToInt(names::indexOf)
            .toArray();
    return LookupFunctionProvider.of(new Lookup(table, lookupKey, primaryKey));
  }

  @Override
  public Map<String, DataType> listReadableMetadata() {
    return StepConnector.metadata(schema.getColumns());
  }

  @Override
  public boolean supportsMetadataProjection() {
    return false; // Rows always carry all of it.
  }

  @Override
  public void applyReadableMetadata(List<String> keys, DataType produced) {}

  @Override
  public void applySourceWatermark() {}

  @Override
  public DynamicTableSource copy() {
    return this;
  }

  @Override
  public String asSummaryString() {
    return table;
  }
}
