// Records a replay as the data of pages/timeline.js: a frame for each step, or for a long stream a frame for
// each stretch of steps.
#include "cli/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/page.hpp"
#include "cli/wording.hpp"
#include "io/files.hpp"
#include "sim/analysis/lineage.hpp"
#include "sim/analysis/sweep.hpp"
#include "sim/simulator.hpp"

namespace tidemark {
namespace {

constexpr std::size_t most_drawn_steps = 2000;
constexpr std::size_t most_drawn_items = 30'000;  ///< Changes and windows.

Json wall_json(const Wording& words, std::optional<Millis> time) {
  return !time || *time == no_watermark || *time == end_of_time ? Json() : Json(words.wall(*time));
}

/// What both kinds of page record with.
class PageRecorder : public Observer {
 public:
  explicit PageRecorder(const Plan& plan) : plan_(plan), words_(plan), counter_(plan) {}

  void late(const LateRow& row) override { counter_.add(row, step_); }

  /// False if the query stopped.
  bool play(const Record& record) {
    if (!simulator_) simulator_ = std::make_unique<Simulator>(plan_, *this);
    record_ = &record;
    rows_ += record.step.kind == Step::Change ? 1 : 0;
    try {
      before_step();
      simulator_->play(record.step);
    } catch (const QueryFailure& failure) {
      failure_ = failure.what();
    }
    after_step();
    ++step_;
    return failure_.empty();
  }

  Json totals() const {
    return {{"rows", rows_},
            {"late", counter_.late},
            {"dropped", counter_.dropped},
            {"changes", changes_},
            {"failure", failure_}};
  }

 protected:
  virtual void before_step() = 0;
  virtual void after_step() = 0;

  Json watermarks() const {
    Json all = Json::array();
    for (std::size_t i = 0; i < plan_.tables.size(); ++i)
      all.push_back(plan_.tables[i].scanned ? wall_json(words_, simulator_->watermark(i)) : Json());
    return all;
  }
  Json change_cells(Op op, const Row& row) const {
    return {{"op", to_string(op)}, {"row", words_.cells(row, plan_.root.columns)}};
  }
  std::string lateness(const LateRow& row) const {
    const std::string missed = row.missed.empty() ? "was late for the " + operator_name(row.node)
                                                  : "missed " + windows_text(row.missed);
    return fmt::format(
        "{} {} under the watermark {}, {}.",
        takes_source_rows(row.node) ? "It"
                                    : "The row " + words_.row(row.row, row.node.inputs.front().columns),
        missed, words_.time(row.watermark), row.dropped ? "and is dropped" : "but still counts elsewhere");
  }

  const Plan& plan_;
  Wording words_;
  LateCounter counter_;
  std::unique_ptr<Simulator> simulator_;
  const Record* record_ = nullptr;
  std::size_t step_ = 0;
  std::size_t rows_ = 0;
  std::size_t changes_ = 0;
  std::string failure_;
};

class StepRecorder : public PageRecorder {
 public:
  explicit StepRecorder(const Plan& plan) : PageRecorder(plan), lineage_(plan) {}

  bool is_too_large() const { return changes_ + windows.size() > most_drawn_items; }

  bool traces() const override { return true; }
  void entering(const Node& node, std::size_t side, Op op, const Row& row, const Context& now) override {
    lineage_.entering(node, side, op, row, now);
  }
  void changed(Op op, const Row& row) override {
    if (++changes_ > most_drawn_items) return;
    Json change = change_cells(op, row);
    change["from"] = adds(op) ? lineage_.of_result(row) : Origins();
    frames.back()["changes"].push_back(std::move(change));
  }
  void late(const LateRow& row) override {
    PageRecorder::late(row);
    lineage_.late(row);
    frames.back()["notes"].push_back(lateness(row));
    for (const std::size_t origin : lineage_.of_input(row.node))
      if (frames[origin]["fate"] != "dropped") frames[origin]["fate"] = row.dropped ? "dropped" : "late";
  }
  void closed(const Node& node, Span window) override {
    if (!waits_for_watermark(node)) return;
    if (!open_.contains(window)) open_[window] = add_window(window);
    windows[open_[window]]["closed"] = step_;
  }

  Json frames = Json::array();
  Json windows = Json::array();

 private:
  std::size_t add_window(Span window) {
    windows.push_back({{"start", window.start}, {"end", window.end}, {"opened", step_}});
    return windows.size() - 1;
  }

  void before_step() override {
    const Step& step = record_->step;
    constexpr std::array kinds{"row", "watermark", "clock", "end"};
    Json& frame = frames.emplace_back(Json{{"kind", kinds.at(step.kind)},
                                           {"table", step.table},
                                           {"fate", ""},
                                           {"changes", Json::array()},
                                           {"notes", Json::array()}});
    lineage_.mark(step_);
    frame["time"] = wall_json(words_, step.kind == Step::Change ? event_time_of(plan_, step) : step.time);
    if (step.kind != Step::Change) return;
    frame["number"] = rows_;
    frame["op"] = to_string(step.op);
    frame["row"] = words_.cells(step.row, words_.columns_of(step.table));
    if (record_->line > 0) frame["place"] = origin_text(record_->file, record_->line, step_);
  }

  /// A session that grows is gone, and another has opened.
  void after_step() override {
    frames.back()["watermarks"] = watermarks();
    if (!failure_.empty()) {
      frames.back()["changes"].clear();
      return;
    }
    std::map<Span, std::size_t> open;
    for (const OperatorState& state : simulator_->state())
      for (const Span window : state.open_windows)
        if (waits_for_watermark(*state.node) && !open.contains(window))
          open[window] = open_.contains(window) ? open_[window] : add_window(window);
    for (const auto& [window, place] : open_)
      if (!open.contains(window)) windows[place]["gone"] = step_;
    open_ = std::move(open);
  }

  Lineage lineage_;
  std::map<Span, std::size_t> open_;  ///< Places in `windows`.
};

/// Keeps a few hundred stretches: when they are too many, it joins them in pairs.
class StretchRecorder : public PageRecorder {
 public:
  using PageRecorder::PageRecorder;

  void changed(Op op, const Row& row) override {
    ++changes_;
    if (stretches_.back().changes++ < samples)
      stretches_.back().first_changes.push_back(change_cells(op, row));
  }
  void late(const LateRow& row) override {
    PageRecorder::late(row);
    if (std::vector<Json>& notes = stretches_.back().notes; notes.size() < samples)
      notes.emplace_back(fmt::format("{} {}: {}", origin_text(record_->file, record_->line, step_),
                                     record_->step.kind == Step::Change ? words_.row(record_->step) : "",
                                     lateness(row)));
  }

  Json frames() const {
    Json all = Json::array();
    for (const Stretch& each : stretches_)
      all.push_back({{"rows", each.rows},
                     {"late", each.late},
                     {"dropped", each.dropped},
                     {"earliest", wall_json(words_, each.earliest)},
                     {"latest", wall_json(words_, each.latest)},
                     {"watermark", wall_json(words_, each.watermark)},
                     {"behind", each.behind},
                     {"count", each.changes},
                     {"changes", each.first_changes},
                     {"notes", each.notes}});
    return all;
  }

 private:
  static constexpr std::size_t samples = 6;
  static constexpr std::size_t most_stretches = 400;

  struct Stretch {
    // So far, at its end.
    std::size_t rows = 0;
    std::size_t late = 0;
    std::size_t dropped = 0;
    Millis watermark = no_watermark;
    // Within it.
    Millis earliest = end_of_time;
    Millis latest = no_watermark;
    Millis behind = 0;  ///< How far a row lay behind the newest one.
    std::size_t changes = 0;
    std::vector<Json> first_changes;
    std::vector<Json> notes;
  };

  void join_pairs() {
    for (std::size_t i = 0; i < stretches_.size(); i += 2) {
      const Stretch first = std::move(stretches_[i]);
      Stretch& joined = stretches_[i / 2] = Stretch(std::move(stretches_[i + 1]));
      joined.earliest = std::min(joined.earliest, first.earliest);
      joined.latest = std::max(joined.latest, first.latest);
      joined.behind = std::max(joined.behind, first.behind);
      joined.changes += first.changes;
      for (const auto list : {&Stretch::first_changes, &Stretch::notes}) {
        (joined.*list).insert((joined.*list).begin(), (first.*list).begin(), (first.*list).end());
        (joined.*list).resize(std::min((joined.*list).size(), samples));
      }
    }
    stretches_.resize(stretches_.size() / 2);
    length_ *= 2;
  }

  void before_step() override {
    if (step_ < stretches_.size() * length_) return;
    if (stretches_.size() == most_stretches) join_pairs();
    stretches_.emplace_back();
  }

  void after_step() override {
    Stretch& stretch = stretches_.back();
    stretch.rows = rows_;
    stretch.late = counter_.late;
    stretch.dropped = counter_.dropped;
    Millis least = end_of_time;
    for (std::size_t i = 0; i < plan_.tables.size(); ++i)
      if (plan_.tables[i].scanned && plan_.tables[i].event_time)
        least = std::min(least, simulator_->watermark(i));
    if (least != end_of_time) stretch.watermark = least;
    const std::optional<Millis> time = event_time_of(plan_, record_->step);
    if (!time) return;
    stretch.earliest = std::min(stretch.earliest, *time);
    stretch.latest = std::max(stretch.latest, *time);
    newest_ = std::max(newest_, *time);
    stretch.behind = std::max(stretch.behind, newest_ - *time);
  }

  std::vector<Stretch> stretches_;
  std::size_t length_ = 1;
  Millis newest_ = no_watermark;
};

Json heading_json(const Plan& plan, const TimelineOptions& options) {
  Json json = {{"title", options.title},   {"sql", options.sql},
               {"remark", options.remark}, {"columns", names_of(plan.root.columns)},
               {"key", plan.key()},        {"tables", Json::array()}};
  const Wording words(plan);
  for (std::size_t i = 0; i < plan.tables.size(); ++i)
    json["tables"].push_back({{"name", plan.tables[i].name},
                              {"read", plan.tables[i].scanned},
                              {"columns", names_of(words.columns_of(i))}});
  if (options.step) json["step"] = *options.step;
  if (const Answer* claimed = options.claimed) {
    const std::vector<Column>& columns = claimed->columns.empty() ? plan.root.columns : claimed->columns;
    json["claimed"] = {{"columns", names_of(columns)}, {"key", claimed->key}, {"changes", Json::array()}};
    for (const Change& change : claimed->changelog)
      json["claimed"]["changes"].push_back(
          {{"step", change.step}, {"op", to_string(change.op)}, {"row", words.cells(change.row, columns)}});
  }
  if (options.sweep == nullptr) return json;
  for (const DelayOutcome& each : options.sweep->delays)
    json["sweep"].push_back({{"delay", each.delay},
                             {"late", each.late},
                             {"wrong", each.wrong()},
                             {"wait", each.timed_results > 0 ? Json(each.mean_wait()) : Json()},
                             {"state", each.peak_state}});
  if (options.sweep->smallest) json["smallest"] = *options.sweep->smallest;
  return json;
}

}  // namespace

std::string timeline_page(const Plan& plan, Feed& steps, const TimelineOptions& options) {
  std::vector<Record> first;
  for (const Record* record = nullptr;
       first.size() <= most_drawn_steps && (record = steps.next()) != nullptr;)
    first.push_back(*record);
  Json data = heading_json(plan, options);
  StepRecorder drawn(plan);
  const auto draws = [&](const Record& record) { return drawn.play(record) && !drawn.is_too_large(); };
  const bool is_long = first.size() > most_drawn_steps;
  if (!is_long && (std::ranges::all_of(first, draws) || !drawn.is_too_large())) {
    data["totals"] = drawn.totals();
    data["frames"] = std::move(drawn.frames);
    data["windows"] = std::move(drawn.windows);
  } else {
    StretchRecorder summary(plan);
    bool goes_on =
        std::ranges::all_of(first, [&](const Record& record) { return summary.play(record); }) && is_long;
    for (const Record* record = nullptr; goes_on && (record = steps.next()) != nullptr;)
      goes_on = summary.play(*record);
    data["totals"] = summary.totals();
    data["stretches"] = summary.frames();
  }
  return html_document({options.title,
                        Html::trusted(page_asset("timeline.html")),
                        {"timeline.css", "chart.js", "timeline.js"},
                        &data});
}

std::string timeline_page(const Plan& plan, std::span<const Step> steps, const TimelineOptions& options) {
  return timeline_page(plan, *stored_steps({steps.begin(), steps.end()})(), options);
}

}  // namespace tidemark
