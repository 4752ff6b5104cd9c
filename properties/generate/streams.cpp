#include "properties/generate/streams.hpp"

#include <algorithm>
#include <numeric>

#include "properties/generate/rows.hpp"
#include "properties/timeline.hpp"
#include "sim/arrival.hpp"

namespace tidemark {
namespace {

/// The instant in [from, to] at which the zone's offset changes, if its two ends differ.
std::optional<Millis> offset_change(const TimeZone& zone, Millis from, Millis to) {
  const auto offset = [&](Millis instant) { return zone.wall_clock(instant) - instant; };
  if (offset(from) == offset(to)) return {};
  while (to - from > 1) {
    const Millis middle = from + (to - from) / 2;
    (offset(middle) == offset(from) ? from : to) = middle;
  }
  return to;
}

class StreamMaker {
 public:
  StreamMaker(const Plan& plan, Dice& dice, const StreamOptions& options)
      : plan_(plan),
        dice_(dice),
        options_(options),
        edges_(edges_of(plan)),
        rows_(plan, dice),
        timeline_(plan),
        sources_(plan.tables.size()),
        ticking_(uses_clock(plan)),
        order_(dice.pick({Order::ByTime, Order::OnTime, Order::OnTime, Order::Any, Order::Any, Order::Any})) {
    const Millis length = dice.pick(edges_.lengths());
    const Millis round_length =
        length > 100 ? (length + 1) / 10 * 10 : length;  // Strict bounds are 1 ms off.
    stride_ = std::max<Millis>(1, round_length / dice.pick({1, 2, 2, 4}));
    now_ = origin();
  }

  std::vector<Step> stream() && {
    Columns tables;
    for (std::size_t table = 0; table < plan_.tables.size(); ++table)
      if (plan_.tables[table].scanned) tables.push_back(table);
    const auto most = static_cast<std::int64_t>(tables.empty() ? 0 : options_.rows);
    std::size_t table = 0;
    const std::size_t staying = dice_.pick({0, 50, 75});
    for (auto left = dice_.between(std::min<std::int64_t>(most, 1 + std::ssize(tables)), most); left > 0;
         --left) {
      if (steps_.empty() || !dice_.percent(staying)) table = dice_.pick(tables);
      if (ticking_ && (steps_.empty() || dice_.percent(60)))
        send({.kind = Step::Clock, .time = noted(any_time(table))});
      change(table, row_time(table));
      if (plan_.tables[table].event_time && !plan_.tables[table].watermark) move_watermark(table);
    }
    if (ticking_) send({.kind = Step::Clock, .time = now_ + stride_ * dice_.pick({0, 1, 4, 20})});
    steps_.push_back({.kind = Step::End});
    return playable(plan_, std::move(steps_));
  }

  std::vector<Step> follow(const std::vector<Step>& leader) && {
    const std::vector<Moment> moments = moments_of(plan_, leader);
    if (const auto timed =
            std::ranges::find_if(moments, [](const Moment& each) { return each.time.has_value(); });
        timed != moments.end())
      now_ = *timed->time;
    for (std::size_t i = 0; i < moments.size(); ++i) {
      if (leader[i].kind == Step::Change)
        change(leader[i].table, noted(time_in_place_of(moments[i].time.value_or(now_), leader[i].table)));
      else
        send(leader[i]);
    }
    return playable(plan_, std::move(steps_));
  }

 private:
  enum class Order { ByTime, OnTime, Any };

  struct Source {
    Bag rows;  ///< Those that may still be there.
    Millis latest = no_watermark;
  };

  Millis origin() {
    if (ticking_) return usual_origin;
    if (dice_.percent(8)) return dice_.pick({-2 * stride_, -20 * stride_, -one_day});
    const Millis half_year = 182 * one_day;
    const Millis from = usual_origin + half_year * dice_.between(0, 1);
    const auto change =
        dice_.percent(20) ? offset_change(plan_.settings.zone, from, from + half_year) : std::nullopt;
    return change ? *change - 2 * stride_ : usual_origin + stride_ * dice_.between(0, 4);
  }

  Millis noted(Millis time) {
    times_.push_back(time);
    now_ = std::max(now_, time);
    return time;
  }

  Millis any_time(std::size_t table) {
    const Millis near =
        now_ + stride_ * (dice_.percent(4) ? 9 : dice_.pick({-4, -2, -1, -1, 0, 0, 1, 1, 1, 1, 2, 2}));
    const Millis beside = dice_.pick({0, 0, 0, -1, -1, 1, -2});
    const Millis watermark = timeline_.watermark(table);
    if (!edges_.grids.empty() && dice_.percent(35)) {
      // With the lag added, it is the watermark that lands on the edge.
      const Millis latest = sources_[table].latest;
      const Millis lag =
          watermark != no_watermark && latest > watermark && dice_.percent(40) ? latest - watermark : 0;
      return nearest_edge(dice_.pick(edges_.grids), near - lag, plan_.settings) + lag + beside;
    }
    if (times_.empty()) return near;
    const Millis earlier = dice_.percent(50) ? times_.back() : dice_.pick(times_);
    if (!edges_.reaches.empty() && dice_.percent(35)) {
      const Millis reach = std::abs(dice_.pick(edges_.reaches));
      return earlier + (dice_.percent(65) ? reach : -reach) + beside;
    }
    if (watermark != no_watermark && dice_.percent(8)) return watermark + dice_.between(-1, 1);
    if (dice_.percent(18)) return std::midpoint(earlier, dice_.pick(times_));
    return dice_.percent(6) ? earlier : near;
  }

  Millis row_time(std::size_t table) {
    Millis earliest = no_watermark;
    const Millis latest = sources_[table].latest;
    if (order_ != Order::Any) earliest = timeline_.watermark(table) + 2;
    if (order_ == Order::ByTime) earliest = std::max(earliest, latest);
    if (options_.disorder && latest != no_watermark)
      earliest = std::max(earliest, latest - *options_.disorder);
    Millis time = any_time(table);
    for (int attempt = 0; attempt < 3 && time < earliest; ++attempt) time = any_time(table);
    time = std::max(time, earliest);
    sources_[table].latest = std::max(latest, time);
    return noted(time);
  }

  Millis time_in_place_of(Millis time, std::size_t table) {
    Millis& latest = sources_[table].latest;
    if (time > latest) return latest = time;
    for (int attempt = 0; attempt < 4; ++attempt)
      if (const Millis other = any_time(table);
          other <= latest && latest - other <= options_.disorder.value_or(end_of_time))
        return other;
    return time;
  }

  void send(Step step) {
    try {
      timeline_.play(step);
    } catch (const QueryFailure&) {
      return;
    }
    steps_.push_back(std::move(step));
  }

  void change(std::size_t number, Millis time) {
    const Table& table = plan_.tables[number];
    Bag& held = sources_[number].rows;
    Row row = rows_.row(number, time);
    Op op = Op::Insert;
    if (table.mode != Table::Append && !held.empty() &&
        dice_.percent(std::min<std::size_t>(15 + 20 * held.size(), 65))) {
      std::swap(held[dice_.below(held.size())], held.back());
      Row old = std::move(held.back());
      held.pop_back();
      const bool deleting = dice_.percent(55);
      for (std::size_t i = 0; i < row.size(); ++i) {
        // An update changes a few columns. A delete from a table of upserts tells its own time.
        const bool own_time = table.mode == Table::Upsert && table.columns[i].type.is_timestamp();
        if (std::ranges::count(table.key, i) > 0 || (deleting ? !own_time : !own_time && dice_.percent(50)))
          row[i] = old[i];
      }
      if (!deleting && table.mode == Table::Retract)
        send({Step::Change, number, Op::UpdateBefore, std::move(old)});
      op = deleting ? Op::Delete : Op::UpdateAfter;
    }
    if (adds(op)) held.push_back(row);
    send({Step::Change, number, op, std::move(row)});
  }

  void move_watermark(std::size_t table) {
    if (!options_.lag && !dice_.percent(40)) return;
    const Millis time = options_.lag ? sources_[table].latest - *options_.lag : any_time(table);
    if (time > timeline_.watermark(table)) send({.kind = Step::Watermark, .table = table, .time = time});
  }

  const Plan& plan_;
  Dice& dice_;
  const StreamOptions& options_;
  Edges edges_;
  RowMaker rows_;
  Timeline timeline_;
  std::vector<Source> sources_;
  bool ticking_;
  Order order_;
  Millis stride_ = 1;
  Millis now_ = 0;  ///< The latest time of any table.
  std::vector<Millis> times_;
  std::vector<Step> steps_;
};

/// Whether a temporal join reads the table's versions, for which a delete has a time of its own.
bool is_versioned(const Plan& plan, std::size_t table) {
  return std::ranges::any_of(nodes_of(plan.root), [&](const Node* node) {
    const auto* scan = node->as<Scan>();
    return scan != nullptr && scan->table == table && scan->history;
  });
}

/// Appends what a source would send for `step`, given the rows that its table holds.
void send_change(const Plan& plan, Step step, Bag& held, std::vector<Step>& sent) {
  const Table& table = plan.tables[step.table];
  const auto identity = [&](const Row& row) { return table.key.empty() ? row : pick(row, table.key); };
  const auto old = std::ranges::find(held, identity(step.row), identity);
  if (!adds(step.op)) {
    if (old == held.end() || table.mode == Table::Append) return;
    if (table.mode == Table::Upsert && step.op == Op::UpdateBefore) return;
    if (table.mode != Table::Upsert || !is_versioned(plan, step.table)) step.row = *old;
    held.erase(old);
    sent.push_back({Step::Change, step.table, Op::Delete, std::move(step.row)});
    return;
  }
  const Step* last = sent.empty() ? nullptr : &sent.back();
  const bool follows_retraction = table.mode == Table::Retract && step.op == Op::UpdateAfter &&
                                  last != nullptr && last->kind == Step::Change &&
                                  last->table == step.table && last->op == Op::Delete &&
                                  pick(last->row, table.key) == pick(step.row, table.key);
  const bool replaces = !table.key.empty() && old != held.end();
  if (replaces && table.mode == Table::Append) return;
  if (replaces && table.mode == Table::Retract)
    sent.push_back({Step::Change, step.table, Op::UpdateBefore, *old});
  if (replaces) held.erase(old);
  if (follows_retraction) sent.back().op = Op::UpdateBefore;
  step.op = replaces || follows_retraction ? Op::UpdateAfter : Op::Insert;
  held.push_back(step.row);
  sent.push_back(std::move(step));
}

}  // namespace

std::vector<Step> random_stream(const Plan& plan, Dice& dice, const StreamOptions& options) {
  return StreamMaker(plan, dice, options).stream();
}

std::vector<Step> stream_in_lockstep(const Plan& plan, const std::vector<Step>& leader, Dice& dice,
                                     const StreamOptions& options) {
  return StreamMaker(plan, dice, options).follow(leader);
}

std::vector<Step> playable(const Plan& plan, std::vector<Step> steps) {
  std::vector<Step> sent;
  std::vector<Bag> held(plan.tables.size());
  for (Step& step : steps) {
    if (step.kind == Step::End || step.kind == Step::Clock) {
      if (step.kind == Step::End || uses_clock(plan)) sent.push_back(std::move(step));
      continue;
    }
    const Table& table = plan.tables[step.table];
    if (!table.scanned) continue;
    if (step.kind == Step::Watermark) {
      if (table.event_time && !table.watermark) sent.push_back(std::move(step));
    } else if (std::ranges::none_of(pick(step.row, table.key), &Value::is_null)) {
      Bag& rows = held[step.table];
      send_change(plan, std::move(step), rows, sent);
    }
  }
  return sent;
}

}  // namespace tidemark
