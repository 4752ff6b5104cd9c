// `tidemark run`: replays each query, prints its result, and tells what came too late.
#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cli/replay_files.hpp"
#include "cli/timeline.hpp"
#include "cli/wording.hpp"
#include "io/files.hpp"
#include "io/printer.hpp"
#include "model/text.hpp"
#include "sim/analysis/shape.hpp"
#include "sim/lookahead.hpp"

namespace tidemark {
namespace {

/// One query's replay. With the model, the simulator still runs beside it, to count the late rows.
class QueryRun : public Observer {
 public:
  QueryRun(Replay& replay, const Plan& plan, const PrintOptions& options, bool model, RowFiles* late_rows)
      : replay_(replay),
        plan_(plan),
        printer_(make_printer(plan, options)),
        model_(model),
        late_rows_(late_rows),
        counter_(plan),
        shows_progress_(
            isatty(STDERR_FILENO) != 0 &&
            (isatty(STDOUT_FILENO) == 0 || options.format == "summary" || options.format == "final")) {}

  Status run() {
    // The last state is left to the system, since freeing it can take a fifth of the run.
    static auto& left_behind = *new std::optional<Simulator>;
    std::optional<Simulator> freed;
    Simulator& simulator = (replay_.rereads ? freed : left_behind).emplace(plan_, *this);
    const std::unique_ptr<Feed> feed = looking_ahead(replay_.steps(plan_), simulator);
    std::optional<Error> failure;
    while (!failure && (record_ = feed->next()) != nullptr) failure = play(simulator);
    if (shows_progress_) std::fputs("\r\033[K", stderr);
    if (model_) print_model(failure);
    if (!failure) {
      printer_->finish(rows_);
      note(lateness(simulator));
      return Status::Fine;
    }
    printer_->fail(step_, failure->what());
    note(replay_.describe(*failure));
    note(fmt::format("the query stopped at step {}{}", step_,
                     record_ != nullptr && record_->line > 0 ? ", on the row at " + origin() : ""));
    return Status::BadInput;
  }

  void changed(Op op, const Row& row) override {
    if (!model_) printer_->change(step_, op, row);
  }
  void late(const LateRow& row) override {
    if (counter_.late == 0) first_late_ = origin();
    const bool was_dropped = counter_.dropped_in(step_);
    counter_.add(row, step_);
    if (late_rows_ == nullptr || !row.dropped || was_dropped) return;
    if (counter_.dropped_in(step_))
      late_rows_->add(plan_.tables[record_->step.table], record_->step.row);
    else
      replay_.note_once(
          fmt::format("--late-rows leaves out what the {} drops, since another operator made those rows",
                      operator_name(row.node)));
  }
  void unspecified(const Node& node, std::string_view what) override {
    replay_.note_once(fmt::format("Flink's result may differ at the {}: {}", operator_name(node), what));
  }

 private:
  std::optional<Error> play(Simulator& simulator) {
    const Step& step = record_->step;
    if (model_) steps_.push_back(step);
    try {
      simulator.play(step);
    } catch (const QueryFailure& failure) {
      return failure;
    } catch (const BadInput& error) {
      if (record_->line == 0 || !error.file.empty()) throw;
      throw file_error(record_->file, error.what(), {record_->line, 1});
    }
    ++step_;
    constexpr std::size_t rows_per_report = 1'000'000;
    if (step.kind == Step::Change && ++rows_ % rows_per_report == 0 && shows_progress_)
      fmt::print(stderr, "\r{} million rows", rows_ / rows_per_report);
    return {};
  }

  void print_model(std::optional<Error>& failure) {
    const Answer answer = define(plan_, steps_);
    for (const Change& change : answer.changelog) printer_->change(change.step, change.op, change.row);
    if (!answer.fails || (failure && answer.failed_step == step_)) return;
    failure.emplace(*answer.fails);
    step_ = answer.failed_step.value_or(step_);
    record_ = nullptr;
  }

  std::string origin() const { return origin_text(record_->file, record_->line, step_); }

  std::string lateness(const Simulator& simulator) const {
    std::size_t open = 0;
    std::size_t waiting = 0;
    for (const OperatorState& state : simulator.state()) {
      open += state.open_windows.size();
      waiting += state.waiting_rows;
    }
    return fmt::format("{} read, {} late, {} dropped, {} still open{}{}", counted(rows_, "row"),
                       counter_.late, counter_.dropped, counted(open, "window"),
                       waiting > 0 ? fmt::format(", {} still waiting", counted(waiting, "row")) : "",
                       counter_.late > 0 ? fmt::format(" (the first late row is at {})", first_late_) : "");
  }

  Replay& replay_;
  const Plan& plan_;
  std::unique_ptr<Printer> printer_;
  bool model_;
  RowFiles* late_rows_;
  LateCounter counter_;
  bool shows_progress_;

  const Record* record_ = nullptr;
  std::vector<Step> steps_;  ///< For the model.
  std::size_t step_ = 0;
  std::size_t rows_ = 0;
  std::string first_late_;
};

class RunCommand : public Command {
 public:
  void declare(Options& options) override {
    replay_.declare(options);
    options.flag("--model", model_, "Use the defining evaluator, which is slow");
    options.choice("--format", {"tableau", "json", "csv", "final", "summary"}, print_.format,
                   "How to print the result; tableau by default");
    options.flag("--verbatim", print_.verbatim,
                 "In CSV, put no apostrophe before text that a spreadsheet would run");
    options.text("--late-rows", "FILE", late_rows_,
                 "Write the dropped rows as CSV, or as JSON Lines to a .jsonl file");
    options.text("--save", "FILE", save_,
                 "Write the replay as a scenario, which any engine can be tested on");
    options.text("--html", "FILE", html_, "Write the replay as a page to step through");
  }

  Status run() override {
    replay_.rereads = !save_.empty() || !html_.empty();
    replay_.arrival_options.watermark_steps = !save_.empty() && replay_.watermark_delay;
    try {
      const std::vector<Plan>& plans = replay_.load();
      RowFiles late_rows(late_rows_, print_.verbatim);
      for (const Plan& plan : plans) {
        const Status status =
            QueryRun(replay_, plan, print_, model_, late_rows_.empty() ? nullptr : &late_rows).run();
        if (&plan == &plans.back()) write_replay(plan, plans.size());
        if (status != Status::Fine) return status;
      }
      if (!late_rows_.empty()) late_rows.write(replay_, plans.back());
      return Status::Fine;
    } catch (const Error& error) {
      if (print_.format == "json" && dynamic_cast<const InvalidSql*>(&error) != nullptr)
        print(json_page(answer_json({.rejected = error.what()})) + '\n');
      if (error.where.line == 0) throw;
      note(replay_.describe(error));
      return status_of(error);
    }
  }

 private:
  void write_replay(const Plan& plan, std::size_t queries) {
    if (queries > 1 && replay_.rereads) note("--save and --html take the last query of the script");
    if (!html_.empty())
      replay_.write(html_, timeline_page(plan, *replay_.steps(plan), {replay_.file(), replay_.sql()}));
    if (save_.empty()) return;
    std::vector<Step> steps;
    for (const auto feed = replay_.steps(plan); const Record* record = feed->next();)
      steps.push_back(record->step);
    save_scenario(save_, replay_, plan, steps);
  }

  Replay replay_;
  std::string late_rows_;
  std::string save_;
  std::string html_;
  bool model_ = false;
  PrintOptions print_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunCommand>(); }

}  // namespace tidemark
