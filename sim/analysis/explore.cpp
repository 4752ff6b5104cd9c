// A search in layers, by the number of rows that have arrived. Of the schedules that reach the same state,
// only the simplest goes on.
#include "sim/analysis/explore.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <ranges>

#include "model/source.hpp"
#include "sim/analysis/fingerprint.hpp"

namespace tidemark {
namespace {

struct GivenRow {
  Step step;
  Millis instant = no_watermark;
  Millis proposal = no_watermark;  ///< The watermark that it allows.
  Millis clock = 0;
  bool keeps_order = false;
};

/// A move is the place of a row, or the complement of a table's number for its watermark.
struct Itinerary {
  std::vector<int> moves;
  std::pair<std::size_t, std::size_t> cost;  ///< Pairs of rows out of their given order, and watermarks.
};

/// Where an itinerary has led.
struct Standing {
  std::vector<bool> arrived;
  std::vector<Millis> proposed;  ///< By table.
  std::vector<Millis> sent;
  Millis clock = 0;
};

class Explorer {
 public:
  Explorer(const Plan& plan, const std::vector<Step>& steps, const ExploreOptions& options)
      : plan_(plan), options_(options), printer_(plan_) {
    use_watermark_steps(plan_);
    Millis clock = 0;
    for (const Step& step : steps) take(plan, step, clock = clock_after(step, clock));
    if (rows_.size() > max_explored_rows)
      throw BadInput(
          fmt::format("explore takes at most {} rows, and can prove something of about ten; for a longer "
                      "stream, try sweep with --disorder",
                      max_explored_rows));
    last_clock_ = clock;
  }

  Exploration run() {
    Itinerary given;
    Standing along{std::vector<bool>(rows_.size())};
    for (int row = 0; row < std::ssize(rows_); ++row) {
      given.moves.push_back(row);
      result_.has_given_order = result_.has_given_order && may_arrive(along, row);
      along.arrived[row] = true;
    }
    if (ends_ && !play(given, true, printer_, [](const Simulator&) {}))
      decisive_ = printer_.decisive_watermarks();
    if (!search()) sample();

    std::vector<std::pair<Itinerary, Ending>> found;
    for (auto& [result, itinerary] : endings_)
      found.emplace_back(itinerary, Ending{result.first, result.second});
    std::ranges::stable_sort(found, {}, [](const auto& each) { return each.first.cost; });
    const bool has_reals = std::ranges::any_of(
        plan_.root.columns, [](const Column& column) { return column.type.is_floating(); });
    for (auto& [itinerary, ending] : found) {
      const auto is_same = [&ending = ending](const Ending& other) {
        return other.fails == ending.fails && same_bag(other.table, ending.table);
      };
      if (has_reals && std::ranges::any_of(result_.endings, is_same)) continue;
      follow(itinerary,
             !ending.fails || std::ranges::count_if(itinerary.moves, [](int move) { return move >= 0; }) ==
                                  std::ssize(rows_),
             [&steps = ending.steps](const Step& step) { steps.push_back(step); });
      for (const int move : itinerary.moves)
        if (move >= 0) ending.rows.push_back(move);
      result_.endings.push_back(std::move(ending));
    }
    return std::move(result_);
  }

 private:
  using Layer = absl::flat_hash_map<std::vector<std::int64_t>, std::size_t>;

  void take(const Plan& declared, const Step& step, Millis clock) {
    if (step.kind == Step::End) ends_ = true;
    if (step.kind == Step::Watermark) {
      const auto before = std::ranges::find_if(
          std::views::reverse(rows_), [&](const GivenRow& row) { return row.step.table == step.table; });
      if (before == rows_.rend())
        prelude_.push_back(step);
      else
        before->proposal = std::max(before->proposal, step.time);
    }
    if (step.kind != Step::Change) return;
    const Table& table = declared.tables[step.table];
    rows_.push_back({step, instant_of(declared, {step}),
                     WatermarkRule(declared).after(step, {no_watermark, clock}), clock,
                     table.mode != Table::Append || table.looked_up});
  }

  /// Gives each step of the itinerary to `take_step`, and with `to_end` those that follow its last row.
  template <class Take>
  Standing follow(const Itinerary& itinerary, bool to_end, Take take_step) const {
    const std::vector<Millis> none(plan_.tables.size(), no_watermark);
    Standing at{std::vector<bool>(rows_.size()), none, none};
    const auto tick = [&](Millis clock) {
      if (clock > at.clock) take_step(Step{.kind = Step::Clock, .time = at.clock = clock});
    };
    const auto send = [&](std::size_t table) {
      if (at.proposed[table] > at.sent[table])
        take_step(Step{.kind = Step::Watermark, .table = table, .time = at.sent[table] = at.proposed[table]});
    };
    for (const Step& step : prelude_) take_step(step);
    for (const int move : itinerary.moves) {
      if (move < 0) {
        send(~move);
        continue;
      }
      const GivenRow& row = rows_[move];
      tick(row.clock);
      take_step(row.step);
      at.arrived[move] = true;
      at.proposed[row.step.table] = std::max(at.proposed[row.step.table], row.proposal);
    }
    if (to_end) tick(last_clock_);
    if (to_end && ends_) take_step(Step{.kind = Step::End});
    for (std::size_t table = 0; to_end && !ends_ && table < none.size(); ++table) send(table);
    return at;
  }

  /// Replays it from the start, and says why if the query fails.
  template <class Look>
  std::optional<std::string> play(const Itinerary& itinerary, bool to_end, Observer& observer, Look look) {
    ++replays_;
    Simulator simulator(plan_, observer);
    try {
      standing_ = follow(itinerary, to_end, [&](const Step& step) { simulator.play(step); });
    } catch (const QueryFailure& failure) {
      return failure.what();
    }
    look(simulator);
    return {};
  }

  /// Watermarks that close the same windows are alike.
  Millis likeness(Millis watermark) const {
    return decisive_ ? std::ranges::upper_bound(*decisive_, watermark) - decisive_->begin() : watermark;
  }

  bool may_arrive(const Standing& at, std::size_t place) const {
    const GivenRow& row = rows_[place];
    for (std::size_t other = 0; other < rows_.size() && !at.arrived[place]; ++other) {
      const GivenRow& waiting = rows_[other];
      if (at.arrived[other]) continue;
      const bool is_lookup =
          plan_.tables[waiting.step.table].looked_up || plan_.tables[row.step.table].looked_up;
      if (other < place && (is_lookup || (row.keeps_order && waiting.step.table == row.step.table)))
        return false;
      if (options_.disorder && !row.keeps_order && !waiting.keeps_order && waiting.instant != no_watermark &&
          row.instant > waiting.instant + *options_.disorder)
        return false;
    }
    return !at.arrived[place];
  }

  std::vector<Itinerary> continuations(const Itinerary& from, bool by_rows) const {
    const Standing at = follow(from, false, [](const Step&) {});
    std::vector<Itinerary> all;
    const auto add = [&](int move, std::size_t passed) {
      all.push_back({from.moves, {from.cost.first + passed, from.cost.second + (move < 0 ? 1 : 0)}});
      all.back().moves.push_back(move);
    };
    for (std::size_t row = 0, passed = 0; by_rows && row < rows_.size(); passed += at.arrived[row++] ? 0 : 1)
      if (may_arrive(at, row)) add(static_cast<int>(row), passed);
    for (std::size_t table = 0; !by_rows && table < at.sent.size(); ++table)
      if (likeness(at.proposed[table]) > likeness(at.sent[table])) add(~static_cast<int>(table), 0);
    return all;
  }

  void note_ending(Bag table, std::optional<std::string> fails, const Itinerary& itinerary) {
    const auto [entry, is_new] = endings_.try_emplace({std::move(table), std::move(fails)}, itinerary);
    if (itinerary.cost < entry->second.cost) entry->second = itinerary;
  }

  void finish(const Itinerary& itinerary) {
    TableKeeper keeper(plan_);
    const std::optional<std::string> fails = play(itinerary, true, keeper, [](const Simulator&) {});
    note_ending(fails ? Bag() : sorted_rows(keeper.take()), fails, itinerary);
  }

  /// Says whether it is the simplest way yet to its state.
  bool visit(const Itinerary& itinerary, Layer& places, std::vector<Itinerary>& layer) {
    std::vector<std::int64_t> print;
    printer_.restart();
    if (const auto fails = play(itinerary, false, printer_,
                                [&](const Simulator& simulator) { printer_.write(simulator, print); })) {
      note_ending({}, fails, itinerary);
      return false;
    }
    for (std::size_t row = 0; row < rows_.size(); ++row)
      if (standing_.arrived[row]) print.push_back(static_cast<std::int64_t>(row));
    for (const Millis watermark : standing_.sent) print.push_back(likeness(watermark));
    const auto [place, is_new] = places.try_emplace(std::move(print), layer.size());
    if (is_new) layer.push_back(itinerary);
    if (!is_new && itinerary.cost >= layer[place->second].cost) return false;
    layer[place->second] = itinerary;
    return true;
  }

  /// False if it is past the limit.
  bool search() {
    std::vector<Itinerary> layer(1);
    for (std::size_t count = 0; count < rows_.size(); ++count) {
      Layer places;
      std::vector<Itinerary> next;
      for (const Itinerary& from : layer)
        for (const Itinerary& each : continuations(from, true)) {
          if (replays_ > options_.limit) return false;
          visit(each, places, next);
        }
      for (std::vector<Itinerary> pending = next; !pending.empty();) {
        if (replays_ > options_.limit) return false;
        const std::vector<Itinerary> marked = continuations(pending.back(), false);
        pending.pop_back();
        for (const Itinerary& each : marked)
          if (visit(each, places, next)) pending.push_back(each);
      }
      layer = std::move(next);
      result_.states += layer.size();
    }
    for (const Itinerary& each : layer) finish(each);
    return true;
  }

  /// From schedules that are nearly as given to those that are anything at all.
  void sample() {
    std::mt19937_64 random(options_.seed);
    const std::size_t size = rows_.size();
    result_.samples = std::clamp<std::size_t>(100'000'000 / (size * size * size + 1), 2,
                                              std::max<std::size_t>(options_.limit / 50, 100));
    for (std::size_t turn = 0; turn < result_.samples; ++turn) {
      const std::size_t reach = 1 + turn / 2 % size;
      Itinerary itinerary;
      for (std::size_t count = 0; count < size; ++count) {
        std::vector<Itinerary> choices = continuations(itinerary, true);
        if (choices.empty())
          throw BadInput("--disorder allows no order that keeps the lookup table's rows in their places");
        itinerary = std::move(choices[random() % std::min(reach, choices.size())]);
        while (!(choices = continuations(itinerary, false)).empty() && (turn % 2 == 0 || random() % 2 == 0))
          itinerary = std::move(choices[random() % choices.size()]);
      }
      finish(itinerary);
    }
  }

  Plan plan_;
  ExploreOptions options_;
  Fingerprinter printer_;
  std::vector<GivenRow> rows_;
  std::vector<Step> prelude_;
  bool ends_ = false;
  Millis last_clock_ = 0;
  std::optional<std::vector<Millis>> decisive_;

  Standing standing_;  ///< After the last replay.
  std::size_t replays_ = 0;
  std::map<std::pair<Bag, std::optional<std::string>>, Itinerary> endings_;
  Exploration result_;
};

}  // namespace

Exploration explore(const Plan& plan, const std::vector<Step>& steps, const ExploreOptions& options) {
  return Explorer(plan, steps, options).run();
}

}  // namespace tidemark
