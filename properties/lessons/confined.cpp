// Somebody's SQL can run for ever or fill the memory, so it runs in a process of its own.
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>

#include "io/files.hpp"
#include "properties/lessons/marking.hpp"

namespace tidemark::lessons {
namespace {

constexpr int out_of_memory = 3;

void impose(const Limits& limits) {
  std::uint64_t pages = 0;  // What the parent has mapped already does not count.
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + (limits.megabytes << 20);
  const rlimit memory{bytes, bytes};
  const rlimit time{limits.seconds, limits.seconds + 1};
  const rlimit none{0, 0};
  setrlimit(RLIMIT_AS, &memory);
  setrlimit(RLIMIT_CPU, &time);
  setrlimit(RLIMIT_CORE, &none);
  std::signal(SIGABRT, SIG_DFL);  // The parent's handler would end the parent's other children.
}

/// Writes the verdict as one byte, and then the feedback.
[[noreturn]] void work_and_exit(const std::function<Mark()>& work, int output) {
  Mark mark;
  try {
    mark = work();
  } catch (const std::bad_alloc&) {
    _exit(out_of_memory);
  } catch (const NotModelled& reason) {
    mark = {Mark::NeedsTeacher, "Tidemark cannot judge this: " + excerpt(reason.what(), 300)};
  } catch (...) {
    _exit(1);
  }
  _exit(write_all(output, static_cast<char>(mark.verdict) + mark.feedback) ? 0 : 1);
}

}  // namespace

Mark confined(const std::function<Mark()>& work, const Limits& limits, Mark::Verdict overrun) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw BadInput("cannot start a process: " + std::generic_category().message(errno));
  if (child == 0) {
    close(ends[0]);
    impose(limits);
    work_and_exit(work, ends[1]);
  }
  close(ends[1]);
  std::string reply;
  std::array<char, 4096> block{};
  for (ssize_t count = 0;
       (count = read(ends[0], block.data(), block.size())) > 0 || (count < 0 && errno == EINTR);)
    reply.append(block.data(), std::max<ssize_t>(count, 0));
  close(ends[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }

  if (status == 0 && !reply.empty()) return {static_cast<Mark::Verdict>(reply[0]), reply.substr(1)};
  if (WIFEXITED(status) && WEXITSTATUS(status) == out_of_memory)
    return {overrun, fmt::format("It was stopped at the memory limit of {} MB.", limits.megabytes)};
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
    return {overrun,
            fmt::format("It was stopped at the time limit of {}.", counted(limits.seconds, "second"))};
  return {Mark::NeedsTeacher, "Tidemark itself failed on this file."};
}

}  // namespace tidemark::lessons
