// The part of a query above its window aggregate, where that treats each window for itself.
#pragma once

#include "sim/stages/stage.hpp"

namespace tidemark {

/// The aggregate of fixed windows under `root`, if only filters and projections lie between, and for TUMBLE
/// rankings within its windows.
const Node* aggregate_under(const Node& root);

class Superstructure : private Observer {
 public:
  /// `plan` has such an aggregate.
  explicit Superstructure(const Plan& plan);

  /// Otherwise each row of the aggregate gives at most one result, whatever the other rows are.
  bool ranks() const { return ranks_; }

  void add(const Row& row);
  /// What the query makes of the rows that were added since the last call.
  Bag results();

 private:
  void changed(Op /*op*/, const Row& row) override { results_.push_back(row); }

  Runtime runtime_;
  std::vector<StagePointer> stages_;  ///< Each before its consumer.
  bool ranks_ = false;
  Bag results_;
};

}  // namespace tidemark
