#include "properties/signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "io/files.hpp"
#include "model/text.hpp"
#include "properties/features.hpp"

namespace tidemark {
namespace {

using Traits = std::set<std::string>;

constexpr const char* for_a_while = " for a while";

std::string symptom_of(const Trial& trial) {
  if (trial.verdict != Verdict::Wrong) return fmt::format("{}: {}", to_string(trial.verdict), trial.cause());
  if (!trial.difference) return "breaks " + trial.cause();
  if (trial.difference->kind == Difference::Failure) return "does not fail";
  if (trial.difference->kind != Difference::Tables) return "other changes";
  const Difference& difference = trial.lasting ? *trial.lasting : *trial.difference;
  const std::size_t due = difference.expected.size();
  const std::size_t given = difference.actual.size();
  const std::string symptom = given < due ? "missing rows" : given > due ? "extra rows" : "wrong values";
  return trial.lasting ? symptom : symptom + for_a_while;
}

bool is_operator(const std::string& kind) { return !kind.empty() && kind != "append-input"; }

void add_details(Traits& traits, const Node& node, const std::string& kind) {
  const auto add_if = [&](bool present, std::string_view detail) {
    if (present) traits.insert(fmt::format("{}: {}", kind, detail));
  };
  if (const Window* window = window_in(node)) {
    add_if(window->kind == Window::Hop || window->kind == Window::Cumulate, "overlapping");
    add_if(window->kind == Window::Cumulate || window->kind == Window::Session, to_string(window->kind));
    add_if(window->offset != 0, "offset");
    add_if(window->zoned, "local time");
    add_if(window->processing, "processing time");
  }
  for (const AggregateCall& call : calls_in(node)) {
    add_if(call.function != "COUNT", call.function);
    add_if(call.distinct, "DISTINCT");
    add_if(call.filter.has_value(), "FILTER");
  }
  add_if(node.as<KeepFirst>() != nullptr, "keep first");
  if (const auto* rank = node.as<Rank>()) {
    add_if(rank->last > 1, "several places");
    add_if(rank->first > 1, "offset");
    add_if(rank->numbered, "numbered");
    add_if(rank->window && rank->ties != Rank::Unspecified, "by time");
  }
  if (const auto* over = node.as<Over>()) {
    add_if(over->by_rows, "ROWS");
    add_if(over->preceding.has_value(), "bounded");
  }
  if (const auto* join = node.as<Join>()) {
    add_if(join->pads(0) || join->pads(1), "outer");
    add_if(join->kind == Join::Full, "FULL");
    add_if(join->kind == Join::Anti, "anti");
  }
  if (const auto* operation = node.as<SetOperation>()) {
    add_if(operation->kind == SetOperation::Except, "EXCEPT");
    add_if(operation->all, "ALL");
  }
  if (const auto* unnest = node.as<Unnest>()) add_if(unnest->outer, "outer");
}

/// Which condition a shrunk filter is left with is chance, unless the query has little else.
bool is_telling(const Expr& expr, bool only_rows) {
  if (expr.kind != Expr::Call) return false;
  const bool named =
      std::isalpha(static_cast<unsigned char>(expr.function[0])) != 0 && expr.type.kind != Type::Boolean;
  return only_rows || (named && expr.function != "CAST");
}

Traits traits_of(const Sample& sample) {
  const Plan& plan = *sample.plan;
  const std::vector<std::string> situations = sample.situations.telling().names();
  Traits traits(situations.begin(), situations.end());
  const bool only_rows = below_row_operators(plan.root).as<Scan>() != nullptr;
  for (const Node* node : nodes_of(plan.root)) {
    for (const Expr* expr : exprs_in(*node))
      if (is_telling(*expr, only_rows)) traits.insert("function " + expr->function);
    const std::string kind = operator_kind(*node, plan);
    if (!is_operator(kind)) continue;
    traits.insert(kind);
    add_details(traits, *node, kind);
    for (const Node* lower : nodes_of(*node))
      if (const std::string other = operator_kind(*lower, plan); lower != node && is_operator(other))
        traits.insert(fmt::format("{} over {}", kind, other));
    // The two ways to write a window give one plan, but an engine may run them differently.
    if (window_in(*node) != nullptr && !upper_ascii(sample.sql).contains("DESCRIPTOR"))
      traits.insert("GROUP BY window function");
  }
  for (const auto& [key, value] : plan.options) traits.insert("SET " + key);
  return traits;
}

}  // namespace

bool Signature::passes() const { return symptom.ends_with(for_a_while); }

bool Signature::resembles(const Signature& shrunk) const {
  // What is above a faulty operator changes how a wrong result shows, but not what an error says.
  const bool in_words = symptom.contains(':') || shrunk.symptom.contains(':');
  return (!in_words || symptom == shrunk.symptom) && std::ranges::includes(traits, shrunk.traits);
}

Signature signature_of(const Trial& trial) {
  return {symptom_of(trial), trial.verdict == Verdict::Refused ? Traits() : traits_of(trial.sample)};
}

std::string name_of(const Trial& trial) {
  const Signature signature = signature_of(trial);
  std::uint32_t hash = 2166136261U;  // FNV-1a, since std::hash differs between libraries.
  for (const unsigned char byte : fmt::format("{};{}", signature.symptom, fmt::join(signature.traits, ";")))
    hash = (hash ^ byte) * 16777619U;
  std::vector<std::string> kinds;
  for (const Node* node : nodes_of(trial.sample.plan->root))
    if (std::string kind = operator_kind(*node, *trial.sample.plan); is_operator(kind))
      kinds.insert(kinds.begin(), std::move(kind));
  kinds.resize(std::clamp<std::size_t>(kinds.size(), 1, 3), "projection");
  return fmt::format("{}-{}-{:06x}", to_string(trial.verdict), fmt::join(kinds, "-over-"), hash >> 8);
}

}  // namespace tidemark
