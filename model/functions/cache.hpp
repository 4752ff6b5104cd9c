// Patterns are compiled once for each thread, whether they are constants or come from a column.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace tidemark {

template <class Compiled>
std::shared_ptr<Compiled> compiled(std::string_view source) {
  constexpr std::size_t capacity = 256;
  thread_local std::map<std::string, std::shared_ptr<Compiled>, std::less<>> cache;
  if (const auto found = cache.find(source); found != cache.end()) return found->second;
  if (cache.size() == capacity) cache.clear();
  return cache.emplace(source, std::make_shared<Compiled>(source)).first->second;
}

}  // namespace tidemark
