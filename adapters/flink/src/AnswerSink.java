// The sink of every job, as the planner sees it: which changes it takes, and its recorder.
package tidemark.flink;

import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.connector.sink.abilities.SupportsWritingMetadata;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;

record AnswerSink(ResolvedSchema schema, boolean takesAnything)
    implements DynamicTableSink, SupportsPartitioning, SupportsWritingMetadata {

  /** The columns that an INSERT writes. */
  static List<Column> storedColumns(ResolvedSchema schema) {
    return schema.getColumns().stream().filter(Column::isPersisted).toList();
  }

  @Override
  public ChangelogMode getChangelogMode(ChangelogMode requested) {
    if (schema.getPrimaryKey().isEmpty()) {
      return takesAnything ? requested : ChangelogMode.insertOnly();
    }
    ChangelogMode.Builder upserts = ChangelogMode.newBuilder();
    requested.getContainedKinds().stream()
        .filter(kind -> kind != RowKind.UPDATE_BEFORE)
        .forEach(upserts::addContainedKind);
    return upserts.build();
  }

  @Override
  public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
    return new DataStreamSinkProvider() {
      @Override
      public DataStreamSink<?> consumeDataStream(ProviderContext ids, DataStream<RowData> changes) {
        DataStream<Void> nothing = changes.transform("record", Types.VOID, new Recorder(fields()));
        ((PhysicalTransformation<?>) nothing.getTransformation())
            .setChainingStrategy(ChainingStrategy.ALWAYS);
        return nothing.print(); // The one idle sink that every release spells alike.
      }
    };
  }

  private RowData.FieldGetter[] fields() {
    List<Column> declared = storedColumns(schema);
    List<Column> laidOut = StepConnector.connectorOrder(declared);
    return declared.stream()
        .map(
            column ->
                RowData.createFieldGetter(
                    column.getDataType().getLogicalType().copy(true), laidOut.indexOf(column)))
        .toArray(RowData.FieldGetter[]::new);
  }

  @Override
  public Map<String, DataType> listWritableMetadata() {
    return StepConnector.metadata(storedColumns(schema));
  }

  @Override
  public void applyWritableMetadata(List<String> keys, DataType consumed) {}

  @Override
  public void applyStaticPartition(Map<String, String> partition) {}

  @Override
  public DynamicTableSink copy() {
    return this;
  }

  @Override
  public String asSummaryString() {
    return "answer";
  }
}
