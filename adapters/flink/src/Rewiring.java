// The two edits that make a planned job deterministic. Operators that compute are left alone.
package tidemark.flink;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamMap;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.wmassigners.ProcTimeMiniBatchAssignerOperator;
import org.apache.flink.table.runtime.operators.wmassigners.RowTimeMiniBatchAssginerOperator;

final class Rewiring {
  private static final long NEVER_MS = Long.MAX_VALUE / 2;

  /** An empty input that names a table, for a feeder to replace. */
  static final class ScanOf extends GenericInputFormat<RowData> {
    private static final long serialVersionUID = 1;
    private final String table;

    ScanOf(String table) {
      this.table = table;
    }

    @Override
    public boolean reachedEnd() {
      return true;
    }

    @Override
    public RowData nextRecord(RowData reuse) {
      return null;
    }
  }

  private Rewiring() {}

  /** Puts a feeder at every source. Returns the table of each, left to right; null is VALUES. */
  static List<String> feedInTurn(StreamGraph graph) {
    List<String> feeds = new ArrayList<>();
    for (int id : graph.getSourceIDs().stream().sorted().toList()) {
      StreamNode source = graph.getStreamNode(id);
      String table = source.getInputFormat() instanceof ScanOf scan ? scan.table : null;
      replace(source, new Feeder(feeds.size(), table == null, operator(source)));
      if (table != null) source.setInputFormat(null); // It needs no input splits.
      feeds.add(table);
    }
    return feeds;
  }

  /**
   * Takes the latency out of mini-batches: no timer ends one, and no watermark is held back, which
   * would change which rows are late. Returns what ends a batch instead.
   */
  static Plan.Batching untimeBatches(StreamGraph graph) {
    boolean byClock = false;
    boolean byWatermark = false;
    for (StreamNode node : graph.getStreamNodes()) {
      Object operator = operator(node);
      if (operator instanceof RowTimeMiniBatchAssginerOperator) {
        replace(node, new StreamMap<RowData, RowData>(row -> row));
        byWatermark = true;
      } else if (operator instanceof ProcTimeMiniBatchAssignerOperator) {
        Internals.set(operator, "intervalMs", NEVER_MS);
        byClock = true;
      }
    }
    return byClock && !byWatermark ? Plan.Batching.END_OF_INPUT : Plan.Batching.WATERMARK;
  }

  private static void replace(StreamNode node, StreamOperator<?> operator) {
    Internals.set(node, "operatorFactory", SimpleOperatorFactory.of(operator));
  }

  private static Object operator(StreamNode node) {
    return node.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
        ? factory.getOperator()
        : null;
  }
}
