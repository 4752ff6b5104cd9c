// What tells one fault from another: the traits that are left in a case once it has been shrunk.
//
// The plainest choices (TUMBLE, COUNT, an inner join, an append-only table) are no traits, so shrinking only
// takes traits away, and a case that has not been shrunk has all those of the fault that it shows.
#pragma once

#include <set>

#include "properties/trial.hpp"

namespace tidemark {

struct Signature {
  std::string symptom;  ///< "missing rows", "breaks window-once", "crashed: ...".
  std::set<std::string> traits;

  auto operator<=>(const Signature&) const = default;

  /// Whether the last table is right after all.
  bool passes() const;
  /// Whether this could be the signature of a larger case of the fault `shrunk`.
  bool resembles(const Signature& shrunk) const;
};

/// Of a trial that has failed.
Signature signature_of(const Trial& trial);

/// For a file: the verdict, the operators, and a hash of the signature.
std::string name_of(const Trial& trial);

}  // namespace tidemark
