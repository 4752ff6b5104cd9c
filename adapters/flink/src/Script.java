// Cuts a script into statements, since Flink's parser takes one at a time.
package tidemark.flink;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

final class Script {
  // Quoted text and hints are matched only so that what they hold is passed over.
  private static final Pattern TOKEN =
      Pattern.compile(
          "'[^']*'|`[^`]*`|\"[^\"]*\"|/\\*\\+.*?\\*/"
              + "|(?<blank>(?:--|//)[^\\r\\n]*|/\\*.*?\\*/|^\\uFEFF)|(?<end>;|\\z)",
          Pattern.DOTALL);
  private static final Pattern STATEMENT_SET =
      Pattern.compile(
          "^(?:(?:EXECUTE\\s+)?STATEMENT\\s+SET\\s+BEGIN\\b|BEGIN\\s+STATEMENT\\s+SET$|END$"
              + "|EXECUTE(?=\\s+INSERT\\b))",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern WINDOW_TOKEN =
      Pattern.compile(
          "'[^']*'|`[^`]*`|\"[^\"]*\"|[()]|((?:\\bFROM|\\bJOIN|,)\\s+)"
              + "((?:TUMBLE|HOP|CUMULATE|SESSION)\\s*\\((?=\\s*(?:TABLE\\b|DATA\\b|\\()))",
          Pattern.CASE_INSENSITIVE);

  private Script() {}

  /** A case gives its script as a string or as a list of lines. */
  static String text(JsonNode sql) {
    if (!sql.isArray()) return sql.asText();
    StringJoiner lines = new StringJoiner("\n");
    sql.forEach(line -> lines.add(line.asText()));
    return lines.toString();
  }

  /** Puts TABLE(...) around each window function that lacks it, as Flink 1.x requires. */
  static String withLongWindows(String statement) {
    Deque<String> closers = new ArrayDeque<>();
    return WINDOW_TOKEN
        .matcher(statement)
        .replaceAll(
            token -> {
              if (token.group(2) != null) {
                closers.push("))");
                return "$1TABLE($2";
              }
              if (token.group().equals("(")) closers.push(")");
              return token.group().equals(")") && !closers.isEmpty() ? closers.pop() : "$0";
            });
  }

  /** The statements without their comments. A statement set gives its INSERTs. */
  static List<String> statements(String script) {
    List<String> statements = new ArrayList<>();
    StringBuilder current = new StringBuilder();
    for (Matcher token = TOKEN.matcher(script); token.find(); ) {
      if (token.group("blank") != null) {
        token.appendReplacement(current, token.group().replaceAll("[^\\n]", " "));
      } else if (token.group("end") != null) {
        token.appendReplacement(current, "");
        String statement = STATEMENT_SET.matcher(current.toString().strip()).replaceFirst("");
        if (!statement.isBlank()) statements.add(statement.strip());
        current.setLength(0);
      }
    }
    return statements;
  }
}
