// A case that this adapter cannot put to Flink, as opposed to one that Flink refuses.
package tidemark.flink;

final class Unsupported extends RuntimeException {
  private static final long serialVersionUID = 1;

  Unsupported(String reason) {
    super(reason);
  }
}
