// A source of a job. It acts only in its turn, and sends a latency marker after what it emits.
// Markers keep their place among rows and watermarks, so one reaches the sink after all they cause.
package tidemark.flink;

import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.operators.StreamSource;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.OperatorChain;

// Raw, because the bound of StreamSource's type parameter changed package in Flink 2.
@SuppressWarnings({"rawtypes", "unchecked", "deprecation"})
final class Feeder extends StreamSource {
  private static final long serialVersionUID = 1;
  private static final LatencyMarker MARKER = new LatencyMarker(0, new OperatorID(0, 0), 0);

  private final int feed;
  private final boolean isValues;

  /** Takes the place of the source operator that Flink planned. */
  Feeder(int feed, boolean isValues, Object planned) {
    super(((StreamSource<?, ?>) planned).getUserFunction());
    this.feed = feed;
    this.isValues = isValues;
  }

  @Override
  public void open() throws Exception {
    if (isValues) super.open(); // A table's planned input is only a placeholder.
  }

  @Override
  public void run(Object lock, Output out, OperatorChain chain) throws Exception {
    Playback playback = Cluster.playbackOf(getContainingTask().getEnvironment().getJobID());
    long watermark = Long.MIN_VALUE;
    for (Playback.Turn turn = null; (turn = playback.awaitTurn(feed, turn)) != null; ) {
      if (isValues) super.run(lock, out, chain);
      synchronized (lock) {
        if (turn.row() != null) out.collect(new StreamRecord<>(turn.row()));
        if (turn.watermark() > watermark) {
          watermark = turn.watermark();
          out.emitWatermark(new Watermark(watermark));
        }
        out.emitLatencyMarker(MARKER);
      }
    }
  }
}
