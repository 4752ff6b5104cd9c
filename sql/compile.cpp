#include "sql/compile.hpp"

#include <algorithm>

#include "sql/binder.hpp"
#include "sql/parser.hpp"
#include "sql/planner.hpp"

namespace tidemark {
namespace {

void mark_tables(const Node& node, bool looked_up, std::vector<Table>& tables) {
  if (const auto* scan = node.as<Scan>()) {
    tables[scan->table].scanned = true;
    tables[scan->table].looked_up |= looked_up;
  }
  const auto* join = node.as<Join>();
  const bool looks_up = join != nullptr && std::holds_alternative<Join::Lookup>(join->timing);
  for (const Node& input : node.inputs)
    mark_tables(input, looked_up || (looks_up && &input == &node.inputs.back()), tables);
}

void number_nodes(Node& node, std::size_t& next) {
  for (Node& input : node.inputs) number_nodes(input, next);
  node.id = next++;
}

/// Runs the statements in order. A query is planned with the declarations and options that stand before it.
class Script {
 public:
  explicit Script(const CompileOptions& options) : options_(options.settings), profile_(options.profile) {}

  void run(const ast::Statement& statement) {
    std::visit(Overloaded{[&](const ast::Create& create) { declare(create); },
                          [&](const ast::CreateFunction& function) { catalog_.add_function(function.name); },
                          [&](const ast::Drop& drop) { catalog_.drop(drop); },
                          [&](const ast::Set& set) { options_.apply(set); },
                          [&](const ast::UseCatalog&) { catalog_.add_external(); },
                          [&](const ast::Insert& insert) { plans.push_back(plan(*insert.query, &insert)); },
                          [&](const QueryPointer& query) { plans.push_back(plan(*query, nullptr)); }},
               statement);
  }

  std::vector<Plan> plans;

 private:
  void declare(ast::Create create) {
    auto* table = std::get_if<ast::CreateTable>(&create.what);
    const QueryPointer filling = table == nullptr ? nullptr : table->as;
    if (filling) add_query_columns(*table);
    const ast::Name name = create.name;
    if (!catalog_.add(std::move(create))) return;
    try {
      Binder binder(catalog_, options_, profile_);
      bind_named({name}, {binder, catalog_.declarations().size()});
    } catch (const NotModelled& reason) {
      catalog_.mark_unmodelled(reason);
    }
    if (!filling) return;
    const ast::Insert insert{name, {}, {}, filling};
    plans.push_back(plan(*filling, &insert));
  }

  /// CREATE TABLE AS is a table with the query's columns, and an INSERT.
  void add_query_columns(ast::CreateTable& table) const {
    if (!table.columns.empty())
      throw NotModelled("CREATE TABLE AS with columns of its own is not modelled", table.name.where);
    Binder binder(catalog_, options_, profile_);
    for (const Column& column : bind_query(*table.as, {binder, catalog_.declarations().size()}).columns)
      table.columns.push_back({{column.name, column.type}, table.name.where});
  }

  Plan plan(const ast::Query& query, const ast::Insert* insert) const {
    Binder binder(catalog_, options_, profile_);
    const std::vector<ast::Create>& declarations = catalog_.declarations();
    for (std::size_t place = 0; place < declarations.size(); ++place)
      if (std::holds_alternative<ast::CreateTable>(declarations[place].what) && !catalog_.is_dropped(place))
        binder.table_at(place);
    const Environment environment{binder, declarations.size()};

    Node root = insert != nullptr ? bind_insert(*insert, environment) : bind_query(query, environment, true);
    const std::vector<std::string> names = unique_names(names_of(root.columns));
    root = plan_stream(blank_unused(push_filters(std::move(root))), binder.tables, binder.settings);
    for (std::size_t i = 0; i < names.size(); ++i) root.columns[i].name = names[i];
    if (insert != nullptr) root = connect_sink(std::move(root), *insert, environment);
    options_.refuse_unmodelled(root);
    root = plan_profile(std::move(root), binder.settings);

    mark_tables(root, false, binder.tables);
    std::size_t next_id = 0;
    number_nodes(root, next_id);
    return {std::move(binder.tables), std::move(root), binder.settings,
            insert != nullptr ? insert->table.text : "", options_.all()};
  }

  Catalog catalog_;
  SetOptions options_;
  Profile profile_;
};

}  // namespace

std::vector<Plan> compile_script(std::string_view sql, const CompileOptions& options) {
  Parser parser(sql);
  Script script(options);
  for (const ast::Statement& statement : parse_script(parser)) script.run(statement);
  if (script.plans.empty()) throw InvalidSql("the script has no SELECT or INSERT to run", parser.here());
  return std::move(script.plans);
}

Plan compile(std::string_view sql, const CompileOptions& options) {
  return std::move(compile_script(sql, options).back());
}

}  // namespace tidemark
