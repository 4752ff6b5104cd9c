#include "model/evaluator/turn.hpp"

namespace tidemark {

Arrivals Turn::arrivals(std::size_t side) const {
  Arrivals all;
  for (const Row& row : inputs[side]->added) all.push_back({row, met});
  return all;
}

const Arrivals& Turn::admit_all(std::size_t side) const {
  for (const Row& row : inputs[side]->removed) retract(state.admitted[side], row);
  std::ranges::move(arrivals(side), std::back_inserter(state.admitted[side]));
  return state.admitted[side];
}

const Bag& Turn::settle(const Bag& rows) const {
  state.settled.append_range(rows);
  return state.settled;
}

Arrivals take_if(Arrivals& arrivals, const std::function<bool(const Arrival&)>& test) {
  Arrivals taken;
  Arrivals left;
  for (Arrival& arrival : arrivals) (test(arrival) ? taken : left).push_back(std::move(arrival));
  arrivals = std::move(left);
  return taken;
}

bool retract(Arrivals& arrivals, const Row& row) {
  const auto oldest = std::ranges::find(arrivals, row, &Arrival::row);
  if (oldest == arrivals.end()) return false;
  arrivals.erase(oldest);
  return true;
}

std::vector<Arrivals> group_by(const Arrivals& arrivals, const std::function<Row(const Arrival&)>& key) {
  std::map<Row, std::size_t> places;
  std::vector<Arrivals> groups;
  for (const Arrival& arrival : arrivals) {
    const auto [place, is_new] = places.try_emplace(key(arrival), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(arrival);
  }
  return groups;
}

void shuffle_within(Arrivals& arrivals, const std::function<Row(const Arrival&)>& key, Choices& choices) {
  choices.shuffle(arrivals, [&](const Arrival& a, const Arrival& b) { return key(a) == key(b); });
}

}  // namespace tidemark
