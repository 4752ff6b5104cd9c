// What a replay reports as it goes.
#pragma once

#include "model/changelog.hpp"

namespace tidemark {

/// A change that came too late for an operator. The references last for the call only.
struct LateRow {
  const Node& node;
  const Row& row;  ///< As that operator's input has it.
  Millis watermark;
  std::vector<Span> missed;  ///< Its closed windows; none if the operator has no windows.
  bool dropped;              ///< It counts nowhere. Otherwise it still counts in its open windows.
};

class Observer {
 public:
  virtual ~Observer() = default;

  /// A change of the result.
  virtual void changed(Op /*op*/, const Row& /*row*/) {}
  virtual void late(const LateRow& /*row*/) {}
  /// A window that held rows has closed. Each key's session is a window of its own.
  virtual void closed(const Node& /*node*/, Span /*window*/) {}
  /// Flink's result at this point depends on when it happens to clean its state.
  virtual void unspecified(const Node& /*node*/, std::string_view /*what*/) {}

  /// Whether it wants to hear of `entering`, which slows the replay. Asked once, at the start.
  virtual bool traces() const { return false; }
  /// Input `side` gives `node` a change. All that the node makes of it is reported before the next.
  virtual void entering(const Node& /*node*/, std::size_t /*side*/, Op /*op*/, const Row& /*row*/,
                        const Context& /*now*/) {}
};

}  // namespace tidemark
