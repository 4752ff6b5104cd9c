#include "properties/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <span>
#include <utility>

#include "io/files.hpp"

namespace tidemark {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

// What a signal handler may touch.
std::array<std::atomic<pid_t>, 1024> live_groups;
std::atomic<int> children_starting;
std::atomic<bool> interrupts_deferred;
std::atomic<bool> interrupt_seen;

extern "C" void on_ending_signal(int number) {
  if (number == SIGINT && interrupts_deferred && !interrupt_seen.exchange(true)) return;
  while (children_starting > 0) sched_yield();
  for (const auto& group : live_groups)
    if (const pid_t id = group; id > 0) kill(-id, SIGKILL);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void handle_signals() {
  static std::once_flag once;
  std::call_once(once, [] {
    std::signal(SIGPIPE, SIG_IGN);
    for (const int number : {SIGINT, SIGTERM, SIGQUIT, SIGABRT}) std::signal(number, on_ending_signal);
    if (std::signal(SIGHUP, on_ending_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // As under nohup.
  });
}

void replace_group(pid_t from, pid_t to) {
  for (auto& group : live_groups)
    if (pid_t expected = from; group.compare_exchange_strong(expected, to)) return;
}

/// With `streams`, those are its standard streams and it leads a new process group. Gives an errno.
int spawn(const std::vector<std::string>& command, std::span<const int> streams, pid_t& id) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (std::size_t i = 0; i < streams.size(); ++i)
    posix_spawn_file_actions_adddup2(&actions, streams[i], static_cast<int>(i));
  sigset_t restored;
  sigemptyset(&restored);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                            (streams.empty() ? 0 : POSIX_SPAWN_SETPGROUP));
  const int error = posix_spawnp(&id, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error;
}

/// No signal may be handled between a child's start and its entry in `live_groups`, or it would be left
/// behind.
int spawn_group(const std::vector<std::string>& command, std::span<const int> streams, pid_t& id) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  ++children_starting;
  const int error = spawn(command, streams, id);
  if (error == 0) replace_group(0, id);
  --children_starting;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

EngineFailure cannot_start(const std::string& program, int error) {
  return EngineFailure(fmt::format("cannot start {}: {}", program, std::generic_category().message(error)));
}

int wait_for_exit(pid_t id) {
  int status = 0;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void close_end(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

void read_some(int& descriptor, std::string& into) {
  std::array<char, 1 << 16> block;
  const auto count = read(descriptor, block.data(), block.size());
  if (count > 0) into.append(block.data(), count);
  if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) close_end(descriptor);
}

}  // namespace

void defer_interrupts() {
  handle_signals();
  interrupts_deferred = true;
}

bool interrupted() { return interrupt_seen; }

void interrupt() { interrupt_seen = true; }

int run_program(const std::vector<std::string>& command) {
  flush_output();
  pid_t id = 0;
  if (const int error = spawn(command, {}, id)) throw cannot_start(command[0], error);
  return wait_for_exit(id);
}

Process::Process(const std::vector<std::string>& command) {
  handle_signals();
  std::array<int, 3> theirs = {-1, -1, -1};
  const std::array<int*, 3> ours = {&input_, &output_, &log_};
  int error = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    std::array<int, 2> ends = {-1, -1};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) error = errno;
    theirs.at(i) = ends.at(i == 0 ? 0 : 1);
    *ours.at(i) = ends.at(i == 0 ? 1 : 0);
    fcntl(*ours.at(i), F_SETFL, O_NONBLOCK);
  }
  if (error == 0) error = spawn_group(command, theirs, id_);
  for (int& end : theirs) close_end(end);
  if (error != 0) {
    for (int* end : ours) close_end(*end);
    throw cannot_start(command[0], error);
  }
}

Process::~Process() { stop(0ms); }

void Process::send(std::string_view text) { unsent_ += text; }

bool Process::has_ended() const {
  siginfo_t info{};
  // It is not reaped, so that its id cannot pass to a stranger before its group is killed.
  return waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void Process::exchange(int wait_millis) {
  constexpr std::size_t kept_log = 1 << 14;
  std::array<pollfd, 3> ends = {
      {{unsent_.empty() ? -1 : input_, POLLOUT, 0}, {output_, POLLIN, 0}, {log_, POLLIN, 0}}};
  if (poll(ends.data(), ends.size(), wait_millis) <= 0) return;
  if (ends[0].revents != 0) {
    const auto count = write(input_, unsent_.data(), unsent_.size());
    if (count > 0) unsent_.erase(0, count);
    if (count < 0 && errno == EPIPE) close_end(input_);
  }
  if (ends[1].revents != 0) read_some(output_, unread_);
  if (ends[2].revents != 0) read_some(log_, logged_);
  if (logged_.size() > kept_log) logged_.erase(0, logged_.size() - kept_log);
}

Process::Event Process::read_line(std::string& line, Deadline deadline) {
  const auto give = [&](Event event, std::size_t length) {
    line.assign(unread_, 0, length);
    unread_.erase(0, length + 1);
    return event;
  };
  for (std::size_t searched = 0;;) {
    if (const std::size_t end = unread_.find('\n', searched); end != std::string::npos)
      return give(Event::Line, end);
    searched = unread_.size();
    if (interrupted()) throw Interrupted();
    if (searched > max_line) return give(Event::Flooded, searched);
    if (SteadyClock::now() >= deadline) return give(Event::TimedOut, searched);
    // A grandchild may hold the pipe open after the child has gone.
    const bool ended = output_ < 0 || has_ended();
    exchange(ended ? 0 : 50);
    if (ended && unread_.size() == searched) return give(Event::Ended, searched);
  }
}

int Process::stop(std::chrono::milliseconds grace) {
  if (id_ < 0) return status_;
  close_end(input_);
  const auto await = [&](std::chrono::milliseconds time) {
    for (const auto deadline = SteadyClock::now() + time; !has_ended() && SteadyClock::now() < deadline;
         unread_.clear())
      exchange(2);
  };
  await(grace);
  kill(-id_, SIGTERM);  // Lets it remove its files.
  await(500ms);
  kill(-id_, SIGKILL);
  replace_group(id_, 0);
  status_ = wait_for_exit(std::exchange(id_, -1));
  exchange(0);
  close_end(output_);
  close_end(log_);
  return status_;
}

std::string Process::log_tail() const {
  constexpr std::size_t most = 12;
  if (trim_blanks(logged_).empty()) return {};
  const std::vector<std::string_view> lines = split(trim_blanks(logged_), "\n");
  std::string tail;
  for (std::size_t i = lines.size() - std::min(lines.size(), most); i < lines.size(); ++i)
    tail += "\n  | " + excerpt(lines[i], 300);
  return tail;
}

}  // namespace tidemark
