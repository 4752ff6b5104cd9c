// A script made ready to run, on any number of streams.
package tidemark.flink;

import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.Column;

/**
 * @param feeds the table that each source of the job reads, or null for a VALUES clause
 * @param tables the columns that a step's row lists, by table
 * @param columns the columns of the answer
 * @param key the primary key of an upsert sink, and otherwise empty
 */
record Plan(
    JobGraph job,
    List<String> feeds,
    Map<String, List<Column>> tables,
    List<Column> columns,
    List<String> key,
    Batching batching) {

  /** What ends a mini-batch that is not full. */
  enum Batching {
    NONE,
    WATERMARK,
    END_OF_INPUT
  }

  /** Writes the part of an answer that does not depend on the stream. */
  void describe(ObjectNode answer) {
    ArrayNode described = answer.putArray("columns");
    for (Column column : columns) {
      String type = column.getDataType().getLogicalType().asSummaryString();
      described
          .addObject()
          .put("name", column.getName())
          .put("type", type.replaceAll(" (NOT NULL|\\*ROWTIME\\*|\\*PROCTIME\\*)", ""));
    }
    if (!key.isEmpty()) key.forEach(answer.putArray("key")::add);
    if (batching != Batching.NONE) answer.put("observes", "final");
  }
}
