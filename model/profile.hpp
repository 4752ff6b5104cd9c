// The choices on which correct engines differ. The defaults are Flink's.
#pragma once

#include <string>

namespace tidemark {

struct Profile {
  std::string name = "flink";
  /// Keep-first deduplication on event time waits for the watermark, and drops late rows. Before 2.0, Flink
  /// emitted at once and revised its result when an earlier row came.
  bool keep_first_waits = true;
};

}  // namespace tidemark
