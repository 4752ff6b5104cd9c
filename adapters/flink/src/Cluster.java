// The local Flink cluster that runs every job, on loopback only.
package tidemark.flink;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.util.AutoCloseableAsync;
import org.apache.flink.util.Reference;

final class Cluster {
  private static final String LOOPBACK = "127.0.0.1";
  // A MiniCluster remembers every job that it has run, so it is replaced now and then.
  private static final int JOBS_PER_GENERATION = 1000;
  private static final int MANAGED_MB_PER_SLOT = 64; // reserved, and allocated only when used
  private static final Map<JobID, Playback> PLAYBACKS = new ConcurrentHashMap<>();

  /** One MiniCluster, which starts in the background. */
  private final class Generation {
    final CompletableFuture<MiniCluster> flink =
        CompletableFuture.supplyAsync(Cluster.this::start, task -> new Thread(task).start());
    int admitted;
    int running;
  }

  private final int slots;
  private RpcSystem rpc;
  private Generation generation;

  Cluster(int jobsInFlight) {
    slots = 2 * jobsInFlight; // A slot is freed a little after its job ends.
    generation = new Generation();
  }

  /** How the operators of a job find their stream: they run in this process. */
  static Playback playbackOf(JobID job) {
    return PLAYBACKS.get(job);
  }

  /** Runs the job on one stream. Returns why it failed, if it did. */
  Optional<Throwable> run(JobGraph job, Playback playback, Duration patience) throws Exception {
    Generation host = admit();
    MiniCluster flink = host.flink.get();
    JobID id = new JobID();
    PLAYBACKS.put(id, playback);
    try {
      return submit(flink, job, id)
          .thenCompose(accepted -> flink.requestJobResult(id))
          .get(patience.toSeconds(), TimeUnit.SECONDS)
          .getSerializedThrowable()
          .map(failure -> failure.deserializeError(Cluster.class.getClassLoader()));
    } catch (TimeoutException hang) {
      flink.cancelJob(id);
      retire(host); // The job may never give its slot back.
      return Optional.of(
          new TimeoutException("the job did not end in " + patience.toSeconds() + " s"));
    } finally {
      PLAYBACKS.remove(id);
      release(host);
    }
  }

  /** A cluster that is still starting would write to the scratch folder after it is deleted. */
  synchronized void awaitStart() {
    generation.flink.join();
  }

  private static CompletableFuture<?> submit(MiniCluster flink, JobGraph job, JobID id) {
    synchronized (job) { // The cluster takes a copy before it returns.
      job.setJobID(id);
      return flink.submitJob(job);
    }
  }

  private synchronized Generation admit() {
    if (generation.admitted == JOBS_PER_GENERATION) retire(generation);
    generation.admitted++;
    generation.running++;
    return generation;
  }

  private synchronized void retire(Generation old) {
    if (old != generation) return;
    generation = new Generation();
    closeIfDone(old);
  }

  private synchronized void release(Generation host) {
    host.running--;
    closeIfDone(host);
  }

  private void closeIfDone(Generation old) {
    if (old != generation && old.running == 0) old.flink.thenAccept(MiniCluster::closeAsync);
  }

  private MiniCluster start() {
    Configuration options = new Configuration();
    for (String key :
        List.of(
            "rest.address",
            "rest.bind-address",
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "taskmanager.host",
            "taskmanager.bind-host")) {
      options.setString(key, LOOPBACK);
    }
    options.setString("rest.bind-port", "0");
    options.setString("taskmanager.memory.network.min", 2 * slots + " mb");
    options.setString("taskmanager.memory.network.max", 2 * slots + " mb");
    options.setString("taskmanager.memory.managed.size", MANAGED_MB_PER_SLOT * slots + " mb");
    options.setString("slotmanager.requirement-check.delay", "0 ms");
    options.setString("task.cancellation.timeout", "0"); // A stuck task must not end the rest.
    // A busy or suspended machine is not a lost one.
    options.setString("heartbeat.timeout", "86400000");
    options.setString("pekko.ask.timeout", "1 h");
    options.setString("restart-strategy.type", "none");
    if (rpc == null) rpc = RpcSystem.load(options);
    MiniCluster flink =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(options)
                .setCommonBindAddress(LOOPBACK)
                .setNumSlotsPerTaskManager(slots)
                .build(),
            () -> Reference.borrowed(rpc));
    try {
      flink.start();
    } catch (Exception failure) {
      throw new CompletionException(failure);
    }
    closeRestEndpoint(flink);
    shareGeneratedCode(flink);
    return flink;
  }

  /** Jobs arrive by a method call. The endpoint would take them from any user of this machine. */
  private static void closeRestEndpoint(MiniCluster flink) {
    for (Object part : (Iterable<?>) Internals.get(flink, "dispatcherResourceManagerComponents")) {
      ((AutoCloseableAsync) Internals.get(part, "webMonitorEndpoint")).closeAsync();
    }
  }

  /** Flink caches compiled code by class loader, and would give each job a loader of its own. */
  private static void shareGeneratedCode(MiniCluster flink) {
    for (Object taskManager : (List<?>) Internals.get(flink, "taskManagers")) {
      Internals.set(
          Internals.get(taskManager, "libraryCacheManager"), "wrapsSystemClassLoader", true);
    }
  }
}
