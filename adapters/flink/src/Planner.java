// Has Flink plan a script, with every table and sink bound to the case instead of its connector.
package tidemark.flink;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Expressions;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.bridge.java.internal.StreamTableEnvironmentImpl;
import org.apache.flink.table.api.internal.StatementSetImpl;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.QueryOperation;
import org.apache.flink.table.operations.SinkModifyOperation;
import org.apache.flink.table.operations.command.ResetOperation;
import org.apache.flink.table.operations.command.SetOperation;
import org.apache.flink.table.operations.ddl.CreateTableOperation;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

final class Planner {
  // These touch only the catalog in memory.
  private static final Pattern HARMLESS =
      Pattern.compile(
          "(?i)((CREATE|DROP)\\s+(TEMPORARY\\s+)?(VIEW|DATABASE)|DROP\\s+(TEMPORARY\\s+)?TABLE"
              + "|USE(?!\\s+(CATALOG|MODULES)\\b))\\b");
  // These would load code or reach a service. A query that does not need them still runs.
  private static final Pattern FOREIGN =
      Pattern.compile(
          "(?i)(ADD\\s+JAR|CREATE\\s+(TEMPORARY\\s+)?(SYSTEM\\s+)?(FUNCTION|CATALOG|MODEL))\\b");

  private final StreamExecutionEnvironment streams =
      new StreamExecutionEnvironment(Settings.defaults());
  private final StreamTableEnvironmentImpl flink =
      (StreamTableEnvironmentImpl) StreamTableEnvironment.create(streams);
  private final Map<String, List<Column>> tables = new HashMap<>();
  private Operation query;
  private String skipped;

  private Planner() {
    flink.loadModule("steps", new StepConnector());
  }

  static Plan plan(String script) {
    Planner planner = new Planner();
    try {
      boolean old = EnvironmentInformation.getVersion().startsWith("1.");
      for (String statement : Script.statements(script))
        planner.take(old ? Script.withLongWindows(statement) : statement);
      return planner.planQuery();
    } catch (ValidationException refusal) {
      if (planner.skipped == null) throw refusal;
      throw new Unsupported("the query may need a statement that is not run: " + planner.skipped);
    }
  }

  private void take(String statement) {
    if (FOREIGN.matcher(statement).lookingAt()) {
      skipped = statement;
      return;
    }
    Operation operation = flink.getParser().parse(statement).get(0);
    if (operation instanceof QueryOperation || operation instanceof SinkModifyOperation) {
      query = operation;
    } else if (operation instanceof CreateTableOperation create) {
      declare(create);
    } else if (operation instanceof SetOperation set) {
      Settings.set(flink.getConfig(), set.getKey().orElse(""), set.getValue().orElse(""));
    } else if (operation instanceof ResetOperation reset) {
      Settings.reset(flink.getConfig(), reset.getKey().orElse(null));
    } else if (HARMLESS.matcher(statement).lookingAt()) {
      flink.executeInternal(operation);
    } else {
      throw new Unsupported("this kind of statement is not run: " + statement);
    }
  }

  private void declare(CreateTableOperation create) {
    CatalogManager catalog = flink.getCatalogManager();
    CatalogTable declared = create.getCatalogTable();
    CatalogTable table = declared.copy(StepConnector.modernOptions(declared.getOptions()));
    ObjectIdentifier name = create.getTableIdentifier();
    if (create.isTemporary()) catalog.createTemporaryTable(table, name, create.isIgnoreIfExists());
    else catalog.createTable(table, name, create.isIgnoreIfExists());
    tables.put(
        name.getObjectName(),
        StepSource.listedColumns(catalog.getTableOrError(name).getResolvedSchema()));
  }

  private Plan planQuery() {
    if (query instanceof SinkModifyOperation insert) {
      ResolvedSchema sink = insert.getContextResolvedTable().getResolvedSchema();
      List<String> key = sink.getPrimaryKey().map(UniqueConstraint::getColumns).orElse(List.of());
      return translate(insert, AnswerSink.storedColumns(sink), key);
    }
    if (query == null) throw new ValidationException("The script has no query.");
    Table result = flink.createTable((QueryOperation) query);
    StatementSetImpl<?> print = (StatementSetImpl<?>) flink.createStatementSet();
    print.addInsert(TableDescriptor.forConnector("print").build(), withOneRowtime(result));
    return translate(
        print.getOperations().get(0), result.getResolvedSchema().getColumns(), List.of());
  }

  private Plan translate(ModifyOperation insert, List<Column> columns, List<String> key) {
    flink.getPlanner().translate(List.of(insert)).forEach(streams::addOperator);
    StreamGraph graph = streams.getStreamGraph();
    List<String> feeds = Rewiring.feedInTurn(graph);
    Plan.Batching batching =
        Settings.isMiniBatch(flink.getConfig())
            ? Rewiring.untimeBatches(graph)
            : Plan.Batching.NONE;
    return new Plan(graph.getJobGraph(), feeds, tables, columns, key, batching);
  }

  /** The SQL client prints a result with several time attributes, but a sink takes only one. */
  private static Table withOneRowtime(Table result) {
    List<Column> columns = result.getResolvedSchema().getColumns();
    if (columns.stream().filter(Planner::isRowtime).count() < 2) return result;
    return result.select(columns.stream().map(Planner::withoutRowtime).toArray(Expression[]::new));
  }

  private static Expression withoutRowtime(Column column) {
    if (!isRowtime(column)) return Expressions.$(column.getName());
    boolean wallTime =
        column.getDataType().getLogicalType().is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE);
    // A cast to the same precision would be optimised away.
    return Expressions.$(column.getName())
        .cast(wallTime ? DataTypes.TIMESTAMP(6) : DataTypes.TIMESTAMP_LTZ(6))
        .as(column.getName());
  }

  private static boolean isRowtime(Column column) {
    var type = column.getDataType().getLogicalType();
    return LogicalTypeChecks.canBeTimeAttributeType(type)
        && LogicalTypeChecks.isRowtimeAttribute(type);
  }
}
