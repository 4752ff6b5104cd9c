#include "model/expiry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/rows.hpp"
#include "model/text.hpp"

namespace tidemark {

Millis ttl_of(const Node& node, std::size_t side) {
  if (const auto* join = node.as<Join>()) {
    const auto* regular = std::get_if<Join::Regular>(&join->timing);
    return regular == nullptr ? 0 : regular->ttl[side];
  }
  return std::visit(
      [](const auto& op) -> Millis {
        if constexpr (requires { op.ttl; }) return op.ttl;
        return 0;
      },
      node.op);
}

bool forgets_rows(const Node& join) {
  return ttl_of(join, 0) + ttl_of(join, 1) > 0 && !join.as<Join>()->only_tests() &&
         std::ranges::none_of(join.inputs, &Node::updating);
}

Expiry::Expiry(const Node& node, std::size_t side) : node_(&node), side_(side), ttl_(ttl_of(node, side)) {
  if (!is_on()) return;
  const bool appends = std::ranges::none_of(node.inputs, &Node::updating);
  if (const auto* aggregate = node.as<Aggregate>()) {
    restarts_ = appends;
    piecewise_ = std::ranges::any_of(aggregate->calls, [&](const AggregateCall& call) {
      const std::string& name = call.function;
      const bool is_total = name == "COUNT" || name == "SUM" || name == "AVG" || name.starts_with("VAR") ||
                            name.starts_with("STDDEV");
      return call.distinct || name == "COLLECT" || name == "PERCENTILE" || name == "JSON_OBJECTAGG" ||
             (!appends && !is_total);
    });
  } else if (const auto* rank = node.as<Rank>()) {
    restarts_ = appends;
    piecewise_ = !appends || rank->last > 1;
  } else if (node.as<Join>() != nullptr) {
    restarts_ = forgets_rows(node);
    piecewise_ = !restarts_;
  } else {
    restarts_ = node.as<KeepFirst>() != nullptr || node.as<Scan>() != nullptr;
    piecewise_ = node.as<SetOperation>() != nullptr;
  }
}

Row Expiry::key_of(const Row& row, const Context& now) const {
  return std::visit(Overloaded{[&](const Aggregate& aggregate) { return evaluate(aggregate.keys, row, now); },
                               [&](const Join& join) {
                                 return restarts_ ? row : join_key(join, side_, row).value_or(Row());
                               },
                               [&](const auto& op) {
                                 if constexpr (requires { op.partition; }) return pick(row, op.partition);
                                 return row;
                               }},
                    node_->op);
}

void Expiry::visit(const Row& key, Millis clock, bool writes) {
  if (!is_on()) return;
  const auto found = lives_.find(key);
  if (found != lives_.end() && clock - (piecewise_ ? found->second.born : found->second.written) >= ttl_)
    throw NotModelled(
        fmt::format("state of this {} has outlived its TTL of {}, and what Flink does then is not modelled; "
                    "to replay without TTL, add --set table.exec.state.ttl=0",
                    operator_name(*node_), duration_text(ttl_)),
        node_->where);
  if (!writes) return;
  Life& life = lives_.try_emplace(key, Life{clock, clock}).first->second;
  if (restarts_) {
    by_write_.erase({life.written, key});
    by_write_.emplace(clock, key);
  }
  life.written = clock;
}

std::vector<Row> Expiry::expire(Millis clock) {
  std::vector<Row> gone;
  while (!by_write_.empty() && clock - by_write_.begin()->first >= ttl_) {
    gone.push_back(std::move(by_write_.extract(by_write_.begin()).value().second));
    lives_.erase(gone.back());
  }
  return gone;
}

void watch_expiry(std::array<Expiry, 2>& expiries, std::size_t side, const Row& row, const Context& now) {
  if (!expiries[0].is_on() && !expiries[1].is_on()) return;
  if (expiries[0].restarts() || expiries[1].restarts()) return;
  const Row key = expiries[side].key_of(row, now);
  expiries[side].visit(key, now.clock, true);
  expiries[1 - side].visit(key, now.clock, false);
}

}  // namespace tidemark
