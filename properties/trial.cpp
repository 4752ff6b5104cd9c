#include "properties/trial.hpp"

#include <algorithm>
#include <cctype>

#include "io/files.hpp"
#include "model/text.hpp"
#include "properties/features.hpp"
#include "sim/simulator.hpp"

namespace tidemark {
namespace {

/// The opening words of a message, without those that hold numbers, names or types.
std::string gist(std::string_view message) {
  std::string kept;
  std::size_t words = 0;
  for (const std::string_view word : split(message.substr(0, message.find('\n')), " ")) {
    const auto is_particular = [](unsigned char letter) {
      return std::isdigit(letter) != 0 || std::string_view("'\"`()[]").contains(letter);
    };
    if (!word.empty() && std::ranges::none_of(word, is_particular) && ++words <= 10)
      (kept += kept.empty() ? "" : " ") += word;
  }
  return excerpt(kept, 200);
}

/// A step's changes may come in any order, so a retraction may precede its row.
Answer with_additions_first(Answer answer) {
  if (answer.key.empty())
    std::ranges::stable_sort(answer.changelog, {},
                             [](const Change& change) { return std::pair(change.step, !adds(change.op)); });
  return answer;
}

/// A planner that knows a table's key may drop its -U, and leave the old row until the +U in the next step.
bool is_half_an_update(const Sample& sample, std::size_t step) {
  return step < sample.steps.size() && sample.steps[step].op == Op::UpdateBefore &&
         !sample.plan->tables[sample.steps[step].table].key.empty();
}

/// Flink's manual excepts sessions from window joins. It may run a regular join, which does not wait.
bool joins_sessions(const Node* node) {
  const Window* window = window_in(*node);
  return node->as<Join>() != nullptr && window != nullptr && window->kind == Window::Session;
}

/// Whether the node reads nothing of the padded side of an outer window or interval join under it.
bool ignores_padded_side(const Node* node) {
  if (node->as<Project>() == nullptr && node->as<Aggregate>() == nullptr) return false;
  const Node& input = node->inputs[0];
  const auto* join = input.as<Join>();
  if (join == nullptr || join->pads(0) == join->pads(1)) return false;
  if (window_in(input) == nullptr && !std::holds_alternative<Join::Interval>(join->timing)) return false;
  return std::ranges::none_of(exprs_in(*node), [&](const Expr* expr) {
    return expr->kind == Expr::Column && join->pads(expr->column < input.inputs[0].columns.size() ? 1 : 0);
  });
}

/// A planner may remove such a join if an aggregate below or above shows that it repeats no row. The other
/// side's rows then neither wait for it nor are late for it.
bool has_needless_join(const Plan& plan) {
  const std::vector<const Node*> nodes = nodes_of(plan.root);
  return std::ranges::any_of(nodes, ignores_padded_side) && std::ranges::any_of(nodes, [](const Node* node) {
           return node->as<Aggregate>() != nullptr || node->as<WindowAggregate>() != nullptr;
         });
}

/// Flink may run a regular join over cascaded windows too, and that one also takes late rows.
bool joins_cascade(const Node* node) {
  const auto assigns_windows = [](const Node* lower) {
    const auto* aggregate = lower->as<WindowAggregate>();
    return lower->as<WindowTable>() != nullptr || (aggregate != nullptr && aggregate->time);
  };
  return node->as<Join>() != nullptr && window_in(*node) != nullptr &&
         std::ranges::any_of(node->inputs, [&](const Node& input) {
           return std::ranges::count_if(nodes_of(input), assigns_windows) > 1;
         });
}

/// An engine that works in batches may never see a row that is later taken back.
bool may_skip_failure(const Trial& trial) {
  return trial.level == Level::Final && trial.expected.fails && !trial.actual.fails &&
         std::ranges::any_of(nodes_of(trial.sample.plan->root), &Node::updating);
}

/// Mini-batch emits a batch's results in any order, which an operator above may go by.
bool reads_order_of_batch(const Plan& plan) {
  const auto batching = plan.options.find("table.exec.mini-batch.enabled");
  if (batching == plan.options.end() || lower_ascii(batching->second) != "true") return false;
  return std::ranges::any_of(nodes_of(plan.root), [](const Node* node) {
    const auto* rank = node->as<Rank>();
    const bool by_arrival = (rank != nullptr && (rank->ties != Rank::Unspecified || rank->order.empty())) ||
                            node->as<Upsert>() != nullptr ||
                            std::ranges::any_of(calls_in(*node), &AggregateCall::order_sensitive);
    return by_arrival && below_row_operators(node->inputs[0]).as<Scan>() == nullptr;
  });
}

/// Why an answer that the model does not allow may still be right; empty if it cannot be.
std::string_view planner_liberty(const Trial& trial) {
  const Plan& plan = *trial.sample.plan;
  if (has_needless_join(plan)) return "a planner may remove this join";
  if (std::ranges::any_of(nodes_of(plan.root), joins_cascade))
    return "a planner may run this join as a regular one";
  if (may_skip_failure(trial)) return "the row that stops the query may be taken back within a batch";
  return reads_order_of_batch(plan) ? "the result depends on the order within a batch" : "";
}

Ruling ruling_on(const Sample& sample, const Answer& answer, Level& level, const Rigour& rigour) {
  const Answer claimed = with_additions_first(answer);
  const auto ask = [&] {
    return judge(*sample.plan, sample.steps, claimed,
                 level == Level::Final ? Observed::LastTable : Observed::EveryStep);
  };
  Ruling ruling = ask();
  if (ruling.kind != Ruling::Illegal || rigour.self_check || level == Level::Final) return ruling;
  if (!is_half_an_update(sample, ruling.step) &&
      std::ranges::none_of(nodes_of(sample.plan->root), joins_sessions))
    return ruling;
  level = Level::Final;
  return ask();
}

/// What the model makes of the trial's answer. Sets its expectation and, if they differ, the difference.
Ruling compare_with_model(Trial& trial, const Rigour& rigour) {
  const Sample& sample = trial.sample;
  if (!rigour.self_check) {
    trial.expected = simulate(*sample.plan, sample.steps);
    trial.difference = compare(trial.expected, trial.actual, trial.level);
    if (!trial.difference) return {};
  }
  Ruling ruling = ruling_on(sample, trial.actual, trial.level, rigour);
  if (ruling.kind == Ruling::Legal && trial.level >= Level::Changelog && trial.difference &&
      (!ruling.had_choice || trial.difference->kind == Difference::Schema))
    return {.kind = Ruling::Illegal, .reason = trial.difference->summary};
  if (ruling.kind != Ruling::Illegal) return ruling;
  if (rigour.self_check) {
    trial.expected = define(*sample.plan, sample.steps);
  } else if (const std::string_view liberty = planner_liberty(trial); !liberty.empty()) {
    return {.kind = Ruling::Undecided, .reason = std::string(liberty)};
  } else if (Level level = trial.level;
             ruling_on(sample, trial.expected, level, rigour).kind == Ruling::Illegal) {
    return {.kind = Ruling::Undecided, .reason = "Tidemark's model and simulator disagree"};
  }
  trial.difference = trial.actual.fails.has_value() == trial.expected.fails.has_value()
                         ? difference_in(ruling, trial.level)
                         : compare(trial.expected, trial.actual, trial.level);
  // This only describes a failure, so it is not worth a second search of the model.
  const Bag due = last_table(trial.expected);
  const Bag given = last_table(with_additions_first(trial.actual));
  if (!same_bag(due, given)) trial.lasting = difference_in({.expected = due, .actual = given}, Level::Final);
  return ruling;
}

void judge_answer(Trial& trial, const Answer* in_order, const Rigour& rigour) {
  const Sample& sample = trial.sample;
  const Ruling ruling = compare_with_model(trial, rigour);
  const Observed observed = trial.level == Level::Final ? Observed::LastTable : Observed::EveryStep;
  const Answer claimed = with_additions_first(trial.actual);
  trial.outcomes = test_laws({*sample.plan, sample.steps, claimed, observed, &ruling, in_order});
  if (ruling.kind == Ruling::Illegal && trial.actual.fails && !trial.expected.fails) {
    trial.verdict = Verdict::Crashed;
    trial.message = *trial.actual.fails;
    trial.outcomes.clear();
  } else if (std::ranges::count(trial.outcomes, Outcome::Broken, &Outcome::kind) > 0) {
    trial.verdict = Verdict::Wrong;
  } else if (ruling.kind == Ruling::Undecided) {
    trial.verdict = Verdict::Undecided;
    trial.message = ruling.reason;
  }
  if (ruling.kind != Ruling::Illegal) trial.difference.reset();
}

}  // namespace

Trial examine(Sample sample, Reply reply, const Reply* in_order, const Rigour& rigour) {
  Trial trial{.sample = std::move(sample),
              .message = std::move(reply.message),
              .level = reply.observes == Observed::LastTable ? Level::Final : rigour.level,
              .actual = std::move(reply.answer)};
  const Plan& plan = *trial.sample.plan;
  if (reply.kind != Reply::Answered) {
    trial.verdict = reply.kind == Reply::Broken ? Verdict::Broken : Verdict::Unsupported;
    return trial;
  }
  const auto misfits = [&](const Change& change) { return change.row.size() != plan.root.columns.size(); };
  try {
    if (trial.actual.rejected) {
      trial.verdict = Verdict::Refused;
      trial.message = *trial.actual.rejected;
    } else if (std::ranges::any_of(trial.actual.changelog, misfits)) {
      trial.verdict = Verdict::Wrong;
      trial.outcomes = {{Outcome::Broken, "the result has another number of columns"}};
    } else {
      // Which types hold the values is only compared at the stricter levels.
      if (trial.level < Level::Changelog) trial.actual.columns.clear();
      const bool twinned =
          in_order != nullptr && in_order->kind == Reply::Answered && !in_order->answer.rejected;
      const Answer twin = twinned ? with_additions_first(in_order->answer) : Answer();
      judge_answer(trial, twinned ? &twin : nullptr, rigour);
    }
    if (trial.failed() && trial.expected.columns.empty()) trial.expected = simulate(plan, trial.sample.steps);
  } catch (const NotModelled& error) {
    trial.verdict = Verdict::Undecided;
    trial.message = error.what();
  }
  return trial;
}

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 7> names = {"passed",    "wrong",       "crashed", "refused",
                                                     "undecided", "unsupported", "broken"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string Trial::cause() const {
  if (verdict != Verdict::Wrong) return gist(message);
  const auto broken = std::ranges::find(outcomes, Outcome::Broken, &Outcome::kind);
  return std::string(laws()[broken - outcomes.begin()].name) + (lasting ? " at the end" : "");
}

std::vector<Trial> try_samples(Engine& engine, std::vector<Sample> samples, const Rigour& rigour) {
  std::vector<Case> cases(samples.begin(), samples.end());
  std::vector<std::size_t> twins(samples.size());  // Where the same rows are in time order; 0 for nowhere.
  for (std::size_t i = 0; i < samples.size(); ++i) {
    // Sorted rows have other watermarks, which cost an engine in lockstep as much as all the group.
    if (samples[i].number % std::max<std::uint64_t>(engine.info().lockstep, 1) != 0) continue;
    if (auto sorted = in_time_order(*samples[i].plan, samples[i].steps)) {
      twins[i] = cases.size();
      cases.push_back({samples[i].sql, samples[i].plan, std::move(*sorted)});
    }
  }
  std::vector<Reply> replies = engine.run(cases);
  std::vector<Trial> trials;
  trials.reserve(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i)
    trials.push_back(examine(std::move(samples[i]), std::move(replies[i]),
                             twins[i] == 0 ? nullptr : &replies[twins[i]], rigour));
  return trials;
}

}  // namespace tidemark
