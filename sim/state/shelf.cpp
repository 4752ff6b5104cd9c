#include "sim/state/shelf.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>
#include <thread>

namespace tidemark {

void map_in_background([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) {
#ifdef MADV_POPULATE_WRITE
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, start, size) == nullptr) return;
  try {
    std::thread([=] { madvise(start, size, MADV_POPULATE_WRITE); }).detach();
  } catch (const std::system_error&) {
    return;  // Then the pages are mapped as they are written.
  }
#endif
}

}  // namespace tidemark
