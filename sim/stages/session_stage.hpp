// What the two forms of SESSION share: each partition's open sessions, and when they close.
#pragma once

#include "sim/stages/stage.hpp"
#include "sim/state/session_set.hpp"
#include "sim/state/time_queue.hpp"

namespace tidemark {

class SessionStage : public Stage {
 public:
  SessionStage(const Node& node, Runtime& runtime);

  bool wants_hints() const override { return partitions_.outgrows_cache(); }
  void expect(std::size_t side, const Row& row) override;

 protected:
  /// What a session's number means is up to the subclass.
  using Sessions = SessionSet<Number>;
  /// A row that is added or taken back, in its partition.
  struct Visit {
    const Row& row;
    const Context& met;
    Span own;
    Number partition;
    Sessions& sessions;
  };

  /// Merges the sessions in `reach`.
  virtual void add(const Visit& visit, const Sessions::Reach& reach) = 0;
  /// Says whether the row was still there.
  virtual bool remove(const Visit& /*visit*/) { return false; }
  virtual void release(Number partition, Span span, Number session) = 0;
  virtual void prefetch_contents(Number partition, Number first_session) const = 0;

  KeyView key(Number partition) const { return partitions_.key(partition); }
  void describe(OperatorState& state) override;

  const WindowTable* table_;
  const WindowAggregate* aggregate_;
  const Window& window_;

 private:
  struct Partition {
    Sessions sessions;
    Millis alarm = end_of_time;  ///< At or before its first session's end.
    std::uint32_t serial = 0;  ///< Tells it from an earlier one of its number, whose alarms may still be set.
    Number first = 0;          ///< Its first session, to prefetch.
  };

  struct Alarm {
    Number partition = 0;
    std::uint32_t serial = 0;
  };

  const Row& key_of(const Row& row, const Context& met);
  void change(std::size_t side, Op op, const Row& row, const Context& met) override;
  bool admit(const Visit& visit);
  void set_alarm(Number number);
  void finish_step() override;

  std::size_t time_;
  KeyMap<Partition> partitions_;
  std::uint32_t serials_ = 0;
  TimeQueue<Alarm> alarms_;
  KeyPrefetcher<KeyMap<Partition>> prefetcher_;
  Row key_;
};

}  // namespace tidemark
