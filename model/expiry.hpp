// State TTL. An operator's state is kept by key, and a key's state is gone once the clock is a whole TTL past
// its last write. The operator then starts that key afresh; what it has emitted stays.
//
// Flink expires some state entry by entry, or by timers of its own, and a retraction that meets expired state
// corrupts the result. Where that would first matter, the replay stops as NotModelled.
#pragma once

#include <map>
#include <set>

#include "model/plan.hpp"

namespace tidemark {

class Expiry {
 public:
  Expiry() = default;
  /// For the state that `node` keeps of its input `side`.
  Expiry(const Node& node, std::size_t side);

  bool is_on() const { return ttl_ > 0; }
  /// Whether keys start afresh. If not, `visit` only watches for the moment at which they would.
  bool restarts() const { return is_on() && restarts_; }

  /// The key under which the operator keeps this input row.
  Row key_of(const Row& row, const Context& now) const;

  /// Notes that the operator reads, and perhaps writes, the state of `key`. Throws NotModelled.
  void visit(const Row& key, Millis clock, bool writes);

  /// The keys whose state has gone since the last call.
  std::vector<Row> expire(Millis clock);

  bool operator==(const Expiry& other) const { return lives_ == other.lives_; }

 private:
  struct Life {
    Millis born = 0;
    Millis written = 0;

    bool operator==(const Life&) const = default;
  };

  const Node* node_ = nullptr;
  std::size_t side_ = 0;
  Millis ttl_ = 0;
  bool restarts_ = false;
  bool piecewise_ = false;  ///< Parts of a key's state can expire while the key is in use.
  std::map<Row, Life> lives_;
  std::set<std::pair<Millis, Row>> by_write_;
};

/// Called for each change that an operator receives. If its keys do not restart, this is all that TTL needs.
void watch_expiry(std::array<Expiry, 2>& expiries, std::size_t side, const Row& row, const Context& now);

/// The TTL of the state that `node` keeps of its input `side`; 0 for none.
Millis ttl_of(const Node& node, std::size_t side);

/// Whether rows of this regular join expire one by one. Under any other join, TTL is only watched.
bool forgets_rows(const Node& join);

}  // namespace tidemark
