#include "cli/arrival_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/files.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// Binds an option whose value has two parts, such as 1%:10min.
void two_parts(Options& options, const std::string& name, const std::string& value, char separator,
               const std::function<void(const std::string&, const std::string&)>& take,
               const std::string& help) {
  options.each(
      name, value,
      [=](const std::string& text) {
        const std::size_t at = text.rfind(separator);
        if (at == std::string::npos) throw BadInput(fmt::format("{} takes {}, not '{}'", name, value, text));
        take(text.substr(0, at), text.substr(at + 1));
      },
      help);
}

void declare_delays(Options& options, Delays& delays) {
  options.each(
      "--disorder", "DURATION",
      [&](const std::string& text) { delays.disorder = option_duration("--disorder", text); },
      "Hold each row up for a random time of at most this");
  two_parts(
      options, "--latency", "uniform|exponential|heavy-tailed:MEAN", ':',
      [&](const std::string& shape, const std::string& mean) {
        const std::vector<std::string> shapes = {"uniform", "exponential", "heavy-tailed"};
        const auto found = std::ranges::find(shapes, shape);
        if (found == shapes.end())
          throw BadInput(fmt::format("--latency takes {}, not '{}'", fmt::join(shapes, ", "), shape));
        delays.distribution = static_cast<Delays::Distribution>(found - shapes.begin());
        delays.mean = option_duration("--latency", mean);
      },
      "Hold each row up for a time drawn from this distribution");
  two_parts(
      options, "--stragglers", "SHARE:DURATION", ':',
      [&](const std::string& share, const std::string& delay) {
        delays.stragglers = option_share("--stragglers", share);
        delays.straggle = option_duration("--stragglers", delay);
      },
      "Hold some rows up for long, as in 1%:10min");
  options.each(
      "--duplicates", "SHARE",
      [&](const std::string& text) { delays.duplicates = option_share("--duplicates", text); },
      "Send some rows twice, as in 0.5%");
  two_parts(
      options, "--outage", "[PARTITION=]START+LENGTH", '+',
      [&](const std::string& start, const std::string& length) {
        const std::size_t equals = start.rfind('=');
        delays.outages.push_back({equals == std::string::npos ? "" : start.substr(0, equals),
                                  option_duration("--outage", start.substr(equals + 1)),
                                  option_duration("--outage", length)});
      },
      "Hold rows back from START after the first, and send them in a burst");
  two_parts(
      options, "--lag", "PARTITION=DURATION", '=',
      [&](const std::string& partition, const std::string& lag) {
        delays.lags[partition] = option_duration("--lag", lag);
      },
      "Hold all the rows of a partition up");
}

void take_watermark_pace(ArrivalOptions& arrival, const std::string& text) {
  const std::size_t unit = text.find("row");
  const std::string_view count = trim_blanks(std::string_view(text).substr(0, unit));
  arrival.rows_per_watermark =
      unit == std::string::npos || count.empty() ? 1 : parse_number<std::size_t>(count).value_or(0);
  arrival.watermark_period = unit == std::string::npos ? option_duration("--watermark-every", text) : 0;
  if (arrival.rows_per_watermark == 0 || text.empty() || is_ascii_digit(text.back()))
    throw BadInput(fmt::format(
        "--watermark-every takes a count such as 100rows or a time such as 200ms, not '{}'", text));
}

}  // namespace

Share option_share(const std::string& option, std::string_view text) {
  const auto number =
      text.ends_with('%') ? parse_number<double>(text.substr(0, text.size() - 1)) : std::nullopt;
  const double millionths = number.value_or(-1) * (all_rows / 100.0);
  if (std::isnan(millionths) || millionths < 0 || millionths > all_rows ||
      (millionths > 0 && millionths < 0.999))
    throw BadInput(fmt::format("{} takes 0%, or a share from 0.0001% to 100%, not '{}'", option, text));
  return std::llround(millionths);
}

void declare_arrival(Options& options, ArrivalOptions& arrival) {
  declare_delays(options, arrival.delays);
  options.number("--seed", arrival.seed, "The seed of the random delays");
  options.number("--partitions", arrival.partitions, "Share each table's rows among this many partitions");
  options.text("--partition-by", "COLUMN", arrival.partition_column,
               "Give each value of this column a partition");
  options.duration("--idle-timeout", arrival.idle_timeout,
                   "How long a silent partition holds the watermark back");
  options.flag("--shared-watermark", arrival.shared_watermark,
               "Keep one watermark for all partitions, not one each");
  options.flag("--line-order", arrival.line_order, "Replay a Kafka dump as its lines stand");
  options.each(
      "--watermark-every", "Nrows|DURATION",
      [&](const std::string& text) { take_watermark_pace(arrival, text); },
      "Send the watermark every few rows, or by the clock; after each row by default");
}

}  // namespace tidemark
