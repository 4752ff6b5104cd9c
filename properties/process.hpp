// Child processes that talk in lines, and never outlive this one.
#pragma once

#include <chrono>
#include <exception>
#include <string>
#include <vector>

namespace tidemark {

/// Ctrl-C came while a child was awaited.
struct Interrupted : std::exception {};

/// From now on the first Ctrl-C only sets `interrupted`, so that a command can save its work. Without this
/// call, and on the second Ctrl-C, the children are killed and the program ends at once.
void defer_interrupts();
bool interrupted();
/// Has the effect of a first Ctrl-C.
void interrupt();

/// Runs a program on our own standard streams, and gives its exit status.
int run_program(const std::vector<std::string>& command);

/// A program in a process group of its own, which is killed when this object goes.
class Process {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  enum class Event { Line, Ended, TimedOut, Flooded };

  /// A line may be this long.
  static constexpr std::size_t max_line = std::size_t{64} << 20;

  /// Throws EngineFailure if it cannot be started.
  explicit Process(const std::vector<std::string>& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Queues text for its standard input. It is written while `read_line` waits.
  void send(std::string_view text);
  /// Waits for a line of its standard output. After another event, `line` is what it left unfinished.
  Event read_line(std::string& line, Deadline deadline);
  /// Closes its input, gives it `grace` to end, and kills its group. Gives its exit status as a shell would.
  int stop(std::chrono::milliseconds grace);
  /// The last lines of its standard error, each after a line break and a margin.
  std::string log_tail() const;

 private:
  bool has_ended() const;
  void exchange(int wait_millis);

  int id_ = -1;
  int status_ = 0;
  int input_ = -1;
  int output_ = -1;
  int log_ = -1;
  std::string unsent_;
  std::string unread_;
  std::string logged_;
};

}  // namespace tidemark
