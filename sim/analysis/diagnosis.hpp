// What went wrong in a replay, as facts. It takes one pass, and keeps a few examples of each.
#pragma once

#include "sim/analysis/watch.hpp"

namespace tidemark {

struct LateExample {
  RowPlace place;
  const Node* node = nullptr;
  Row row;  ///< The source's if the node `takes_source_rows`, and else the node's own input.
  Millis watermark = 0;
  RowPlace raiser;
  std::vector<Span> missed;
  bool dropped = false;
};

/// One row jumped ahead of the stream, which then went on where it was.
struct TimeJump {
  RowPlace place;
  Millis time = 0;
  Millis from = 0;  ///< Where the stream stood.
  std::size_t followers = 0;
  std::size_t companions = 0;  ///< Later rows that lie ahead too.
  std::size_t late = 0;        ///< Rows that were late under its watermark.
};

/// The longest that one partition, or one table of several, kept the watermark behind the others'.
struct Stall {
  std::size_t table = 0;
  std::optional<std::size_t> partition;
  Millis length = 0;  ///< In event time.
  std::optional<RowPlace> last_row;
  RowPlace until;
  bool silent = false;  ///< Otherwise its rows kept coming, with old times.
  bool lasts = false;   ///< It still held when the input stopped.
};

/// What the rows of one table say of its event time.
struct TimeSurvey {
  std::size_t rows = 0;
  Millis newest = no_watermark;
  std::optional<Millis> delay;  ///< Of its watermark, if that is the same for every row.
  std::size_t like_seconds =
      0;  ///< Rows of early 1970, whose milliseconds would be a recent time as seconds.
  RowPlace first_like_seconds;
  Millis its_time = 0;
};

struct Diagnosis {
  std::size_t rows = 0;
  std::size_t late = 0;
  std::size_t dropped = 0;
  std::vector<LateExample> examples;  ///< The first that were dropped, and the first that were not.
  Millis shortfall = 0;               ///< So much more delay would have kept every late row.

  // Of the rows of tables with a watermark for each partition.
  std::size_t late_at_home = 0;  ///< Late under their own partition's watermark.
  std::size_t overtaken = 0;     ///< Late only because the watermark went on without their partition.
  std::size_t spared = 0;  ///< Behind their own partition's watermark, but another partition was slower.
  RowPlace first_overtaken;
  RowPlace first_spared;

  std::size_t splitting = 0;  ///< Rows that were not late, though a session that they belong to had closed.
  RowPlace first_splitting;

  std::optional<TimeJump> jump;
  std::vector<Stall> stalls;
  std::vector<TimeSurvey> tables;
  std::vector<OperatorState> waiting;  ///< What only the end of input releases.

  std::optional<std::string> failure;
  RowPlace failed_at;
  Step failed_step;
};

/// `declared` is `plan` with the watermarks that the script gives it.
Diagnosis diagnose(const Plan& plan, const Plan& declared, const ArrivalChain& arrival, std::size_t examples);

}  // namespace tidemark
