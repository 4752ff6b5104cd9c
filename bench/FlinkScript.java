import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/**
 * Runs a script on a local Flink with its default settings. Statements end with ";" and a line
 * break. Of a SELECT it prints the last change, which for a one-row result is that row.
 */
public final class FlinkScript {
  private static volatile Row last;

  private FlinkScript() {}

  public static void main(String[] arguments) throws Exception {
    Configuration options = new Configuration();
    options.setString("parallelism.default", arguments[1]);
    options.setString("table.local-time-zone", "UTC");
    for (String host : "rest.address rest.bind-address jobmanager.bind-host taskmanager.bind-host".split(" ")) {
      options.setString(host, "127.0.0.1");
    }
    StreamExecutionEnvironment job = StreamExecutionEnvironment.createLocalEnvironment(options);
    StreamTableEnvironment tables = StreamTableEnvironment.create(job);
    for (String statement : Files.readString(Path.of(arguments[0])).split(";\\n")) {
      if (statement.strip().startsWith("SELECT")) {
        tables.toChangelogStream(tables.sqlQuery(statement)).filter(row -> (last = row) == null);
        job.execute();
        System.out.println(last);
      } else if (statement.strip().startsWith("SET")) {
        String[] quoted = statement.split("'");
        tables.getConfig().set(quoted[1], quoted[3]);
      } else if (!statement.isBlank()) {
        tables.executeSql(statement).await();
      }
    }
    System.exit(0);
  }
}
