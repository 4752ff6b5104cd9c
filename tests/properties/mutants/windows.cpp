// A compact evaluator of window aggregates, with a switch for each fault. It only takes over when the window
// aggregate is a query's last operator, so a check has to find these faults in shallow cases.
#include <algorithm>

#include "properties/features.hpp"
#include "properties/timeline.hpp"
#include "sim/arrival.hpp"
#include "sim/simulator.hpp"
#include "tests/properties/mutants/mutants.hpp"

namespace tidemark {
namespace {

enum class Fault {
  None,
  SignedRemainder,
  OneHopTooMany,
  BoundaryInEarlierWindow,
  LateForAllWindows,
  PartlyLateSubtracted,
  Reopens,
  SessionsNeverLate,
  SessionsAcrossKeys,
  TouchingSessionsSplit,
  BridgesOneSide,
  WatermarkOvertakes,
  WatermarkFollowsLastRow,
  FiresEarly,
  FiresLate,
  EmitsEmptyWindow,
  WindowTimeIsEnd,
};

struct Pane {
  Row key;
  Span span;
  Bag rows;
};

class FaultyWindows {
 public:
  FaultyWindows(const WindowAggregate& op, const Settings& settings, Fault fault)
      : op_(op), settings_(settings), fault_(fault) {}

  void take(const Change& change, Millis watermark) {
    const Row key = evaluate(op_.keys, change.row, {});
    const Millis wall = wall_time(op_.window, change.row[*op_.time].millis(), settings_);
    if (op_.window.kind == Window::Session)
      return join_session({key, {wall, wall + op_.window.size}, {change.row}}, watermark);
    const std::vector<Span> spans = assign(wall);
    const auto late = std::ranges::count_if(spans, [&](Span span) { return closed(span, watermark); });
    for (const Span span : spans) {
      if ((closed(span, watermark) && fault_ != Fault::Reopens) ||
          (late > 0 && fault_ == Fault::LateForAllWindows))
        continue;
      Bag& rows = pane(key, span).rows;
      if (const auto held = std::ranges::find(rows, change.row); adds(change.op)) {
        rows.push_back(change.row);
      } else if (held != rows.end()) {
        rows.erase(held);
      }
    }
    if (fault_ == Fault::PartlyLateSubtracted && late > 0 && late < std::ssize(spans))
      debts_.push_back({key, {spans.back().start + op_.window.slide, spans.back().end + op_.window.slide}});
  }

  Bag release(Millis watermark) {
    const Millis shift = watermark == end_of_time      ? 0
                         : fault_ == Fault::FiresEarly ? 1
                         : fault_ == Fault::FiresLate  ? -1
                                                       : 0;
    Bag results;
    std::erase_if(panes_, [&](Pane& pane) {
      if (!closed(pane.span, watermark + shift)) return false;
      for (const Pane& debt : debts_)
        if (debt.key == pane.key && debt.span == pane.span && !pane.rows.empty()) pane.rows.pop_back();
      if (!pane.rows.empty() || fault_ == Fault::EmitsEmptyWindow) results.push_back(result(pane));
      return true;
    });
    return results;
  }

 private:
  bool closed(Span span, Millis watermark) const {
    return is_closed(op_.window, span.end, {watermark}, settings_);
  }

  std::vector<Span> assign(Millis wall) const {
    const Window& window = op_.window;
    const bool on_edge = floor_mod(wall - window.offset, window.slide) == 0;
    if (fault_ == Fault::SignedRemainder && wall < window.offset && !on_edge) wall += window.slide;
    std::vector<Span> spans = windows_of(window, fault_ == Fault::BoundaryInEarlierWindow ? wall - 1 : wall);
    if (fault_ == Fault::OneHopTooMany && window.kind == Window::Hop && on_edge)
      spans.push_back({wall - window.size, wall});
    return spans;
  }

  Pane& pane(const Row& key, Span span) {
    const auto found =
        std::ranges::find_if(panes_, [&](const Pane& pane) { return pane.key == key && pane.span == span; });
    return found == panes_.end() ? panes_.emplace_back(Pane{key, span}) : *found;
  }

  void join_session(Pane session, Millis watermark) {
    const Span own = session.span;
    std::size_t joined = 0;
    std::erase_if(panes_, [&](const Pane& other) {
      const bool touches = own.start == other.span.end || own.end == other.span.start;
      if (!sessions_merge(own, other.span, settings_) || (touches && fault_ == Fault::TouchingSessionsSplit))
        return false;
      if ((other.key != session.key && fault_ != Fault::SessionsAcrossKeys) ||
          (++joined > 1 && fault_ == Fault::BridgesOneSide))
        return false;
      session.span = {std::min(session.span.start, other.span.start),
                      std::max(session.span.end, other.span.end)};
      session.rows.insert(session.rows.begin(), other.rows.begin(), other.rows.end());
      return true;
    });
    if (!closed(session.span, watermark) || fault_ == Fault::SessionsNeverLate)
      panes_.push_back(std::move(session));
  }

  Row result(const Pane& pane) const {
    Row row = pane.key;
    for (const AggregateCall& call : op_.calls) {
      Bag arguments;
      for (const Row& each : pane.rows)
        if (call.takes(each, {})) arguments.push_back(evaluate(call.arguments, each, {}));
      row.push_back(call.result(arguments));
    }
    row = concat(row, window_columns(op_.window, pane.span, settings_));
    if (fault_ == Fault::WindowTimeIsEnd) row.back() = Value::timestamp(row.back().millis() + 1);
    return row;
  }

  const WindowAggregate& op_;
  const Settings& settings_;
  Fault fault_;
  std::vector<Pane> panes_;
  std::vector<Pane> debts_;
};

/// What the projections and filters from `top` down make of a row from below them.
std::optional<Row> shown_row(const Node& top, Row row) {
  if (&below_row_operators(top) == &top) return row;
  const std::optional<Row> input = shown_row(top.inputs[0], std::move(row));
  if (!input) return {};
  if (const auto* filter = top.as<Filter>())
    return evaluate(filter->condition, *input, {}).is_true() ? input : std::nullopt;
  return evaluate(top.as<Project>()->values, *input, {});
}

bool can_take_over(const Node& node, const Plan& plan) {
  const auto* op = node.as<WindowAggregate>();
  if (op == nullptr || !op->time || uses_clock(plan) ||
      std::ranges::any_of(op->calls, &AggregateCall::order_sensitive))
    return false;
  const auto is_one_sided = [](const Node* each) { return each->inputs.size() < 2; };
  return std::ranges::all_of(nodes_of(node), is_one_sided) &&
         (op->window.kind != Window::Session || !node.inputs[0].updating);
}

Answer answer_with(Fault fault, const Plan& plan, const Steps& steps) {
  const Node& node = below_row_operators(plan.root);
  if (Answer sound = simulate(plan, steps); sound.fails || !can_take_over(node, plan)) return sound;
  Plan below = plan;
  below.root = node.inputs[0];
  const Answer lower = simulate(below, steps);

  const std::vector<Moment> moments = moments_of(plan, steps);
  FaultyWindows windows(*node.as<WindowAggregate>(), plan.settings, fault);
  Answer answer{plan.root.columns};
  Millis watermark = no_watermark;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    Millis next = std::max(watermark, moments[step].watermark);
    if (const auto& rule = plan.tables[steps[step].table].watermark;
        fault == Fault::WatermarkFollowsLastRow && rule && moments[step].time && next != no_watermark)
      next = evaluate(*rule, steps[step].row, {}).millis();
    const bool cascaded = below_row_operators(below.root).as<Scan>() == nullptr;
    for (const Change& change : lower.changelog)
      if (change.step == step)
        windows.take(change, fault == Fault::WatermarkOvertakes && cascaded ? next : watermark);
    for (Row& row : next > watermark ? windows.release(next) : Bag())
      if (auto shown = shown_row(plan.root, std::move(row)))
        answer.changelog.push_back({step, Op::Insert, std::move(*shown)});
    watermark = next;
  }
  return answer;
}

Answering with_fault(Fault fault) { return std::bind_front(answer_with, fault); }

}  // namespace

Answering sound_windows() { return with_fault(Fault::None); }

std::vector<Mutant> window_mutants() {
  return {
      {"signed remainder before 1970", with_fault(Fault::SignedRemainder)},
      {"one HOP window too many", with_fault(Fault::OneHopTooMany)},
      {"a boundary row in the earlier window", with_fault(Fault::BoundaryInEarlierWindow)},
      {"a late row left out of open windows", with_fault(Fault::LateForAllWindows)},
      {"a partly late row later subtracted", with_fault(Fault::PartlyLateSubtracted)},
      {"a closed window reopened", with_fault(Fault::Reopens)},
      {"no lateness check in sessions", with_fault(Fault::SessionsNeverLate)},
      {"sessions merged across keys", with_fault(Fault::SessionsAcrossKeys)},
      {"sessions that touch stay apart", with_fault(Fault::TouchingSessionsSplit)},
      {"a bridging row joins only one side", with_fault(Fault::BridgesOneSide)},
      {"the watermark overtakes the rows that it released", with_fault(Fault::WatermarkOvertakes)},
      {"the watermark follows the last row", with_fault(Fault::WatermarkFollowsLastRow)},
      {"a window fires 1 ms early", with_fault(Fault::FiresEarly)},
      {"a window fires 1 ms late", with_fault(Fault::FiresLate)},
      {"a fully retracted window is emitted", with_fault(Fault::EmitsEmptyWindow)},
      {"window_time is the window's end", with_fault(Fault::WindowTimeIsEnd)},
  };
}

}  // namespace tidemark
