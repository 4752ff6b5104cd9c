#include "sim/state/range_sets.hpp"

namespace tidemark {

void RangeSets::add(Number set, Number number, ValueRange range) {
  if (set >= roots_.size()) roots_.resize(set + 1, no_number);
  if (number >= node_of_.size()) node_of_.resize(number + 1);
  const Number node = node_of_[number] = nodes_.take();
  const Value furthest = range.high;
  nodes_[node] = {std::move(range), furthest, {++arrivals_, number}};
  roots_[set] = with(roots_[set], node);
}

void RangeSets::erase(Number set, Number number) {
  roots_[set] = without(roots_[set], node_of_[number]);
  nodes_.give_back(node_of_[number]);
}

Number RangeSets::with(Number top, Number node) {
  if (top == no_number) return node;
  const std::size_t side = side_for(top, node);
  const Number child = with(nodes_[top].children[side], node);
  if (child == node && lies_above(child, top))
    return adopting(child, 1 - side, adopting(top, side, nodes_[child].children[1 - side]));
  nodes_[top].children[side] = child;
  ValueRange::raise(nodes_[top].furthest, nodes_[node].range.high);
  return top;
}

Number RangeSets::without(Number top, Number node) {
  const std::array<Number, 2>& children = nodes_[top].children;
  if (top == node) return united(children[0], children[1]);
  const std::size_t side = side_for(top, node);
  return adopting(top, side, without(children[side], node));
}

Number RangeSets::united(Number earlier, Number later) {
  if (earlier == no_number) return later;
  if (later == no_number) return earlier;
  return lies_above(earlier, later) ? adopting(earlier, 1, united(nodes_[earlier].children[1], later))
                                    : adopting(later, 0, united(earlier, nodes_[later].children[0]));
}

Number RangeSets::adopting(Number top, std::size_t side, Number child) {
  TreeNode& node = nodes_[top];
  node.children[side] = child;
  node.furthest = node.range.high;
  for (const Number each : node.children)
    if (each != no_number) ValueRange::raise(node.furthest, nodes_[each].furthest);
  return top;
}

std::size_t RangeSets::side_for(Number top, Number node) const {
  const std::weak_ordering order = nodes_[node].range.low <=> nodes_[top].range.low;
  return order < 0 || (order == 0 && arrival(node) < arrival(top)) ? 0 : 1;
}

bool RangeSets::lies_above(Number a, Number b) const {
  const auto priority = [&](Number each) { return mix_hash(mix_hash(0, arrival(each)), 0); };
  return priority(a) > priority(b);
}

}  // namespace tidemark
