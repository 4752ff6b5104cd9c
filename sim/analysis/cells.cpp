#include "sim/analysis/cells.hpp"

#include <algorithm>

#include "model/lateness.hpp"
#include "model/rows.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/session_set.hpp"

namespace tidemark {
namespace {

/// They are kept in memory.
constexpr std::size_t most_troubled_rows = 4'000'000;

class CellCensus final : public Census {
 public:
  CellCensus(const Plan& query, const Node& node) : Census(query, node), query_(query), node_(node) {
    if (const auto* rank = node.as<Rank>()) most_entries_ = rank->last;
    if (node.as<WindowTable>() != nullptr || node.as<Join>() != nullptr)
      most_entries_ = std::numeric_limits<std::size_t>::max();
  }

  // Only a trace tells the inputs of a join apart.
  bool traces() const override { return node_.as<Join>() != nullptr; }
  void entering(const Node& node, std::size_t side, Op /*op*/, const Row& row,
                const Context& /*now*/) override {
    if (node.id != node_.id) return;
    const Join& join = *node_.as<Join>();
    sort_in(side, join_key(join, side, row).value_or(Row(join.keys.size())), row);
  }
  void changed(Op /*op*/, const Row& row) override {
    if (!traces()) sort_in(0, group_of_input(node_, row, {}), row);
  }

  std::optional<SplitStream> split(Feed& steps) override {
    SplitStream parts{.calm = {.by_window = window_.kind != Window::Session}};
    std::vector<Record> troubled;
    std::size_t troubled_rows = 0;
    std::int64_t calm_entries = 0;
    Millis clock = no_watermark;
    auto row = rows_.begin();
    for (std::size_t step = 0; Record* record = steps.next(); ++step) {
      clock = std::max(clock, instant_of(query_, *record));
      if (record->step.kind == Step::Change) {
        // A table that is joined to itself may put a row in a calm cell and a troubled one.
        const std::ranges::subrange parts_of_row(
            row, std::find_if(row, rows_.end(), [&](const SortedRow& each) { return each.step != step; }));
        row = parts_of_row.end();
        const bool stays = !std::ranges::all_of(
            parts_of_row, [&](const SortedRow& each) { return cell_of(each).need <= 0; });
        for (const SortedRow& each : parts_of_row) {
          if (stays)
            cell_of(each).entries -= each.growth;
          else
            calm_entries += each.growth;
        }
        if (!stays) continue;
        if (++troubled_rows > most_troubled_rows) return {};
      }
      const Step& kept = record->step;
      troubled.push_back(
          {{kept.kind, kept.table, kept.op, kept.kind == Step::Change ? kept.row : Row(), kept.time}, clock});
      parts.calm.entries_made.push_back(calm_entries);
    }
    parts.calm.entries_made.push_back(calm_entries);
    parts.troubled = stored_feed(std::move(troubled));

    for (std::size_t place = 0; const Cell& cell : cells_) {
      if (cell.merged_into != place++) continue;
      parts.calming_delay = std::max(parts.calming_delay, cell.need);
      if (cell.need <= 0)
        parts.calm.closings.push_back(
            {closing_time(window_, cell.end, plan_.settings), cell.end, cell.entries});
    }
    parts.calm.sort();
    return parts;
  }

 private:
  struct Cell {
    std::size_t merged_into = 0;  ///< Itself, unless it was a session that another took in.
    Millis end = 0;
    Millis need = 0;          ///< The least delay under which all its rows find it open.
    std::size_t entries = 0;  ///< Of the operator's state.
  };
  struct SortedRow {
    std::size_t step = 0;
    std::size_t cell = 0;
    std::int64_t growth = 0;  ///< Of the state.
  };

  void sort_in(std::size_t side, const Row& key, const Row& row) {
    const Span own = windows_at(node_, side, row, {}, plan_.settings).front();
    const std::size_t entries_before = entries_;
    const std::size_t place =
        window_.kind == Window::Session ? join_session(key, own) : join_window(key, own);
    resize(cells_[place], cells_[place].entries + 1);
    rows_.push_back({step_, place, static_cast<std::int64_t>(entries_ - entries_before)});
  }

  std::size_t add_cell() {
    cells_.push_back({cells_.size()});
    return cells_.size() - 1;
  }

  void resize(Cell& cell, std::size_t entries) {
    entries_ -= cell.entries;
    entries_ += cell.entries = std::min(entries, most_entries_);
  }

  std::size_t join_window(const Row& key, Span window) {
    KeyMap<std::size_t>& places = windows_[window.end];
    const auto [number, is_new] = places.add(key);
    if (is_new) places[number] = add_cell();
    return extend(places[number], window.end, window.end);
  }

  std::size_t join_session(const Row& key, Span own) {
    SessionSet<std::size_t>& sessions = sessions_[key];
    const auto reach = sessions.reach(own, plan_.settings);
    const bool is_new = reach.count == 0;
    const Millis first_end = is_new ? own.end : reach.first->second.end;
    std::size_t& place = sessions.merge(reach, [&](std::size_t first, std::size_t later) {
      Cell& whole = cells_[first];
      Cell& part = cells_[later];
      part.merged_into = first;
      whole.need = std::max(whole.need, part.need);
      resize(whole, whole.entries + part.entries);
      resize(part, 0);
    });
    if (is_new) place = add_cell();
    return extend(place, reach.merged.end,
                  std::min(first_end, judged_end(own, reach.merged, plan_.settings)));
  }

  /// The row finds the cell open if a window that ends at `first_end` is.
  std::size_t extend(std::size_t place, Millis end, Millis first_end) {
    cells_[place].end = end;
    cells_[place].need = std::max(cells_[place].need, need(watermark(), first_end));
    return place;
  }

  Cell& cell_of(const SortedRow& row) {
    std::size_t place = row.cell;
    for (; cells_[place].merged_into != place; place = cells_[place].merged_into)
      cells_[place].merged_into = cells_[cells_[place].merged_into].merged_into;
    return cells_[place];
  }

  const Plan& query_;
  const Node& node_;
  std::size_t most_entries_ = 1;  ///< Of one cell.
  std::size_t entries_ = 0;
  std::deque<Cell> cells_;
  std::deque<SortedRow> rows_;
  absl::btree_map<Millis, KeyMap<std::size_t>> windows_;  ///< By end.
  KeyMap<SessionSet<std::size_t>> sessions_;
};

bool gives_at_most_one_row(const Node& node) {
  const auto* table = node.as<WindowTable>();
  return node.as<Scan>() != nullptr || node.as<Filter>() != nullptr || node.as<Project>() != nullptr ||
         (table != nullptr && table->window.kind == Window::Tumble);
}

}  // namespace

std::unique_ptr<Census> make_census(const Plan& plan) {
  std::vector<const Node*> others = nodes_of(plan.root);
  std::erase_if(others, [](const Node* node) { return gives_at_most_one_row(*node); });
  if (others.size() != 1) return nullptr;
  const Node& node = *others.front();
  const Window* window = held_window(node);
  if (window == nullptr || (window->kind != Window::Tumble && holds_fixed_windows(node)) ||
      !can_feed(plan, node))
    return nullptr;
  return std::make_unique<CellCensus>(plan, node);
}

}  // namespace tidemark
