// From a case to its answer: plan the SQL once, then play each stream as a job of its own.
package tidemark.flink;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

final class Cases {
  private static final int PLANS_KEPT = 64;
  private static final Duration PATIENCE =
      Duration.ofSeconds(Long.getLong("tidemark.timeout", 60));

  private final Cluster cluster;
  // The planner cannot be interrupted, so it runs on threads that a case can walk away from.
  private final ExecutorService planners = Executors.newCachedThreadPool();
  private final Map<String, Future<Plan>> plans = new LinkedHashMap<>(PLANS_KEPT, 0.75f, true);

  Cases(Cluster cluster) {
    this.cluster = cluster;
  }

  ObjectNode answer(JsonNode scenario) throws Exception {
    ObjectNode answer = JsonNodeFactory.instance.objectNode();
    Plan plan;
    Playback playback;
    try {
      String sql = Script.text(scenario.required("sql"));
      plan = plan(sql).get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
      playback = new Playback(plan, scenario.path("steps"));
    } catch (ExecutionException refusal) {
      boolean ours = refusal.getCause() instanceof Unsupported;
      return answer.put(ours ? "unsupported" : "rejected", rootMessage(refusal));
    } catch (TimeoutException hang) {
      return answer.put("rejected", "planning did not end in " + PATIENCE.toSeconds() + " s");
    } catch (Unsupported unsupported) {
      return answer.put("unsupported", unsupported.getMessage());
    }
    Optional<Throwable> failure = cluster.run(plan.job(), playback, PATIENCE);
    plan.describe(answer);
    boolean failed = failure.isPresent() && !playback.isPastLastStep();
    answer.set("changelog", playback.changelog(failed));
    return failed ? answer.put("fails", rootMessage(failure.get())) : answer;
  }

  private synchronized Future<Plan> plan(String sql) {
    Future<Plan> plan =
        plans.computeIfAbsent(sql, text -> planners.submit(() -> Planner.plan(text)));
    if (plans.size() > PLANS_KEPT) plans.remove(plans.keySet().iterator().next());
    return plan;
  }

  private static String rootMessage(Throwable error) {
    // A validation error repeats its cause and adds the place.
    while (error.getCause() != null
        && !String.valueOf(error.getMessage()).startsWith("SQL validation failed. From")) {
      error = error.getCause();
    }
    String message = error.getMessage() == null ? "" : error.getMessage().strip();
    return message.lines().findFirst().orElse(error.getClass().getName());
  }
}
