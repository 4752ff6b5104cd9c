// The client of the adapter protocol, which docs/adapters.md describes.
#pragma once

#include "properties/engine.hpp"

namespace tidemark {

constexpr int protocol_version = 1;

struct AdapterOptions {
  std::vector<std::string> command;  ///< The program and its arguments.
  Millis timeout = 30 * one_second;  ///< For the hello, and from one reply to the next.
  std::size_t restarts = 3;
  std::optional<Profile> profile;  ///< In place of the one in its hello.
};

/// Starts the adapter and greets it. Throws EngineFailure. Each incident is told on standard error.
std::unique_ptr<Engine> start_adapter(const AdapterOptions& options);

}  // namespace tidemark
