// One way in which a run may have gone: the state of every node.
#pragma once

#include "model/evaluator/turn.hpp"

namespace tidemark {

class World {
 public:
  explicit World(const Plan& plan);

  /// Gives every node its turn, inputs first, and returns how the result changed.
  Input play(const Step& step, std::size_t number, Choices& choices);

  /// The result, as an answer shows it.
  Bag table() const;

  /// Forgets the orders and times that cannot show any more, so that worlds with one future compare equal.
  void normalise();
  bool operator==(const World& other) const { return states_ == other.states_; }

 private:
  const Plan* plan_;
  std::vector<const Node*> nodes_;
  std::vector<NodeState> states_;
};

}  // namespace tidemark
