#include "properties/shrink/query_edits.hpp"

#include <algorithm>
#include <set>

#include "properties/features.hpp"

namespace tidemark {
namespace {

void drop_unread_tables(Query& query) {
  const std::vector<Block*> blocks = blocks_of(query.root);
  std::erase_if(query.tables, [&](const DeclaredTable& table) {
    return std::ranges::none_of(blocks, [&](const Block* block) {
      return block->kind == Block::Table && block->variant == table.name;
    });
  });
  for (Block* block : blocks)
    if (block->kind == Block::Table)
      *block = scan_of(*std::ranges::find(query.tables, block->variant, &DeclaredTable::name));
}

}  // namespace

bool reads_column(Block& block, std::size_t side, const std::string& name) {
  return std::ranges::any_of(terms_of(block), [&](const Term* term) {
    return term->kind == Term::Input && term->side == side && term->text == name;
  });
}

void drop_unread_columns(Query& query) {
  std::set<std::pair<std::string, std::string>> read;
  for (Block* block : blocks_of(query.root)) {
    for (std::size_t side = 0; side < block->inputs.size(); ++side) {
      Block& input = block->inputs[side];
      if (input.kind == Block::Distinct || (input.kind == Block::Combined && input.variant != "UNION ALL"))
        continue;
      const Item first = input.items.front();
      std::erase_if(input.items, [&](const Item& item) { return !reads_column(*block, side, item.name); });
      if (input.items.empty()) input.items = {first};
      for (const Item& item : input.items) read.emplace(input.variant, item.name);
    }
  }
  for (DeclaredTable& table : query.tables)
    std::erase_if(table.columns, [&](const DeclaredColumn& column) {
      return !read.contains({table.name, column.name}) && column.name != table.time &&
             std::ranges::count(table.key, column.name) == 0;
    });
}

std::vector<Step> carried_over(const std::vector<Step>& steps, const std::vector<Table>& from,
                               const Plan& to) {
  std::vector<Step> carried;
  for (Step step : steps) {
    if (step.kind == Step::Change || step.kind == Step::Watermark) {
      const Table& old = from[step.table];
      const auto table = std::ranges::find(to.tables, old.name, &Table::name);
      if (table == to.tables.end()) continue;
      step.table = table - to.tables.begin();
      Columns columns;
      for (const InputColumn& column : table->columns)
        columns.push_back(std::ranges::find(old.columns, column.name, &InputColumn::name) -
                          old.columns.begin());
      if (step.kind == Step::Change) step.row = pick(step.row, columns);
    }
    carried.push_back(std::move(step));
  }
  return playable(to, std::move(carried));
}

void QueryEdits::add(std::function<void(Draft&)> edit) {
  if (!sample_->query) return;
  candidates.emplace_back([old = sample_, edit = std::move(edit)]() -> std::optional<Sample> {
    try {
      Draft draft{*old->query, old->steps, old->plan->tables, old->plan->settings.profile};
      Query trimmed = draft.query;
      drop_unread_columns(trimmed);
      edit(draft);
      // Once the failure has done without unread columns, they go without a trial of their own.
      if (to_sql(trimmed) == old->sql) drop_unread_columns(draft.query);
      drop_unread_tables(draft.query);
      Sample next = sample_of(std::move(draft.query), draft.profile);
      if (next.sql == old->sql) return {};
      next.number = old->number;
      return with_steps(next, carried_over(draft.steps, draft.tables, *next.plan));
    } catch (const Error&) {
      return {};
    }
  });
}

}  // namespace tidemark
