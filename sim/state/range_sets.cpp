#include "sim/state/range_sets.hpp"

#include <tuple>

namespace tidemark {

void RangeSets::add(Number set, Number number, ValueRange range) {
  if (set >= roots_.size()) roots_.resize(set + 1, no_number);
  while (number >= nodes_.extent()) nodes_.take();
  const Value furthest = range.high;
  nodes_[number] = {std::move(range), furthest, ++arrivals_};
  roots_[set] = with(roots_[set], number);
}

void RangeSets::erase(Number set, Number number) {
  roots_[set] = without(roots_[set], number);
  nodes_[number] = {};
}

Number RangeSets::with(Number top, Number number) {
  if (top == no_number) return number;
  const std::size_t side = side_for(top, number);
  const Number child = with(nodes_[top].children[side], number);
  if (lies_above(child, top))
    return adopting(child, 1 - side, adopting(top, side, nodes_[child].children[1 - side]));
  nodes_[top].children[side] = child;
  extend(nodes_[top].furthest, nodes_[number].range.high);
  return top;
}

Number RangeSets::without(Number top, Number number) {
  const std::array<Number, 2>& children = nodes_[top].children;
  if (top == number) return united(children[0], children[1]);
  const std::size_t side = side_for(top, number);
  return adopting(top, side, without(children[side], number));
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
    if (each != no_number) extend(node.furthest, nodes_[each].furthest);
  return top;
}

std::size_t RangeSets::side_for(Number top, Number number) const {
  const auto place = [&](Number each) { return std::tie(nodes_[each].range.low, nodes_[each].arrival); };
  return place(number) < place(top) ? 0 : 1;
}

bool RangeSets::lies_above(Number a, Number b) const {
  const auto priority = [&](Number each) { return mix_hash(mix_hash(0, arrival(each)), 0); };
  return priority(a) > priority(b);
}

}  // namespace tidemark
