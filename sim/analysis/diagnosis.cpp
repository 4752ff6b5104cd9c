#include "sim/analysis/diagnosis.hpp"

#include <algorithm>
#include <set>

namespace tidemark {
namespace {

/// Watches the partitions of tables that meet, for one that holds the others back.
class StallWatch {
 public:
  /// A lead of less than `reach` delays no result by much.
  StallWatch(const std::vector<std::size_t>& tables, const ArrivalChain& arrival, Millis reach)
      : reach_(reach) {
    for (const std::size_t table : tables) {
      first_lane_[table] = lanes_.size();
      const std::size_t count = arrival.by_partition ? arrival.partitions[table].size() : 0;
      for (std::size_t i = 0; i < std::max<std::size_t>(count, 1); ++i)
        lanes_.push_back(
            {{table, count > 1 ? std::optional(i) : std::nullopt}, arrival.idle_timeouts[table]});
    }
  }

  /// `watermark` is the one that the step allows.
  void hear(const RowPlace& place, Millis watermark, Millis clock) {
    const auto first = first_lane_.find(place.table);
    if (lanes_.size() < 2 || first == first_lane_.end()) return;
    if (watermark != no_watermark && start_.watermark == no_watermark) start_ = {watermark, clock};
    if (start_.watermark == no_watermark) return;
    Lane& own = lanes_[first->second + (lanes_[first->second].stall.partition ? place.partition : 0)];
    own.reached = {std::max(own.reached.watermark, watermark), clock};
    own.stall.last_row = place;
    own.heard_at = ++heard_;
    leading_ = std::max(leading_, watermark);
    const auto is_idle = [&](const Lane& lane) {
      return lane.timeout > 0 && std::max(lane.reached.clock, start_.clock) + lane.timeout <= clock;
    };
    const auto level = [&](const Lane& lane) { return is_idle(lane) ? end_of_time : lane.reached.watermark; };
    if (&own == &lanes_[slowest_] || level(own) < level(lanes_[slowest_]) || is_idle(lanes_[slowest_]))
      slowest_ = std::ranges::min_element(lanes_, {}, level) - lanes_.begin();

    const Lane& slowest = lanes_[slowest_];
    const Millis length = leading_ - std::max(slowest.reached.watermark, start_.watermark);
    stalled_for_ = length >= reach_ + slowest.timeout ? stalled_for_ + 1 : 0;
    // Partitions take turns, so each is a little behind for a few rows.
    const bool silent = heard_ - slowest.heard_at >= 2 * lanes_.size();
    if (worst && (stalled_for_ == 0 || slowest_ != worst_lane_)) worst->lasts = false;
    if (stalled_for_ == 0 || (!silent && stalled_for_ < 4 * lanes_.size()) ||
        (worst && length <= worst->length))
      return;
    worst = {
        slowest.stall.table, slowest.stall.partition, length, slowest.stall.last_row, place, silent, true};
    worst_lane_ = slowest_;
  }

  /// A lane that never had a row holds everything back, however short the stream.
  void finish(const RowPlace& last) {
    const Lane& slowest = lanes_[slowest_];
    if (!worst && lanes_.size() > 1 && heard_ > 0 && !slowest.stall.last_row && slowest.timeout == 0)
      worst = {
          slowest.stall.table, slowest.stall.partition, leading_ - start_.watermark, {}, last, true, true};
  }

  std::optional<Stall> worst;

 private:
  struct Lane {
    Stall stall;
    Millis timeout = 0;
    Context reached{no_watermark, no_watermark};
    std::size_t heard_at = 0;
  };

  Millis reach_;
  std::vector<Lane> lanes_;
  std::map<std::size_t, std::size_t> first_lane_;  ///< By table.
  Context start_;
  Millis leading_ = no_watermark;
  std::size_t heard_ = 0;
  std::size_t slowest_ = 0;
  std::size_t worst_lane_ = 0;
  std::size_t stalled_for_ = 0;
};

/// Watches one table for a row that is far ahead of those both before and after it.
class JumpWatch {
 public:
  void hear(const RowPlace& place, Millis time) {
    if (rows_++ == 0) first_ = {place, time};
    if (jump && is_ahead(time)) {
      // The stream itself has moved on, or has caught up.
      if (++jump->companions > 2 + jump->followers / 3 && !is_proven()) jump.reset();
    } else if (jump) {
      ++jump->followers;
    } else if (rows_ == 2 && first_.time - time >= least_jump) {
      jump = {first_.place, first_.time, time, 1};
    } else if (rows_ > 1 && time - newest_ >= std::max(least_jump, 10 * (newest_ - first_.time) /
                                                                       static_cast<Millis>(rows_ - 1))) {
      jump = {place, time, newest_};
    }
    newest_ = std::max(newest_, time);
  }

  bool is_ahead(Millis time) const { return time > jump->from + (jump->time - jump->from) / 2; }
  bool is_proven() const {
    return jump && jump->late > 0 &&
           (jump->followers >= 3 || (jump->companions == 0 && jump->time - jump->from >= one_day));
  }

  std::optional<TimeJump> jump;

 private:
  static constexpr Millis least_jump = 30 * one_minute;

  TimeJump first_;
  std::size_t rows_ = 0;
  Millis newest_ = no_watermark;
};

class Examiner : public ReplayWatch {
 public:
  Examiner(const Plan& plan, const Plan& declared, const ArrivalChain& arrival, std::size_t examples)
      : ReplayWatch(plan),
        declared_(declared),
        rule_(declared),
        arrival_(arrival),
        examples_(examples),
        jumps_(plan.tables.size()) {
    found_.tables.resize(plan.tables.size());
    std::set<std::vector<std::size_t>> watched;
    for (const Node* node : nodes_of(plan.root)) {
      direct_.push_back(takes_source_rows(*node));
      if (!waits_for_watermark(*node) || !watched.insert(streams_under(plan, *node)).second) continue;
      const Window* window = held_window(*node);
      stalls_.emplace_back(
          streams_under(plan, *node), arrival,
          std::clamp(window != nullptr ? window->slide : one_minute, 30 * one_second, 10 * one_minute));
    }
  }

  Diagnosis take() {
    found_.rows = rows();
    found_.late = counter().late;
    found_.dropped = counter().dropped;
    for (const JumpWatch& watch : jumps_)
      if (watch.is_proven() && (!found_.jump || watch.jump->late > found_.jump->late))
        found_.jump = watch.jump;
    for (StallWatch& watch : stalls_) {
      watch.finish(last_row_);
      if (watch.worst) found_.stalls.push_back(*watch.worst);
    }
    found_.failure = failure();
    found_.failed_at = place();
    found_.failed_step = failed_step();
    return std::move(found_);
  }

  bool traces() const override { return arrival_.by_partition; }
  void entering(const Node& node, std::size_t side, Op /*op*/, const Row& row,
                const Context& /*now*/) override {
    if (direct_[node.id] && record().own_watermark && waits_for_watermark(node))
      behind_own_ = behind_own_ || *record().own_watermark >= late_from(node, side, row, plan_.settings);
  }

  void late(const LateRow& row) override {
    const std::size_t before = row.dropped ? counter().dropped : counter().late;
    ReplayWatch::late(row);
    const bool direct = direct_[row.node.id];
    is_late_ = is_late_ || direct;
    const Millis safe = row.missed.empty()
                            ? (direct ? time_ : std::nullopt).value_or(row.watermark + 1)
                            : closing_time(*held_window(row.node), row.missed.front().end, plan_.settings);
    found_.shortfall = std::max(found_.shortfall, row.watermark - safe + 1);
    if (before == (row.dropped ? counter().dropped : counter().late)) return;
    if (JumpWatch& watch = jumps_[raiser_of(row.node).table];
        watch.jump && watch.is_ahead(row.watermark) && !watch.is_ahead(safe))
      ++watch.jump->late;
    if (shown_[row.dropped ? 1 : 0]++ < examples_)
      found_.examples.push_back({place(), &row.node, direct ? record().step.row : row.row, row.watermark,
                                 raiser_of(row.node), row.missed, row.dropped});
  }

 private:
  void before_step(const Record& record) override {
    behind_own_ = false;
    is_late_ = false;
    const Step& step = record.step;
    clock_ = std::max(clock_, instant_of(plan_, record));
    time_ = event_time_of(plan_, step);
    const bool is_given = step.kind == Step::Watermark && !declared_.tables[step.table].watermark;
    if (!time_ && !is_given) return;
    const Millis allowed = rule_.after(step, {no_watermark, std::max<Millis>(clock_, 0)});
    for (StallWatch& watch : stalls_) watch.hear(place(), allowed, clock_);
    if (!time_) return;
    last_row_ = place();
    jumps_[step.table].hear(place(), *time_);
    survey(found_.tables[step.table], *time_, allowed);
  }

  void survey(TimeSurvey& table, Millis time, Millis watermark) const {
    const std::optional<Millis> delay =
        watermark == no_watermark ? std::nullopt : std::optional(time - watermark);
    if (table.rows++ == 0 || table.delay != delay) table.delay = table.rows == 1 ? delay : std::nullopt;
    table.newest = std::max(table.newest, time);
    constexpr Millis year_2000 = 946'684'800;
    constexpr Millis year_2100 = 4'102'444'800;
    if (time < year_2000 || time >= year_2100 || table.like_seconds++ > 0) return;
    table.first_like_seconds = place();
    table.its_time = time;
  }

  void after_step(const Record& record) override {
    if (!arrival_.by_partition || !record.own_watermark) return;
    if (is_late_ && behind_own_) ++found_.late_at_home;
    if (is_late_ && !behind_own_ && found_.overtaken++ == 0) found_.first_overtaken = place();
    if (!is_late_ && behind_own_ && found_.spared++ == 0) found_.first_spared = place();
  }

  void before_end() override {
    for (OperatorState& state : simulator().state())
      if (!state.open_windows.empty() || state.waiting_rows > 0) found_.waiting.push_back(std::move(state));
  }

  const Plan& declared_;
  WatermarkRule rule_;
  const ArrivalChain& arrival_;
  std::size_t examples_;
  std::vector<bool> direct_;      ///< By Node::id.
  std::vector<JumpWatch> jumps_;  ///< By table.
  std::vector<StallWatch> stalls_;
  std::array<std::size_t, 2> shown_{};
  Diagnosis found_;
  RowPlace last_row_;
  Millis clock_ = no_watermark;

  // Of the step that is being played.
  std::optional<Millis> time_;
  bool behind_own_ = false;
  bool is_late_ = false;
};

}  // namespace

Diagnosis diagnose(const Plan& plan, const Plan& declared, const ArrivalChain& arrival,
                   std::size_t examples) {
  Examiner examiner(plan, declared, arrival, examples);
  examiner.watch(*arrival.open());
  return examiner.take();
}

}  // namespace tidemark
