#include "sim/analysis/diagnosis.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "sim/stages/stage.hpp"
#include "sim/state/session_set.hpp"

namespace tidemark {
namespace {

constexpr Millis longest_reach = 10 * one_minute;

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
    if (watermark != no_watermark && start_.watermark == no_watermark) start_ = {leading_ = watermark, clock};
    if (start_.watermark == no_watermark) return;
    Lane& own = lanes_[first->second + (lanes_[first->second].stall.partition ? place.partition : 0)];
    // A row that leaps ahead may be a freak, so it takes two of those to lead.
    const Millis confirmed = std::min(std::exchange(own.latest, watermark), watermark);
    leading_ = std::max(leading_, watermark < leading_ + reach_ ? watermark : confirmed);
    own.reached = {std::max(own.reached.watermark, watermark), clock};
    own.stall.last_row = place;
    own.heard_at = ++heard_;
    own.rows_behind = leading_ >= own.reached.watermark + reach_ ? own.rows_behind + 1 : 0;
    const auto is_idle = [&](const Lane& lane) {
      return lane.timeout > 0 && std::max(lane.reached.clock, start_.clock) + lane.timeout <= clock;
    };
    const auto level = [&](const Lane& lane) { return is_idle(lane) ? end_of_time : lane.reached.watermark; };
    if (&own == &lanes_[slowest_] || level(own) < level(lanes_[slowest_]) || is_idle(lanes_[slowest_]))
      slowest_ = std::ranges::min_element(lanes_, {}, level) - lanes_.begin();

    const Lane& slowest = lanes_[slowest_];
    const Millis length = leading_ - std::max(slowest.reached.watermark, start_.watermark);
    const bool is_stalled = length >= reach_ + std::min(slowest.timeout, longest_reach);
    // Partitions take turns, so each is behind until its next row.
    const bool silent = heard_ - slowest.heard_at >= 2 * lanes_.size();
    if (worst && (!is_stalled || slowest_ != worst_lane_)) worst->lasts = false;
    if (!is_stalled || (!silent && slowest.rows_behind < 4) || (worst && length <= worst->length)) return;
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
    Millis latest = no_watermark;  ///< What its last row allowed.
    std::size_t heard_at = 0;
    std::size_t rows_behind = 0;
  };

  Millis reach_;
  std::vector<Lane> lanes_;
  std::map<std::size_t, std::size_t> first_lane_;  ///< By table.
  Context start_;
  Millis leading_ = no_watermark;
  std::size_t heard_ = 0;
  std::size_t slowest_ = 0;
  std::size_t worst_lane_ = 0;
};

/// Watches one table for a row that is far ahead of those both before and after it.
class JumpWatch {
 public:
  void hear(const RowPlace& place, Millis time) {
    if (rows_++ == 0) first_ = {place, time};
    if (jump && is_ahead(time)) {
      // The stream has caught up, or else it had moved on, and the followers were stragglers.
      const bool went_on =
          jump->followers >= 20 || followed_to_ - jump->from >= (jump->time - jump->from) / 4;
      if (++jump->companions > 2 + jump->followers / 3 && !(went_on && is_proven())) jump.reset();
    } else if (jump) {
      ++jump->followers;
      followed_to_ = time;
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
    if (!jump) return false;
    const Millis lead = jump->companions == 0 ? jump->time - jump->from : 0;
    if (jump->late > 0) return jump->followers >= 3 || lead >= one_day;
    return lead >= 365 * one_day || (lead >= one_day && jump->followers >= 3);
  }

  std::optional<TimeJump> jump;

 private:
  static constexpr Millis least_jump = 30 * one_minute;

  TimeJump first_;
  std::size_t rows_ = 0;
  Millis newest_ = no_watermark;
  Millis followed_to_ = 0;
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
      if (waits_for_watermark(*node) && forms_sessions(*node) && !node->inputs.front().updating)
        sessions_[node->id];
      if (!waits_for_watermark(*node) || !watched.insert(streams_under(plan, *node)).second) continue;
      const Window* window = held_window(*node);
      stalls_.emplace_back(
          streams_under(plan, *node), arrival,
          std::clamp(window != nullptr ? window->slide : one_minute, 30 * one_second, longest_reach));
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

  bool traces() const override { return arrival_.by_partition || !sessions_.empty(); }
  void entering(const Node& node, std::size_t side, Op /*op*/, const Row& row, const Context& now) override {
    if (sessions_.contains(node.id)) watch_session(node, row, now);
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
    finds_closed_ = false;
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

  void watch_session(const Node& node, const Row& row, const Context& now) {
    const Span own = windows_at(node, 0, row, now, plan_.settings).front();
    SessionSet<std::monostate>& complete = sessions_[node.id][group_of_input(node, row, now)];
    const auto reach = complete.reach(own, plan_.settings);
    finds_closed_ =
        finds_closed_ ||
        (reach.count > 0 && is_closed(*held_window(node), reach.first->second.end, now, plan_.settings));
    complete.merge(reach, [](std::monostate, std::monostate) {});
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
    if (finds_closed_ && !is_late_ && found_.splitting++ == 0) found_.first_splitting = place();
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
  std::map<std::size_t, KeyMap<SessionSet<std::monostate>>> sessions_;  ///< The complete ones, by Node::id.
  std::array<std::size_t, 2> shown_{};
  Diagnosis found_;
  RowPlace last_row_;
  Millis clock_ = no_watermark;

  // Of the step that is being played.
  std::optional<Millis> time_;
  bool behind_own_ = false;
  bool is_late_ = false;
  bool finds_closed_ = false;  ///< A session that the row belongs to.
};

}  // namespace

Diagnosis diagnose(const Plan& plan, const Plan& declared, const ArrivalChain& arrival,
                   std::size_t examples) {
  Examiner examiner(plan, declared, arrival, examples);
  examiner.watch(*arrival.open());
  return examiner.take();
}

}  // namespace tidemark
