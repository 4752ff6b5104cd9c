// Which source rows made a result. It watches what enters each operator, and finds among that what an output
// stands on: a group's rows, a frame, the two halves of a pair.
#pragma once

#include "sim/analysis/shape.hpp"

namespace tidemark {

/// The marks of source rows, sorted.
using Origins = std::vector<std::size_t>;

/// Pass an observer's `entering` and `late` on to it. It keeps only what stems from marked rows.
class Lineage : public Observer {
 public:
  explicit Lineage(const Plan& plan);

  /// Before each step: the mark of its row, if that is to be followed.
  void mark(std::optional<std::size_t> mark) { mark_ = mark; }
  /// For a row that the query is adding to its result.
  Origins of_result(const Row& row) { return of_output(plan_.root, row); }
  /// For the row that `node` received last.
  const Origins& of_input(const Node& node) const { return nodes_[node.id].last; }

  bool traces() const override { return true; }
  void entering(const Node& node, std::size_t side, Op op, const Row& row, const Context& now) override;
  void late(const LateRow& row) override;

 private:
  struct Entry {
    Row row;
    Origins origins;
    Millis time = 0;  ///< For sessions and frames.
  };
  using Entries = std::vector<Entry>;
  struct Inputs {
    std::array<std::map<Row, Entries>, 2> sides;
    Origins last;
    Entries* last_entries = nullptr;
  };

  std::vector<Row> shelves_for(const Node& node, const Row& row, const Context& now) const;
  Origins of_output(const Node& node, const Row& row);

  const Plan& plan_;
  std::vector<Inputs> nodes_;  ///< By Node::id.
  std::optional<std::size_t> mark_;
};

}  // namespace tidemark
