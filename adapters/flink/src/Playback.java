// One stream on its way through one job. Steps are cut into turns, one for each source that a step
// concerns. Only one turn is under way at a time, so each change has exactly one step as its cause.
package tidemark.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;

final class Playback {
  private static final long NO_WATERMARK = Long.MIN_VALUE;
  private static final long LAST_WATERMARK = Long.MAX_VALUE;

  /** What one source emits: a row or a watermark. A VALUES clause has one turn for all its rows. */
  record Turn(int step, int feed, GenericRowData row, long watermark) {}

  private record Arrival(int step, String table, GenericRowData row) {}

  private final Plan plan;
  private final int lastStep;
  private final List<Turn> turns = new ArrayList<>();
  private final List<Arrival> arrivals = new ArrayList<>();
  private final List<ObjectNode> changes = new ArrayList<>();
  private boolean inputEnds;
  private int current;

  Playback(Plan plan, JsonNode steps) {
    this.plan = plan;
    lastStep = steps.size() - 1;
    for (int feed = 0; feed < plan.feeds().size() && !steps.isEmpty(); feed++) {
      if (plan.feeds().get(feed) == null) turns.add(new Turn(0, feed, null, LAST_WATERMARK));
    }
    for (int step = 0; step <= lastStep; step++) {
      try {
        schedule(step, steps.get(step));
      } catch (RuntimeException problem) {
        throw new Unsupported("step " + step + ": " + problem.getMessage());
      }
    }
    if (inputEnds || steps.isEmpty() || plan.batching() == Plan.Batching.NONE) return;
    if (plan.batching() == Plan.Batching.WATERMARK) {
      throw new Unsupported("a mini-batch in event time is only complete after an end step");
    }
    endInput(lastStep); // No operator waits for event time, so this only flushes the batches.
  }

  private void schedule(int index, JsonNode step) {
    if (inputEnds) throw new Unsupported("the input has already ended");
    if (step.has("clock")) throw new Unsupported("Flink has no virtual clock");
    if (step.has("end")) {
      endInput(index);
      return;
    }
    String table = step.required("table").asText();
    if (!plan.tables().containsKey(table)) throw new Unsupported("there is no table " + table);
    GenericRowData row = null;
    long watermark = NO_WATERMARK;
    if (step.has("watermark")) {
      watermark = Values.timestamp(step.get("watermark").asText()).getMillisecond();
    } else {
      row = row(step, plan.tables().get(table));
      arrivals.add(new Arrival(index, table, row));
    }
    for (int feed = 0; feed < plan.feeds().size(); feed++) {
      if (table.equals(plan.feeds().get(feed))) turns.add(new Turn(index, feed, row, watermark));
    }
  }

  private void endInput(int step) {
    inputEnds = true;
    for (int feed = 0; feed < plan.feeds().size(); feed++) {
      if (plan.feeds().get(feed) != null) turns.add(new Turn(step, feed, null, LAST_WATERMARK));
    }
  }

  private static GenericRowData row(JsonNode step, List<Column> columns) {
    JsonNode values = Values.list(step.required("row"), columns.size());
    String op = step.path("op").asText("+I");
    RowKind kind =
        Stream.of(RowKind.values())
            .filter(candidate -> candidate.shortString().equals(op))
            .findAny()
            .orElseThrow(() -> new Unsupported("there is no op " + op));
    Object[] fields =
        StepConnector.connectorOrder(columns).stream()
            .map(
                column ->
                    Values.decode(
                        values.get(columns.indexOf(column)), column.getDataType().getLogicalType()))
            .toArray();
    return GenericRowData.ofKind(kind, fields);
  }

  /** Waits for this source's next turn. Returns null once every source has had its last. */
  synchronized Turn awaitTurn(int feed, Turn previous) throws InterruptedException {
    while (current < turns.size()) {
      Turn turn = turns.get(current);
      if (turn.feed() == feed && turn != previous) return turn;
      wait();
    }
    return null;
  }

  synchronized void endTurn() {
    current++;
    notifyAll();
  }

  /** Every job ends, but in an open stream what its end causes is no part of the answer. */
  synchronized boolean isPastLastStep() {
    return !turns.isEmpty() && current == turns.size() && !inputEnds;
  }

  synchronized List<GenericRowData> earlierRows(String table) {
    int now = currentStep();
    return arrivals.stream()
        .filter(arrival -> arrival.step() < now && arrival.table().equals(table))
        .map(Arrival::row)
        .toList();
  }

  synchronized void record(RowKind kind, Object[] fields) {
    if (current == turns.size() && !inputEnds) return;
    ObjectNode change = JsonNodeFactory.instance.objectNode();
    ArrayNode row = change.put("step", currentStep()).put("op", kind.shortString()).putArray("row");
    for (int i = 0; i < fields.length; i++) {
      row.add(Values.encode(fields[i], plan.columns().get(i).getDataType().getLogicalType()));
    }
    changes.add(change);
  }

  /** How much of a failing step reaches the sink is a race, so none of it is reported. */
  synchronized ArrayNode changelog(boolean failed) {
    ArrayNode changelog = JsonNodeFactory.instance.arrayNode();
    for (ObjectNode change : changes) {
      if (!failed || change.get("step").asInt() < currentStep()) changelog.add(change);
    }
    return changelog;
  }

  private int currentStep() {
    return current < turns.size() ? turns.get(current).step() : lastStep;
  }
}
