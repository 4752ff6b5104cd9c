// Engines that change the plan, the steps or the answer around the simulator.
#include <algorithm>
#include <set>

#include "properties/features.hpp"
#include "properties/generate/streams.hpp"
#include "properties/laws/reading.hpp"
#include "sim/simulator.hpp"
#include "tests/properties/mutants/mutants.hpp"

namespace tidemark {
namespace {

void each_node(Node& node, const std::function<void(Node&)>& edit) {
  for (Node& input : node.inputs) each_node(input, edit);
  edit(node);
}

/// Edits each operator of one kind.
template <class Kind>
Answering editing(std::function<void(Kind&)> edit) {
  return [=](Plan plan, const Steps& steps) {
    each_node(plan.root, [&](Node& node) {
      if (auto* op = node.as<Kind>()) edit(*op);
    });
    return simulate(plan, steps);
  };
}

template <class Timing>
Answering editing_joins(const std::function<void(Join&, Timing&)>& edit) {
  return editing<Join>([=](Join& join) {
    if (auto* timing = std::get_if<Timing>(&join.timing)) edit(join, *timing);
  });
}

Answering afterwards(const std::function<void(Answer&, const Plan&, const Steps&)>& edit) {
  return [=](const Plan& plan, const Steps& steps) {
    Answer answer = simulate(plan, steps);
    edit(answer, plan, steps);
    return answer;
  };
}

Expr predicate(const std::function<bool(const Row&, const Context&)>& test) {
  return {.kind = Expr::Call,
          .type = {Type::Boolean},
          .function = "FAULT",
          .run = [=](const Expr&, const Row& row, const Context& context) {
            return Value::boolean(test(row, context));
          }};
}

// Aggregates.

enum class Slip { IgnoresRetraction, ZeroWhenEmptied, CountsNull, ForgetsRepeats };

class SlippingAccumulators : public Accumulators {
 public:
  SlippingAccumulators(std::unique_ptr<Accumulators> sound, Slip slip)
      : sound_(std::move(sound)), slip_(slip) {}

  void extend(std::size_t groups) override {
    sound_->extend(groups);
    pasts_.resize(groups);
  }
  void reset(std::size_t group) override {
    sound_->reset(group);
    pasts_[group] = {};
  }
  void add(std::size_t group, const Row& arguments, std::uint64_t arrival) override {
    if (slip_ == Slip::ForgetsRepeats && !pasts_[group].held.insert(arguments).second) return;
    sound_->add(group, seen(arguments), arrival);
    pasts_[group].had_value |= !sound_->result(group).is_null();
  }
  void retract(std::size_t group, const Row& arguments) override {
    if (slip_ != Slip::IgnoresRetraction &&
        (slip_ != Slip::ForgetsRepeats || pasts_[group].held.erase(arguments) > 0))
      sound_->retract(group, seen(arguments));
  }
  void merge(std::size_t group, const Accumulators& parts, std::size_t part) override {
    sound_->merge(group, *dynamic_cast<const SlippingAccumulators&>(parts).sound_, part);
  }
  Value result(std::size_t group) const override {
    const Value sound = sound_->result(group);
    return slip_ == Slip::ZeroWhenEmptied && pasts_[group].had_value && sound.is_null() ? Value::integer(0)
                                                                                        : sound;
  }
  std::span<const std::byte> memory(std::size_t group) const override { return sound_->memory(group); }

 private:
  struct Past {
    bool had_value = false;
    std::set<Row> held;
  };

  Row seen(const Row& arguments) const {
    return slip_ == Slip::CountsNull ? Row(arguments.size(), Value::integer(1)) : arguments;
  }

  std::unique_ptr<Accumulators> sound_;
  Slip slip_;
  std::vector<Past> pasts_;
};

Answering slipping(const std::string& function, bool distinct, Slip slip) {
  return editing<Aggregate>([=](Aggregate& op) {
    for (AggregateCall& call : op.calls)
      if (call.function == function && call.distinct == distinct && call.type.is_integer()) {
        call.distinct = false;  // It is left to the slip.
        call.start = [=, start = call.start](Retracts retracts) {
          return std::make_unique<SlippingAccumulators>(start(retracts), slip);
        };
      }
  });
}

// Joins.

const Join* last_join(const Plan& plan) { return below_row_operators(plan.root).as<Join>(); }

Answer emptied_bucket_matches(const Plan& plan, Steps steps) {
  const Join* join = last_join(plan);
  const auto right = join == nullptr || join->keys.empty()
                         ? std::nullopt
                         : plain_changes(below_row_operators(plan.root).inputs[1], plan, steps);
  std::map<Value, int> sizes;
  std::size_t dropped = 0;
  for (const InputChange& change : right.value_or(std::vector<InputChange>())) {
    int& size = sizes[evaluate(join->keys[0].sides[1], change.row, {})];
    size += adds(change.op) ? 1 : -1;
    if (size == 0 && change.op == Op::Delete && plan.tables[steps[change.step].table].key.empty() &&
        dropped++ == 0)
      steps[change.step] = {.kind = Step::Clock};
  }
  return simulate(plan, steps);
}

Answer matched_row_is_padded(const Plan& plan, const Steps& steps) {
  const Join* join = last_join(plan);
  if (join == nullptr || join->kind != Join::Left || !std::holds_alternative<Join::Interval>(join->timing))
    return simulate(plan, steps);
  Answer answer =
      editing_joins<Join::Interval>([](Join& each, auto&) { each.kind = Join::Inner; })(plan, steps);
  const Answer padded = editing_joins<Join::Interval>([](Join& each, auto&) {
    each.condition = literal(Value::boolean(false), {Type::Boolean});
  })(plan, steps);
  std::ranges::copy(padded.changelog, std::back_inserter(answer.changelog));
  std::ranges::stable_sort(answer.changelog, {}, &Change::step);
  return answer;
}

/// A version is gone once any key has a later one.
Answer needed_version_cleaned(Plan plan, const Steps& steps) {
  const std::vector<Moment> moments = moments_of(plan, steps);
  each_node(plan.root, [&](Node& node) {
    auto* join = node.as<Join>();
    const auto* temporal = join == nullptr ? nullptr : std::get_if<Join::Temporal>(&join->timing);
    const auto* versions = temporal == nullptr ? nullptr : below_row_operators(node.inputs[1]).as<Scan>();
    if (versions == nullptr) return;
    join->condition = predicate(
        [&, table = versions->table, sound = join->condition, left = temporal->time[0],
         right = node.inputs[0].columns.size() + temporal->time[1]](const Row& row, const Context& now) {
          for (std::size_t i = 0; i < moments.size(); ++i)
            if (moments[i].time && steps[i].table == table && row[right].millis() < *moments[i].time &&
                *moments[i].time <= row[left].millis())
              return false;
          return evaluate(sound, row, now).is_true();
        });
  });
  return simulate(plan, steps);
}

void match_null_keys(Join& join, Join::Regular& /*timing*/) {
  if (!join.condition.is_call("=")) return;
  join.condition = call("IS NOT DISTINCT FROM", join.condition.arguments, {});
  for (Join::Key& key : join.keys) key.matches_null = true;
}

// Answers.

void drop_refills(Answer& answer, const Plan& plan, const Steps& steps) {
  const auto* rank = below_row_operators(plan.root).as<Rank>();
  if (rank != nullptr && !rank->numbered)
    std::erase_if(answer.changelog, [&](const Change& change) {
      return adds(change.op) && steps[change.step].op == Op::Delete;
    });
}

void drop_third_update_before(Answer& answer, const Plan& /*plan*/, const Steps& /*steps*/) {
  std::size_t seen = 0;
  std::erase_if(answer.changelog,
                [&](const Change& change) { return change.op == Op::UpdateBefore && ++seen == 3; });
}

/// As an upsert stream, where the result shows the keys of a continuous aggregate.
void write_as_upserts(Answer& answer, const Plan& plan, const Steps& /*steps*/) {
  const LastOperator last(plan);
  const auto* aggregate = last.node->as<Aggregate>();
  Columns keys;
  for (std::size_t i = 0; aggregate != nullptr && aggregate->ttl == 0 && i < aggregate->keys.size(); ++i)
    keys.push_back(i);
  if (keys.empty() || last.filtered || !last.shown(keys)) return;
  answer.key = *last.shown(keys);
  std::erase_if(answer.changelog, [](const Change& change) { return change.op == Op::UpdateBefore; });
}

void reverse_each_step(Answer& answer, const Plan& /*plan*/, const Steps& /*steps*/) {
  if (!answer.key.empty()) return;
  std::ranges::reverse(answer.changelog);
  std::ranges::stable_sort(answer.changelog, {}, &Change::step);
}

}  // namespace

std::vector<Mutant> rewriting_mutants() {
  return {
      {"the offset is ignored", editing<WindowAggregate>([](auto& op) { op.window.offset = 0; })},
      {"the gap is applied twice", editing<WindowAggregate>([](auto& op) {
         op.window.size *= op.window.kind == Window::Session ? 2 : 1;
       })},
      {"windows ignore the time zone", editing<WindowAggregate>([](auto& op) { op.window.zoned = false; })},
      {"no flush at the end of input",
       [](const Plan& plan, const Steps& steps) {
         return simulate(plan, std::span(steps).first(steps.size() - 1));
       }},
      {"MAX keeps a retracted value", slipping("MAX", false, Slip::IgnoresRetraction)},
      {"SUM never returns to NULL", slipping("SUM", false, Slip::ZeroWhenEmptied)},
      {"COUNT counts NULL", slipping("COUNT", false, Slip::CountsNull)},
      {"COUNT DISTINCT forgets repeats", slipping("COUNT", true, Slip::ForgetsRepeats)},
      {"FILTER leaks into DISTINCT", editing<Aggregate>([](Aggregate& op) {
         const auto filtered = std::ranges::find_if(
             op.calls, [](const AggregateCall& call) { return call.distinct && call.filter; });
         for (AggregateCall& call : op.calls)
           if (filtered != op.calls.end() && call.distinct && !call.filter) call.filter = filtered->filter;
       })},
      {"a missing -U", afterwards(drop_third_update_before)},
      {"an emptied bucket still matches", emptied_bucket_matches},
      {"a matched row is also padded", matched_row_is_padded},
      {"expiry by the wrong bound", editing_joins<Join::Interval>([](Join&, auto& timing) {
         timing.upper = std::clamp(-timing.lower, timing.lower, timing.upper);
       })},
      {"an interval's upper bound is open", editing_joins<Join::Interval>([](Join&, auto& timing) {
         timing.upper -= timing.upper > timing.lower ? 1 : 0;
       })},
      {"a needed version is cleaned up", needed_version_cleaned},
      {"NULL keys join", editing_joins<Join::Regular>(match_null_keys)},
      {"a full join pads one side", editing_joins<Join::Regular>([](Join& join, auto&) {
         join.kind = join.kind == Join::Full ? Join::Left : join.kind;
       })},
      {"keep-last keeps the first of equal times", editing<Rank>([](Rank& rank) {
         if (rank.ties == Rank::LastArrived && !rank.order.empty() && !rank.window)
           rank.ties = Rank::FirstArrived;
       })},
      {"no refill after a delete", afterwards(drop_refills)},
      {"NULL ranks at the other end", editing<Rank>([](Rank& rank) {
         for (SortKey& key : rank.order) key.nulls_first = !key.nulls_first;
       })},
      {"a window's Top-N has a place too many",
       editing<Rank>([](Rank& rank) { rank.last += rank.window && rank.last > 1 ? 1 : 0; })},
      {"a RANGE frame is open at its start", editing<Over>([](Over& over) {
         if (over.preceding && !over.by_rows) --*over.preceding;
       })},
      {"EXCEPT ALL is EXCEPT",
       editing<SetOperation>([](SetOperation& op) { op.all &= op.kind != SetOperation::Except; })},
      {"WHERE keeps an unknown row", editing<Filter>([](Filter& filter) {
         filter.condition = predicate([sound = filter.condition](const Row& row, const Context& now) {
           return !evaluate(sound, row, now).is_false();
         });
       })},
      {"an upsert table ignores deletes",
       [](const Plan& plan, Steps steps) {
         for (Step& step : steps)
           if (step.op == Op::Delete && plan.tables[step.table].mode == Table::Upsert)
             step = {.kind = Step::Clock};
         return simulate(plan, steps);
       }},
  };
}

std::vector<Mutant> legal_variants() {
  return {
      {"the last of a tie wins", editing<Rank>([](Rank& rank) {
         if (rank.ties == Rank::Unspecified && !rank.order.empty()) rank.ties = Rank::LastArrived;
       })},
      {"each step is reversed", afterwards(reverse_each_step)},
      {"-D and +I stand for -U and +U",
       [](const Plan& plan, const Steps& steps) { return define(plan, steps); }},
      {"aggregates are upserts", afterwards(write_as_upserts)},
      {"windows are evaluated another way", sound_windows()},
  };
}

}  // namespace tidemark
