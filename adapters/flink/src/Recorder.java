// The last operator of a job: notes each change, and ends a turn when its marker arrives.
package tidemark.flink;

import java.util.Arrays;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

final class Recorder extends AbstractStreamOperator<Void>
    implements OneInputStreamOperator<RowData, Void> {
  private static final long serialVersionUID = 1;

  private final RowData.FieldGetter[] fields;
  private transient Playback playback;

  Recorder(RowData.FieldGetter[] fields) {
    this.fields = fields;
  }

  @Override
  public void open() {
    playback = Cluster.playbackOf(getContainingTask().getEnvironment().getJobID());
  }

  @Override
  public void processElement(StreamRecord<RowData> record) {
    RowData row = record.getValue();
    playback.record(
        row.getRowKind(), Arrays.stream(fields).map(field -> field.getFieldOrNull(row)).toArray());
  }

  @Override
  public void processLatencyMarker(LatencyMarker marker) {
    playback.endTurn();
  }
}
