// The adapter protocol: requests on stdin, one reply a line on stdout.
package tidemark.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.util.FileUtils;

final class Adapter {
  private static final int PROTOCOL = 1;
  private static final int ENGINE_ERROR = 3;
  // A job mostly waits for its own messages, so several share a core.
  private static final int CASES_IN_FLIGHT =
      Math.min(16, 4 * Runtime.getRuntime().availableProcessors());

  private final ObjectMapper json = new ObjectMapper();
  private final PrintStream replies = new PrintStream(System.out, false, UTF_8);
  private final ExecutorService workers = Executors.newFixedThreadPool(CASES_IN_FLIGHT);
  private final Cluster cluster = new Cluster(CASES_IN_FLIGHT);
  private final Cases cases = new Cases(cluster);

  /** The one argument is a scratch folder, which is deleted on exit. */
  public static void main(String[] arguments) {
    File scratch = new File(arguments[0]);
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> FileUtils.deleteDirectoryQuietly(scratch)));
    try {
      Adapter adapter = new Adapter();
      System.setOut(System.err); // Nothing that Flink prints may pass for a reply.
      adapter.serve();
    } catch (Throwable error) {
      giveUp(error);
    }
    System.exit(0);
  }

  private void serve() throws IOException, InterruptedException {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      if (line.isBlank()) continue;
      JsonNode request = json.readTree(line);
      switch (request.path("request").asText()) {
        case "hello" -> reply(hello());
        case "run" -> request.required("cases").forEach(one -> workers.execute(() -> run(one)));
        default -> throw new IOException("expected a hello or run request, but got: " + line);
      }
    }
    workers.shutdown();
    workers.awaitTermination(Long.MAX_VALUE, TimeUnit.DAYS);
    cluster.awaitStart();
  }

  private ObjectNode hello() {
    String version = EnvironmentInformation.getVersion();
    return json.createObjectNode()
        .put("protocol", PROTOCOL)
        .put("engine", "flink")
        .put("version", version)
        .put("profile", version.startsWith("1.") ? "flink-1" : "flink")
        .put("plan", false)
        .put("observes", "steps")
        .put("clock", false);
  }

  private void run(JsonNode scenario) {
    try {
      ObjectNode reply = json.createObjectNode().set("id", scenario.required("id"));
      reply(reply.setAll(cases.answer(scenario)));
    } catch (Throwable error) {
      giveUp(error);
    }
  }

  private void reply(JsonNode reply) {
    replies.println(reply);
    if (replies.checkError()) System.exit(ENGINE_ERROR); // Flushes; nobody is listening any more.
  }

  private static void giveUp(Throwable error) {
    error.printStackTrace();
    System.err.println("the Flink adapter stopped: " + error);
    System.exit(ENGINE_ERROR);
  }
}
