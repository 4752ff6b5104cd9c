// Tells when two partial replays have the same future.
//
// That is so when every operator holds the same rows and has given out the same. A fingerprint lists them,
// and forgets the order in which they came wherever no result can depend on it. Each operator has its own
// rule for which of its inputs are *peers*, whose order matters; in doubt, all are.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "sim/analysis/shape.hpp"
#include "sim/simulator.hpp"

namespace tidemark {

/// Observes one replay after another. Equal rows get equal numbers in all of them.
class Fingerprinter : public Observer {
 public:
  explicit Fingerprinter(const Plan& plan);

  void restart() { entries_.clear(); }
  /// Appends the fingerprint of the replay so far.
  void write(const Simulator& simulator, std::vector<std::int64_t>& print);
  /// The watermarks that close a window of any row so far, if no other watermark can matter.
  std::optional<std::vector<Millis>> decisive_watermarks() const;

  bool traces() const override { return true; }
  void entering(const Node& node, std::size_t side, Op op, const Row& row, const Context& now) override;
  void late(const LateRow& row) override;
  void changed(Op op, const Row& row) override;

 private:
  using Id = std::int32_t;

  /// What is worked out once for each distinct input of an operator.
  struct Facts {
    Id item = 0;
    Id peers = 0;
    Id group = 0;
    Id slice = 0;
    Millis start = 0;                  ///< Of its own session.
    std::vector<Millis> closings;      ///< Of its fixed windows.
    Millis behind_from = end_of_time;  ///< Under this watermark it waits for the next, or is not kept.
  };
  struct Rule {
    bool in_sequence = false;  ///< All inputs are peers, and the times that they met count.
    bool shows_order = false;  ///< An operator above depends on the order of its outputs.
    std::array<absl::flat_hash_map<Row, std::unique_ptr<Facts>, RowHash>, 2> facts;
  };
  struct Entry {
    std::size_t node = 0;
    Id peers = 0;
    Id item = 0;
    bool retracts = false;
    const Facts* facts = nullptr;
    Context met;
  };

  void set_rules(const Node& node, bool shows_order);
  Id number(const Row& row);
  const Facts& facts_of(const Node& node, std::size_t side, const Row& row, const Context& now);
  void record(const Entry& entry, bool cancels);
  void note_output(const Node& node, const Row& row);

  const Plan& plan_;
  std::vector<const Node*> nodes_;
  std::vector<Rule> rules_;  ///< By Node::id.
  absl::flat_hash_map<Row, Id, RowHash> numbers_;
  std::vector<Entry> entries_;
};

}  // namespace tidemark
