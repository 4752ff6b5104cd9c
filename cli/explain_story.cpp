// The story of one row, and that of the windows around one time.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/explain.hpp"
#include "io/files.hpp"
#include "model/lateness.hpp"
#include "model/text.hpp"
#include "sim/analysis/lineage.hpp"

namespace tidemark {
namespace {

/// Lines under a heading, of which only the first few are kept.
class ShortList {
 public:
  template <class Line>
  void add(std::size_t most, Line line) {
    if (count_++ < most) text_ += "    " + line() + '\n';
    shown_ = std::min(count_, most);
  }
  std::size_t size() const { return count_; }
  std::string text() const {
    return text_ + (count_ > shown_ ? fmt::format("    ... and {} more\n", grouped(count_ - shown_)) : "");
  }

 private:
  std::string text_;
  std::size_t count_ = 0;
  std::size_t shown_ = 0;
};

class Storyteller : public ReplayWatch {
 public:
  explicit Storyteller(const Explained& query) : ReplayWatch(query.plan), query_(query) {}

  bool traces() const override { return true; }

 protected:
  /// What makes the step that is being played happen.
  std::string occasion() const {
    if (record().step.kind == Step::End) return "the end of input";
    return record().step.kind == Step::Clock ? "the clock" : query_.row_name(place());
  }
  std::string result_line(Op op, const Row& row) const {
    return fmt::format("{} {}", to_string(op), query_.words.row(row, plan_.root.columns));
  }
  std::string ending() const {
    return failure() ? fmt::format("The job stops at {}: {}\n", query_.row_name(place()), *failure()) : "";
  }

  const Explained& query_;
};

class RowStory : public Storyteller {
 public:
  RowStory(const Explained& query, const std::string& wanted) : Storyteller(query), lineage_(query.plan) {
    const std::size_t colon = wanted.rfind(':');
    number_ = parse_number<std::size_t>(std::string_view(wanted).substr(colon + 1)).value_or(0);
    if (colon != std::string::npos) file_ = wanted.substr(0, colon);
    if (number_ == 0)
      throw BadInput(fmt::format("--row takes a number from 1, or FILE:LINE, not '{}'", wanted));
  }

  std::string text() const {
    if (!hero_ && !failure())
      throw BadInput(fmt::format("--row names none of the {}", amount(rows(), "row")));
    std::string text = text_;
    if (closed_ > 0) text += fmt::format("  That closes {}.\n", amount(closed_, "window"));
    if (victims_.size() > 0)
      text += fmt::format("  Under its watermark, {} late:\n{}", amount(victims_.size(), "row") + " came",
                          victims_.text());
    if (hero_)
      text +=
          results_.size() == 0 ? "  It is in no result.\n" : "  It is in these results:\n" + results_.text();
    return text + ending();
  }

  void entering(const Node& node, std::size_t side, Op op, const Row& row, const Context& now) override {
    if (!hero_) return;
    lineage_.entering(node, side, op, row, now);
    if (lineage_.of_input(node).empty()) return;
    if (const auto* filter = node.as<Filter>();
        filter != nullptr && is_playing() && !evaluate(filter->condition, row, now).is_true())
      tell(fmt::format("The condition {} removes it.",
                       excerpt(to_string(filter->condition, names_of(node.columns)), 80)));
    if (!holds_fixed_windows(node) || !takes_source_rows(node)) return;
    std::vector<Span> open = windows_at(node, side, row, now, plan_.settings);
    std::erase_if(open,
                  [&](Span span) { return is_late(*held_window(node), span.end, now, plan_.settings); });
    if (!open.empty()) tell(fmt::format("It counts in {}.", windows_text(open)));
  }

  void late(const LateRow& row) override {
    if (!hero_) return;
    lineage_.late(row);
    if (!lineage_.of_input(row.node).empty())
      tell(fmt::format("It {}: the watermark {} was raised by {}.{}",
                       row.missed.empty() ? "is late for " + query_.node_name(row.node)
                                          : "misses " + windows_text(row.missed),
                       query_.words.time(row.watermark), query_.row_name(raiser_of(row.node)),
                       row.dropped ? " It is dropped." : ""));
    else if (raiser_of(row.node).number == hero_->number)
      victims_.add(query_.examples, [&] { return query_.row_name(place()); });
  }

  void closed(const Node& /*node*/, Span /*window*/) override { closed_ += is_raising() ? 1 : 0; }

  void changed(Op op, const Row& row) override {
    if (hero_ && adds(op) && !lineage_.of_result(row).empty())
      results_.add(query_.examples, [&] { return result_line(op, row) + ", released by " + occasion(); });
  }

 private:
  bool is_playing() const { return hero_ && place().step == hero_->step; }
  bool is_raising() const { return hero_ && place().number == hero_->number; }

  void tell(const std::string& line) {
    if (told_.size() < 4 * query_.examples && told_.insert(line).second) text_ += "  " + line + '\n';
  }

  void before_step(const Record& record) override {
    const Step& step = record.step;
    const bool is_wanted = file_ ? std::cmp_equal(record.line, number_) && record.file.ends_with(*file_)
                                 : place().number == number_;
    if (!hero_ && step.kind == Step::Change && is_wanted) hero_ = place();
    lineage_.mark(is_playing() ? std::optional<std::size_t>(0) : std::nullopt);
    if (!is_raising()) return;
    before_ = simulator().watermark(step.table);
    if (!is_playing()) return;
    text_ = fmt::format("{} of table {}: {}\n", query_.row_name(place()), plan_.tables[step.table].name,
                        query_.words.row(step));
    if (const std::optional<Millis> time = event_time_of(plan_, step))
      tell(fmt::format("Its time is {}, and it arrives {}.", query_.words.time(*time),
                       before_ == no_watermark ? "before any watermark"
                                               : "under the watermark " + query_.words.time(before_)));
  }

  void after_step(const Record& record) override {
    if (is_raising() && simulator().watermark(record.step.table) > before_)
      text_ += fmt::format("  It raises the watermark to {}.\n",
                           query_.words.time(simulator().watermark(record.step.table)));
  }

  Lineage lineage_;
  std::size_t number_ = 0;
  std::optional<std::string> file_;
  std::optional<RowPlace> hero_;
  Millis before_ = no_watermark;
  std::size_t closed_ = 0;
  std::set<std::string> told_;
  std::string text_;
  ShortList results_;
  ShortList victims_;
};

class WindowStory : public Storyteller {
 public:
  WindowStory(const Explained& query, std::string time) : Storyteller(query), wanted_(std::move(time)) {
    const Type type{Type::Timestamp, 3};
    const bool is_short = std::ranges::count(wanted_, ':') == 1;
    const std::string whole = wanted_ + (is_short ? ":00" : !wanted_.contains(':') ? " 00:00:00" : "");
    const bool has_zone =
        whole.find_first_of("Z+-", std::string_view("2026-01-01").size()) != std::string::npos;
    if (const auto full = parse_value(whole, type))
      time_ = has_zone ? query.words.wall(full->millis()) : full->millis();
    else if (const auto of_day = parse_value("1970-01-01 " + whole, type))
      time_of_day_ = of_day->millis();
    else
      throw BadInput(
          fmt::format("--window takes a time such as '2026-01-01 09:05' or 09:05, not '{}'", wanted_));
    const std::vector<const Node*> nodes = nodes_of(plan_.root);
    if (std::ranges::none_of(nodes, [](const Node* node) { return held_window(*node) != nullptr; }))
      throw BadInput(
          "--window finds no operator that closes windows in this query; plain `explain` may say why");
  }

  std::string text() const {
    if (windows_.empty())
      return fmt::format("No row fell in a window that holds {}, so none opened and none fires.\n",
                         time_ ? short_time(*time_) : wanted_) +
             ending();
    std::string text;
    std::size_t shown = 0;
    for (const auto& [key, window] : windows_) {
      if (shown++ == query_.examples)
        return text + fmt::format("... and {} more\n", grouped(windows_.size() - query_.examples)) + ending();
      text += fmt::format("{} of {}\n", window_text(key.second), query_.node_name(*window.node));
      if (window.rows > 0)
        text += fmt::format("  It takes {}; the first comes with {}.\n", amount(window.rows, "row"),
                            window.opener);
      text += window.fate.empty() ? "  No row came in time, so it gives nothing.\n" : window.fate;
      text += window.results.text();
      if (window.missed.size() > 0)
        text += fmt::format("  {} came too late for it:\n{}", amount(window.missed.size(), "row"),
                            window.missed.text());
    }
    return text + ending();
  }

  void entering(const Node& node, std::size_t side, Op /*op*/, const Row& row, const Context& now) override {
    if (held_window(node) == nullptr || (time_ && !holds_fixed_windows(node))) return;
    const std::vector<Span> spans = windows_at(node, side, row, now, plan_.settings);
    if (!time_ && !spans.empty()) {
      const Millis first =
          query_.words.wall(event_time_of(plan_, record().step).value_or(spans.front().start));
      time_ = first - floor_mod(first, one_day) + time_of_day_;
    }
    for (const Span span : spans)
      if (holds_fixed_windows(node) && holds_time(span) &&
          !is_late(*held_window(node), span.end, now, plan_.settings))
        if (Tale& tale = tale_of(node, span); tale.rows++ == 0) tale.opener = occasion();
  }

  void late(const LateRow& row) override {
    for (const Span span : row.missed)
      if (holds_time(span))
        tale_of(row.node, span).missed.add(query_.examples, [&] {
          return occasion() +
                 (record().step.kind == Step::Change ? ' ' + query_.words.row(record().step) : "");
        });
  }

  void changed(Op op, const Row& row) override { released_.push_back({0, op, row}); }

  /// A window's results come just before it is reported.
  void closed(const Node& node, Span window) override {
    const std::vector<Change> released = std::exchange(released_, {});
    if (!holds_time(window)) return;
    Tale& tale = tale_of(node, window);
    for (const Change& change : released)
      tale.results.add(query_.examples, [&] { return result_line(change.op, change.row); });
    const bool by_watermark = record().step.kind != Step::End && waits_for_watermark(node);
    tale.fate = (record().step.kind == Step::End ? tale.fate.substr(0, tale.fate.find('\n') + 1) : "") +
                fmt::format("  It is closed by {}{}{}\n", occasion(),
                            by_watermark ? ", which takes the watermark to " +
                                               query_.words.time(simulator().watermark(record().step.table))
                                         : "",
                            tale.results.size() > 0 ? ", and gives:" : ".");
  }

 private:
  struct Tale {
    const Node* node = nullptr;
    std::size_t rows = 0;
    std::string opener;
    std::string fate;
    ShortList results;
    ShortList missed;
  };

  bool holds_time(Span span) const { return time_ && span.start <= *time_ && *time_ < span.end; }
  Tale& tale_of(const Node& node, Span span) {
    return windows_.try_emplace({node.id, span}, Tale{&node}).first->second;
  }

  void before_step(const Record& /*record*/) override { released_.clear(); }
  void before_end() override {
    for (const OperatorState& state : simulator().state())
      for (const Span span : state.open_windows)
        if (holds_time(span))
          tale_of(*state.node, span).fate =
              !waits_for_watermark(*state.node)
                  ? "  It is still open when the data stops.\n"
                  : fmt::format(
                        "  It is still open when the data stops: it waits for the watermark {}, and {}.\n",
                        query_.words.time(closing_time(*held_window(*state.node), span.end, plan_.settings)),
                        state.watermark == no_watermark
                            ? "there is none yet"
                            : fmt::format("{} left that at {}", query_.row_name(raiser_of(*state.node)),
                                          query_.words.time(state.watermark)));
  }

  std::string wanted_;
  std::optional<Millis> time_;  ///< On the windows' clock.
  Millis time_of_day_ = 0;      ///< Until the first row gives the day.
  std::map<std::pair<std::size_t, Span>, Tale> windows_;
  std::vector<Change> released_;
};

template <class Story>
std::string told_story(const Explained& query, const std::string& subject) {
  Story story(query, subject);
  story.watch(*query.replay.steps(query.plan));
  return story.text();
}

}  // namespace

std::string row_story(const Explained& query, const std::string& row) {
  return told_story<RowStory>(query, row);
}

std::string window_story(const Explained& query, const std::string& time) {
  return told_story<WindowStory>(query, time);
}

}  // namespace tidemark
