// Stages with no state: each change gives changes of the same kind.
#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <utility>

#include "model/rows.hpp"
#include "sim/stages/stage.hpp"

namespace tidemark {
namespace {

/// `Transform` takes a row, the times it met, a spare row, and where to send each result.
template <class Transform>
class RowByRow final : public Stage {
 public:
  RowByRow(const Node& node, Runtime& runtime, Transform transform)
      : Stage(node, runtime), transform_(transform) {}

  bool wants_hints() const override { return consumer_wants_hints(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    transform_(row, now_, spare_, [&](const Row& result) { hint(result); });
  }

 private:
  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    transform_(row, met, spare_, [&](const Row& result) { emit(op, result); });
  }

  Transform transform_;
  Row spare_;
};

/// Flink filters upserts as it turns them into retractions, so half an update becomes an insert or a delete.
class UpsertFilter final : public Stage {
 public:
  using Stage::Stage;

 private:
  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    const bool passes = evaluate(node_.as<Filter>()->condition, row, met).is_true();
    if (op == Op::UpdateBefore) {
      if (passes) replaced_ = row;
      return;
    }
    if (replaced_) emit(passes ? Op::UpdateBefore : Op::Delete, *replaced_);
    if (passes) emit(op == Op::UpdateAfter && !replaced_ ? Op::Insert : op, row);
    replaced_.reset();
  }

  std::optional<Row> replaced_;
};

template <class Transform>
StagePointer row_by_row(const Node& node, Runtime& runtime, Transform transform) {
  return std::make_unique<RowByRow<Transform>>(node, runtime, transform);
}

StagePointer projections(std::span<const std::vector<Expr>> rows, const Node& node, Runtime& runtime) {
  return row_by_row(node, runtime, [rows](const Row& row, const Context& met, Row& result, const auto& send) {
    for (const std::vector<Expr>& values : rows) {
      evaluate_into(result, values, row, met);
      send(result);
    }
  });
}

}  // namespace

/// The simulator sends it one empty row.
StagePointer make_stage(const Values& values, const Node& node, Runtime& runtime) {
  return projections(values.rows, node, runtime);
}

StagePointer make_stage(const Project& project, const Node& node, Runtime& runtime) {
  return projections({&project.values, 1}, node, runtime);
}

StagePointer make_stage(const Expand& expand, const Node& node, Runtime& runtime) {
  return projections(expand.rows, node, runtime);
}

StagePointer make_stage(const Filter& filter, const Node& node, Runtime& runtime) {
  const auto* scan = node.inputs.front().as<Scan>();
  if (scan != nullptr && runtime.plan.tables[scan->table].mode == Table::Upsert)
    return std::make_unique<UpsertFilter>(node, runtime);
  return row_by_row(node, runtime,
                    [&filter](const Row& row, const Context& met, Row& /*spare*/, const auto& send) {
                      if (evaluate(filter.condition, row, met).is_true()) send(row);
                    });
}

StagePointer make_stage(const Unnest& /*unnest*/, const Node& node, Runtime& runtime) {
  return row_by_row(node, runtime,
                    [&node](const Row& row, const Context& met, Row& /*spare*/, const auto& send) {
                      for (const Row& result : unnested(node, row, met)) send(result);
                    });
}

StagePointer make_stage(const UnionAll& /*all*/, const Node& node, Runtime& runtime) {
  return row_by_row(
      node, runtime,
      [](const Row& row, const Context& /*met*/, Row& /*spare*/, const auto& send) { send(row); });
}

StagePointer make_stage(const WindowTable& table, const Node& node, Runtime& runtime) {
  if (table.window.kind == Window::Session) return make_session_stage(node, runtime);
  return row_by_row(node, runtime,
                    [&table, &runtime](const Row& row, const Context& met, Row& result, const auto& send) {
                      const Settings& settings = runtime.plan.settings;
                      const Window& window = table.window;
                      const Millis wall = wall_time_of(row, table.time, window, met, settings);
                      const Runtime::Copying copying{&window, wall};
                      const auto* outer = std::exchange(runtime.copying, &copying);
                      const absl::Cleanup restore = [&] { runtime.copying = outer; };
                      result.resize(row.size() + 3);
                      const auto bounds = std::ranges::copy(row, result.begin()).out;
                      for (auto span = first_window(window, wall, wall); span;
                           span = first_window(window, wall, span->end)) {
                        std::ranges::move(window_columns(window, *span, settings), bounds);
                        send(result);
                      }
                    });
}

}  // namespace tidemark
