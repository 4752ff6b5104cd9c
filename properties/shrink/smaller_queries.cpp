// Candidates that change the query. They are made freely, and the binder throws out those that are not valid.
#include <algorithm>
#include <ranges>
#include <set>

#include "properties/features.hpp"
#include "properties/shrink/query_edits.hpp"
#include "sim/simulator.hpp"

namespace tidemark {
namespace {

using AddToBlock = QueryEdits::AddToBlock;

/// A key that is also selected, or an aggregate that is also in HAVING, changes in both places.
void replace_term(Block& block, const Term& old, const Term& replacement) {
  const std::vector<Term*> terms = terms_of(block);
  for (Term* term : std::views::reverse(terms))
    if (*term == old) *term = replacement;
}

// Fewer operators.

/// The column of input `side` that is most like the block's own column `name`.
std::string stand_in(const Block& block, std::size_t side, const std::string& name) {
  Block item{.items = {*std::ranges::find(block.items, name, &Item::name)}};
  const Domain domain = item.items[0].value.domain;
  for (const Term* term : terms_of(item))
    if (term->kind == Term::Input && term->side == side && term->domain == domain) return term->text;
  const Terms others = in_domain(outputs_of(block.inputs[side]), domain);
  return others.empty() ? name : others.back().text;
}

/// Lets input number `side` of `block` be the input number `inner` of that input.
void bypass(Block& block, std::size_t side, std::size_t inner) {
  const Block dropped = block.inputs[side];
  for (Term* term : terms_of(block))
    if (term->kind == Term::Input && term->side == side) term->text = stand_in(dropped, inner, term->text);
  block.inputs[side] = dropped.inputs[inner];
  const Terms columns = outputs_of(block.inputs[side], side);
  std::erase_if(block.items, [&](const Item& item) {
    return item.value.kind == Term::Input && item.value.side == side &&
           std::ranges::count(columns, item.value) == 0;
  });
}

class ChangeRecorder : public Observer {
 public:
  void changed(Op op, const Row& row) override { steps.push_back({Step::Change, table, op, row}); }

  std::size_t table = 0;
  std::vector<Step> steps;
};

/// Puts a table in the place of `block`, and the changes that the block emits into the stream. If the failure
/// stays, the fault is above, and shows the same way whatever was below.
void replace_by_table(Block& block, Draft& draft) {
  const Sample part = sample_of({draft.query.settings, draft.query.tables, block}, draft.profile);
  const Node& root = part.plan->root;
  DeclaredTable table{.name = "s" + std::to_string(blocks_of(draft.query.root).size()),
                      .mode = root.updating ? Table::Retract : Table::Append};
  Table declared{table.name};
  for (std::size_t i = 0; i < root.columns.size(); ++i) {
    const Column& column = root.columns[i];
    if (block.items[i].value.domain == Domain::Clock || block.items[i].value.domain == Domain::OnlyShown)
      throw Unfit();
    table.columns.push_back({column.name, to_string(column.type), block.items[i].value.domain});
    declared.columns.push_back({column.name});
    if (column.time == Column::EventTime && table.time.empty()) table.time = column.name;
  }
  ChangeRecorder recorder;
  recorder.table = draft.tables.size();
  Simulator simulator(*part.plan, recorder);
  Millis watermark = no_watermark;
  for (const Step& step : draft.steps) {
    if (step.kind != Step::End) recorder.steps.push_back(step);
    simulator.play(step);
    if (const Millis next = simulator.state().back().watermark;
        step.kind != Step::End && std::exchange(watermark, next) < next)
      recorder.steps.push_back({.kind = Step::Watermark, .table = recorder.table, .time = next});
  }
  recorder.steps.push_back({.kind = Step::End});
  draft.steps = std::move(recorder.steps);
  draft.tables.push_back(std::move(declared));
  draft.query.tables.push_back(table);
  block = scan_of(table);
}

// Fewer parts.

/// A reader of the result wants to see the window, and an aggregate in it.
bool is_kept_for_readers(const Block& block, const Item& item) {
  const auto is_aggregate = [](const Item& each) { return each.value.kind == Term::Aggregate; };
  return (item.value.kind == Term::Made && item.value.domain == Domain::WallTime) ||
         (is_aggregate(item) && std::ranges::count_if(block.items, is_aggregate) == 1);
}

/// Many cuts at one trial: the last block keeps one aggregate, no conditions and, if `bare`, no keys.
void strip(Query& query, bool bare) {
  Block& root = query.root;
  const auto first =
      std::ranges::find(root.items, Term::Aggregate, [](const Item& item) { return item.value.kind; });
  if (first == root.items.end()) throw Unfit();
  const Item kept{first->name, bare ? count_of_rows() : first->value};
  std::erase_if(root.items, [&](const Item& item) {
    return item.value.domain != Domain::WallTime && (bare || item.value.kind != Term::Input);
  });
  root.items.push_back(kept);
  root.where = root.having = {};
  if (bare) root.keys.clear();
  drop_unread_columns(query);
}

void propose_fewer_parts(Block& block, const AddToBlock& add, bool is_root) {
  for (const auto list : {&Block::where, &Block::having, &Block::on, &Block::order}) {
    for (const Term& term : block.*list) add([=](Block& copy, Draft&) { std::erase(copy.*list, term); });
  }
  for (const Item& item : block.items) {
    if (block.items.size() > 1 && !(is_root && is_kept_for_readers(block, item)))
      add([=](Block& copy, Draft&) {
        std::erase_if(copy.items, [&](const Item& each) { return each.name == item.name; });
      });
  }
  if (block.kind == Block::Unnested || block.kind == Block::Values) return;
  for (const Term& key : block.keys) {
    add([=](Block& copy, Draft&) {
      std::erase(copy.keys, key);
      if (copy.kind == Block::Group || copy.kind == Block::WindowGroup || copy.kind == Block::OldWindowGroup)
        std::erase_if(copy.items, [&](const Item& item) { return item.value == key; });
    });
  }
}

// Plainer parts.

/// Of a variant or a form: a piece of text, and a plainer one for it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 21> plainer_texts = {{
    {"ROLLUP", ""},
    {"CUBE", ""},
    {"GROUPING SETS", ""},
    {"FULL JOIN", "JOIN"},
    {"FULL JOIN", "LEFT JOIN"},
    {"FULL JOIN", "RIGHT JOIN"},
    {"LEFT JOIN", "JOIN"},
    {"LEFT JOIN", "CROSS JOIN"},
    {"RIGHT JOIN", "JOIN"},
    {"T ALL", "T"},
    {"(DISTINCT ", "("},
    {" NULLS FIRST", ""},
    {" NULLS LAST", ""},
    {" DESC", ""},
    {"NOT EXISTS", "EXISTS"},
    {"NOT IN", "IN"},
    {"IS NOT DISTINCT FROM", "="},
    {"AVG(", "SUM("},
    {"LAG(?, 2)", "LAG(?)"},
    {"LAG(?, 1, 0)", "LAG(?)"},
    {"EXCEPT", "INTERSECT"},
}};

std::vector<std::string> plainer_than(const std::string& text) {
  std::vector<std::string> texts;
  for (const auto& [piece, plainer] : plainer_texts)
    if (const std::size_t at = text.find(piece); at != std::string::npos)
      texts.push_back(std::string(text).replace(at, piece.size(), plainer));
  return texts;
}

Terms plainer_than(const Term& term) {
  Terms terms;
  if (term.kind == Term::Aggregate && term != count_of_rows()) terms.push_back(count_of_rows());
  if (term.kind != Term::Form && term.kind != Term::Aggregate) return terms;
  for (const Term& part : term.parts) {
    if (part.domain == term.domain && (part.kind == Term::Aggregate || term.kind == Term::Form) &&
        term.text != "?")
      terms.push_back(part);
  }
  for (std::string& text : plainer_than(term.text))
    terms.push_back({term.kind, term.domain, std::move(text), term.parts});
  return terms;
}

void propose_plainer_terms(Block& block, const AddToBlock& add) {
  Terms columns;
  for (std::size_t side = 0; side < block.inputs.size(); ++side)
    std::ranges::copy(outputs_of(block.inputs[side], side), std::back_inserter(columns));
  for (const Term* term : terms_of(block)) {
    // A sort key is a form only for its direction.
    const bool is_order = std::ranges::count(block.order, *term) > 0;
    Terms others = plainer_than(*term);
    if (is_order) std::erase_if(others, [](const Term& other) { return other.kind != Term::Form; });
    if (const Terms fitting = in_domain(columns, term->domain);
        term->kind == Term::Form && !is_order && !fitting.empty())
      others.push_back(fitting.back());
    for (const Term& other : others)
      add([old = *term, other](Block& copy, Draft&) { replace_term(copy, old, other); });
  }
}

/// The two sides of a window join must keep the same window. The stream moves by `shift`.
void add_window_edit(const AddToBlock& add, const std::function<void(Window&)>& edit, Millis shift = 0) {
  add([=](Block& block, Draft& draft) {
    draft.steps = retimed(std::move(draft.steps), [&](Millis time) { return time + shift; });
    const Window old = block.window;
    for (Block* each : blocks_of(draft.query.root)) {
      if (each->window != old) continue;
      edit(each->window);
      if (each->window.kind == Window::Tumble || each->window.kind == Window::Session)
        each->window.slide = each->window.size;
      if (each->window.size <= 0 || each->window.slide <= 0 ||
          std::abs(each->window.offset) >= each->window.size)
        throw Unfit();
    }
  });
}

void propose_plainer_block(Block& block, const AddToBlock& add) {
  if (block.window.size != 0) {
    add_window_edit(add, [](Window& window) { window.offset = 0; });
    add_window_edit(add, [](Window& window) { window.offset = 0; }, -block.window.offset);
    add_window_edit(add, [](Window& window) { window.kind = Window::Tumble; });
    add_window_edit(add, [](Window& window) {
      window = {Window::Tumble, window.slide, 0, window.offset % window.slide};
    });
  }
  if (block.window.kind == Window::Cumulate)
    add_window_edit(add, [](Window& window) { window.kind = Window::Hop; });
  if (block.kind == Block::OldWindowGroup) add([](Block& copy, Draft&) { copy.kind = Block::WindowGroup; });
  if (block.kind == Block::Limit && !block.order.empty())
    add([](Block& copy, Draft&) { copy.kind = Block::Ranked; });
  for (const std::string& variant : plainer_than(block.variant))
    add([=](Block& copy, Draft&) { copy.variant = variant; });
  if (block.kind == Block::Frames) {
    add([](Block& copy, Draft&) { copy.last = -1; });
    if (block.last < 0) add([](Block& copy, Draft&) { copy.variant = "RANGE"; });
    if (block.last > 1 && block.variant == "ROWS") add([](Block& copy, Draft&) { copy.last = 1; });
  } else if (block.last > 1) {
    add([](Block& copy, Draft&) { copy.first = 1; });
    add([](Block& copy, Draft&) { copy.first = std::min(copy.first, --copy.last); });
  }
}

/// Every length of time in the query.
std::vector<Millis*> lengths_in(Query& query) {
  std::vector<Millis*> lengths;
  for (DeclaredTable& table : query.tables)
    if (table.lag) lengths.push_back(&*table.lag);
  for (Block* block : blocks_of(query.root)) {
    lengths.insert(lengths.end(), {&block->window.size, &block->window.slide, &block->window.offset});
    if (block->kind == Block::Frames && block->variant == "RANGE" && block->last > 0)
      lengths.push_back(&block->last);
    for (Term* term : terms_of(*block)) lengths.push_back(&term->shift);
  }
  return lengths;
}

/// Divides the query's lengths and the stream's times together. What was 1 ms beside an edge stays there.
void compress_time(Draft& draft, Millis factor) {
  for (Millis* length : lengths_in(draft.query)) {
    if (*length % (factor * one_second) != 0) throw Unfit();
    *length /= factor;
  }
  draft.steps = retimed(std::move(draft.steps), [&](Millis time) {
    const Millis origin = time < usual_origin / 2 ? 0 : usual_origin;
    const Millis beside = floor_mod(time + 10, 50) - 10;
    return origin + (time - beside - origin) / factor + beside;
  });
}

}  // namespace

Candidates fewer_operators(const Sample& sample) {
  QueryEdits edits(sample);
  if (!edits.query.sink_key.empty()) edits.add([](Draft& draft) { draft.query.sink_key.clear(); });
  edits.each_block([&](Block& block, const AddToBlock& add) {
    if (&block == &edits.query.root) return;
    add([](Block& copy, Draft& draft) {
      Block root = copy;
      std::erase_if(root.items, [](const Item& item) { return item.value.domain == Domain::Clock; });
      draft.query = {draft.query.settings, draft.query.tables, std::move(root)};
    });
  });
  std::ranges::reverse(edits.candidates);
  edits.each_block([](Block& block, const AddToBlock& add) {
    for (std::size_t side = 0; side < block.inputs.size(); ++side) {
      for (std::size_t inner = 0; inner < block.inputs[side].inputs.size(); ++inner)
        add([=](Block& copy, Draft&) { bypass(copy, side, inner); });
      if (block.inputs[side].kind != Block::Table)
        add([=](Block& copy, Draft& draft) { replace_by_table(copy.inputs[side], draft); });
    }
  });
  return std::move(edits.candidates);
}

Candidates fewer_parts(const Sample& sample) {
  QueryEdits edits(sample);
  edits.add([](Draft& draft) { strip(draft.query, true); });
  edits.add([](Draft& draft) { strip(draft.query, false); });
  edits.add([](Draft& draft) { drop_unread_columns(draft.query); });
  for (const auto& setting : edits.query.settings)
    edits.add([key = setting.first](Draft& draft) { draft.query.settings.erase(key); });
  edits.each_block([&](Block& block, const AddToBlock& add) {
    propose_fewer_parts(block, add, &block == &edits.query.root);
  });
  for (std::size_t i = 0; i < edits.query.tables.size(); ++i) {
    for (const DeclaredColumn& column : edits.query.tables[i].columns) {
      edits.add([i, name = column.name](Draft& draft) {
        DeclaredTable& table = draft.query.tables[i];
        std::erase_if(table.columns, [&](const DeclaredColumn& each) { return each.name == name; });
        std::erase(table.key, name);
        if (table.time == name) table.time.clear();
      });
    }
  }
  return std::move(edits.candidates);
}

Candidates plainer_parts(const Sample& sample) {
  QueryEdits edits(sample);
  edits.each_table([](DeclaredTable& table) {
    table = {table.name, table.columns, Table::Append, {}, table.time, table.lag};
  });
  edits.each_table([](DeclaredTable& table) { table.mode = std::min(table.mode, Table::Retract); });
  edits.each_table([](DeclaredTable& table) { table.key.clear(); });
  edits.add([zone = sample.plan->settings.zone](Draft& draft) {
    for (DeclaredTable& table : draft.query.tables)
      for (DeclaredColumn& column : table.columns)
        if (column.domain == Domain::Time) column.type = "TIMESTAMP(3)";
    draft.query.settings.erase("table.local-time-zone");
    draft.steps = retimed(std::move(draft.steps), [&](Millis time) { return zone.wall_clock(time); });
  });
  edits.each_block(propose_plainer_block);
  edits.each_block(propose_plainer_terms);
  return std::move(edits.candidates);
}

Candidates shorter_times(const Sample& sample) {
  QueryEdits edits(sample);
  edits.each_table([](DeclaredTable& table) { table.lag = 0; });
  for (const Millis factor : {3600, 60, 5, 3, 2})
    edits.add([=](Draft& draft) { compress_time(draft, factor); });
  const auto halved = [](Millis length) {
    return length < 2 * one_second ? length : length / 2 / one_second * one_second;
  };
  edits.each_block([&](Block& block, const AddToBlock& add) {
    if (block.window.size == 0) return;
    add_window_edit(add, [=](Window& window) {
      window.size = window.slide == window.size ? halved(window.size) : window.size - window.slide;
    });
  });
  return std::move(edits.candidates);
}

}  // namespace tidemark
