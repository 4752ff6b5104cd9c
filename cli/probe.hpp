// The actions of `tidemark engines` that ask an engine something.
#pragma once

#include "cli/command.hpp"

namespace tidemark {

/// Prints the engine's profile, and tells on standard error what decided each rule.
Status probe(Engine& engine);

/// Tries an adapter on ever harder cases, and explains the first that it gets wrong.
Status smoke(Engine& engine);

}  // namespace tidemark
