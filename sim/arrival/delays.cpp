// Random delays. They use only arithmetic that IEEE 754 defines exactly, so a seed means the same everywhere.
#include <algorithm>
#include <cmath>
#include <random>

#include "sim/arrival/links.hpp"

namespace tidemark {
namespace {

class DelayDice {
 public:
  explicit DelayDice(std::uint64_t seed) : random_(seed) {}

  bool hits(Share share) { return share > 0 && random_() % all_rows < share; }
  Millis up_to(Millis bound) {
    return static_cast<Millis>(random_() % static_cast<std::uint64_t>(bound + 1));
  }

  Millis draw(Delays::Distribution distribution, Millis mean) {
    if (distribution == Delays::Uniform) return up_to(2 * mean);
    // The heavy tail is Pareto's with shape 2, moved to start at 0: a hundredth of it is over 9 times the
    // mean.
    const double times_mean =
        distribution == Delays::Exponential ? exponential() : 1 / std::sqrt(fraction()) - 1;
    constexpr double longest = 36'500.0 * one_day;
    return static_cast<Millis>(std::min(times_mean * static_cast<double>(mean), longest));
  }

 private:
  /// Above 0, and at most 1.
  double fraction() { return std::ldexp(static_cast<double>((random_() >> 11) + 1), -53); }

  /// Von Neumann's method needs no logarithm: it takes a number that starts a falling run of odd length.
  double exponential() {
    for (int whole = 0;; ++whole) {
      const double first = fraction();
      bool odd = true;
      double last = first;
      double next = fraction();
      while (next < last) {
        odd = !odd;
        last = next;
        next = fraction();
      }
      if (odd) return whole + first;
    }
  }

  std::mt19937_64 random_;
};

/// A row sets out at its arrival, or else at the largest event time so far.
class DelayScheduler {
 public:
  DelayScheduler(const Plan& plan, Delays delays, std::vector<std::string> partitions, std::uint64_t seed)
      : plan_(plan), delays_(std::move(delays)), partitions_(std::move(partitions)), dice_(seed) {
    if (partitions_.empty()) partitions_.emplace_back();
    for (const std::string& name : partitions_)
      lags_.push_back(delays_.lags.contains(name) ? delays_.lags.at(name) : 0);
    std::ranges::stable_sort(delays_.outages, {}, &Delays::Outage::start);
  }

  DueTime operator()(Record& record) {
    now_ = std::max(now_, instant_of(plan_, record));
    if (now_ == no_watermark) return {now_, now_};
    if (start_ == no_watermark) start_ = now_;
    Millis due = now_ + lags_[record.partition];
    if (delays_.disorder > 0) due += dice_.up_to(delays_.disorder);
    if (delays_.mean > 0) due += dice_.draw(delays_.distribution, delays_.mean);
    if (dice_.hits(delays_.stragglers)) due += delays_.straggle;
    for (const Delays::Outage& outage : delays_.outages)
      if (due >= start_ + outage.start &&
          (outage.partition.empty() || outage.partition == partitions_[record.partition]))
        due = std::max(due, start_ + outage.start + outage.length);
    record.arrival = due;
    return {due, now_};
  }

 private:
  const Plan& plan_;
  Delays delays_;
  std::vector<std::string> partitions_;
  std::vector<Millis> lags_;
  DelayDice dice_;
  Millis start_ = no_watermark;
  Millis now_ = no_watermark;
};

}  // namespace

OpenFeed delayed_feed(const Plan& plan, OpenFeed input, const Delays& delays,
                      const std::vector<std::string>& partitions, std::uint64_t seed) {
  if (delays.duplicates > 0)
    input = edited_feed(input, [share = delays.duplicates, dice = DelayDice(~seed)](const Record&) mutable {
      return dice.hits(share) ? 2 : 1;
    });
  return reordered_feed(input, DelayScheduler(plan, delays, partitions, seed));
}

}  // namespace tidemark
