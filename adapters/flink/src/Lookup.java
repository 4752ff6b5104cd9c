// The database behind a lookup join: a table as the earlier steps have left it.
package tidemark.flink;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.types.RowKind;

public final class Lookup extends LookupFunction {
  private static final long serialVersionUID = 1;

  private final String table;
  private final int[] lookupKey;
  private final int[] primaryKey;
  private transient Playback playback;

  Lookup(String table, int[] lookupKey, int[] primaryKey) {
    this.table = table;
    this.lookupKey = lookupKey;
    this.primaryKey = primaryKey;
  }

  @Override
  public void open(FunctionContext context) {
    String job = context.getMetricGroup().getAllVariables().get("<job_id>");
    playback = Cluster.playbackOf(JobID.fromHexString(job));
  }

  @Override
  public Collection<RowData> lookup(RowData key) {
    List<GenericRowData> stored = new ArrayList<>();
    playback.earlierRows(table).forEach(change -> apply(change, stored));
    return stored.stream()
        .filter(row -> matches(row, (GenericRowData) key))
        .<RowData>map(row -> GenericRowData.of(fields(row, IntStream.range(0, row.getArity()))))
        .toList();
  }

  private void apply(GenericRowData change, List<GenericRowData> stored) {
    boolean adds = List.of(RowKind.INSERT, RowKind.UPDATE_AFTER).contains(change.getRowKind());
    if (!adds || primaryKey.length > 0) {
      IntStream.range(0, stored.size())
          .filter(i -> Arrays.deepEquals(identity(stored.get(i)), identity(change)))
          .findFirst()
          .ifPresent(stored::remove);
    }
    if (adds) stored.add(change);
  }

  private Object[] identity(GenericRowData row) {
    return fields(
        row, primaryKey.length > 0 ? IntStream.of(primaryKey) : IntStream.range(0, row.getArity()));
  }

  private boolean matches(GenericRowData row, GenericRowData key) {
    return IntStream.range(0, lookupKey.length)
        .allMatch(
            i ->
                !key.isNullAt(i)
                    && Objects.deepEquals(row.getField(lookupKey[i]), key.getField(i)));
  }

  private static Object[] fields(GenericRowData row, IntStream positions) {
    return positions.mapToObj(row::getField).toArray();
  }
}
