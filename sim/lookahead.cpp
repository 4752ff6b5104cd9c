#include "sim/lookahead.hpp"

#include <array>
#include <exception>

namespace tidemark {
namespace {

class LookaheadFeed final : public Feed {
 public:
  LookaheadFeed(std::unique_ptr<Feed> input, Simulator& simulator)
      : input_(std::move(input)), simulator_(simulator) {}

  Record* next() override {
    while (!ended_ && read_ - given_ < ring_.size() && simulator_.wants_hints()) read_ahead();
    if (given_ < read_) return &ring_[given_++ % ring_.size()];
    if (error_) std::rethrow_exception(error_);
    return ended_ ? nullptr : input_->next();
  }

 private:
  void read_ahead() {
    Record* record = nullptr;
    try {
      record = input_->next();
    } catch (...) {
      error_ = std::current_exception();
    }
    ended_ = record == nullptr;
    if (ended_) return;
    Record& slot = ring_[read_++ % ring_.size()];
    Row spare = std::move(slot.step.row);
    slot = std::move(*record);
    record->step.row = std::move(spare);
    simulator_.expect(slot.step);
  }

  std::unique_ptr<Feed> input_;
  Simulator& simulator_;
  std::array<Record, Simulator::lookahead> ring_;
  std::size_t read_ = 0;
  std::size_t given_ = 0;
  bool ended_ = false;
  std::exception_ptr error_;
};

}  // namespace

std::unique_ptr<Feed> looking_ahead(std::unique_ptr<Feed> input, Simulator& simulator) {
  return std::make_unique<LookaheadFeed>(std::move(input), simulator);
}

}  // namespace tidemark
