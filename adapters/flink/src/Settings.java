// The configuration of a job: what lock step needs, and which of a script's options reach Flink.
package tidemark.flink;

import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.ExecutionConfigOptions;

final class Settings {
  private static final Map<String, String> LOCK_STEP =
      Map.of(
          "parallelism.default", "1",
          "pipeline.max-parallelism", "1",
          "pipeline.auto-watermark-interval", "0 ms", // a watermark after every row
          "pipeline.closure-cleaner-level", "NONE",
          "execution.buffer-timeout", "0 ms",
          "restart-strategy.type", "none",
          "table.exec.resource.default-parallelism", "1",
          "table.exec.source.idle-timeout", "0 ms",
          "table.exec.async-state.enabled", "false", // a marker would overtake pending rows
          "table.optimizer.reuse-sub-plan-enabled", "false"); // a marker takes one branch only

  private Settings() {}

  static Configuration defaults() {
    Configuration defaults = Configuration.fromMap(LOCK_STEP);
    defaults.setString("table.local-time-zone", "UTC");
    // Splitting methods that the JVM can take whole would be almost half the cost of planning.
    defaults.setString("table.generated-code.max-length", "64000");
    return defaults;
  }

  /**
   * Only the planner's options pass. The rest are about deployment (addresses, storage, metrics,
   * checkpoints), which is not a script's to choose.
   */
  static void set(TableConfig config, String key, String value) {
    if (key.equals("execution.runtime-mode") && value.equalsIgnoreCase("batch")) {
      throw new Unsupported("batch mode has no steps");
    }
    if (key.startsWith("table.") && !LOCK_STEP.containsKey(key)) config.set(key, value);
  }

  /** Forgets a script's value for one key, or for all if the key is null. */
  static void reset(TableConfig config, String key) {
    Configuration options = config.getConfiguration();
    for (String known : options.keySet()) {
      if (key == null || key.equals(known)) options.removeKey(known);
    }
  }

  static boolean isMiniBatch(TableConfig config) {
    return config.get(ExecutionConfigOptions.TABLE_EXEC_MINIBATCH_ENABLED);
  }
}
