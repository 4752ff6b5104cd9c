#include "cli/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/arrival_options.hpp"
#include "io/data_file.hpp"
#include "io/files.hpp"
#include "io/profile.hpp"
#include "model/text.hpp"

namespace tidemark {

/// A data file's rows as records. The arrival column need not be one of the table's.
class Replay::FileFeed : public Feed {
 public:
  FileFeed(Replay& replay, const Plan& plan, std::size_t table, const std::string& path,
           std::string arrival_column)
      : replay_(replay),
        zone_(plan.settings.zone),
        table_(table),
        table_name_(plan.tables[table].name),
        width_(plan.tables[table].columns.size()),
        arrival_name_(std::move(arrival_column)),
        name_(*replay.file_names_.insert(path == "-" ? "<stdin>" : path).first),
        file_(path, with_arrival(plan.tables[table]), zone_) {}

  Record* next() override {
    DataFile::Entry* entry = file_.next();
    if (entry != nullptr && record_.line == 0) require_one_order();
    if (entry == nullptr) {
      for (const std::string& line : file_.notes()) replay_.note_once(line);
      return nullptr;
    }
    record_.step.table = table_;
    record_.step.op = entry->step.op;
    record_.step.row.swap(entry->step.row);
    record_.file = name_;
    record_.line = entry->line;
    record_.partition = entry->position.partition;
    record_.offset = entry->position.offset;
    record_.arrival = entry->position.time;
    if (!arrival_name_.empty()) take_arrival();
    return &record_;
  }

 private:
  /// Where a file was cut into parts, those without the header would have their columns mixed up.
  void require_one_order() {
    auto& orders = replay_.orders_;
    orders.try_emplace({table_name_, file_.order()}, name_);
    const auto bare = orders.find({table_name_, ColumnOrder::ByPlace});
    const auto headed = orders.find({table_name_, ColumnOrder::Rearranged});
    if (bare != orders.end() && headed != orders.end())
      throw file_error(bare->second, fmt::format("the file has no header, while that of {} has the columns "
                                                 "in another order than table {}; give this one a header too",
                                                 headed->second, table_name_));
  }

  Table with_arrival(Table table) {
    if (arrival_name_.empty()) return table;
    arrival_ = std::ranges::find(table.columns, arrival_name_, &InputColumn::name) - table.columns.begin();
    if (arrival_ == width_)
      table.columns.push_back({arrival_name_, {Type::TimestampLtz, 3}, false, arrival_name_});
    const Type& type = table.columns[arrival_].type;
    if (!type.is_timestamp() && type.kind != Type::BigInt)
      throw BadInput(
          fmt::format("--arrival-column {} is {}, but must be a timestamp, or a BIGINT of milliseconds",
                      arrival_name_, to_string(type)));
    arrival_kind_ = type.kind;
    return table;
  }

  void take_arrival() {
    const Value& time = record_.step.row[arrival_];
    constexpr Millis reach = 10'000 * (365 * one_day);
    if (time.is_null() ||
        (arrival_kind_ == Type::BigInt && (time.integer() > reach || time.integer() < -reach)))
      throw file_error(
          name_, fmt::format("the row has no time in '{}', which is the --arrival-column", arrival_name_),
          {record_.line, 1});
    record_.arrival = arrival_kind_ == Type::BigInt      ? time.integer()
                      : arrival_kind_ == Type::Timestamp ? zone_.instant(time.millis())
                                                         : time.millis();
    record_.step.row.resize(width_);
  }

  Replay& replay_;
  TimeZone zone_;
  std::size_t table_;
  std::string table_name_;
  std::size_t width_;
  std::string arrival_name_;
  std::size_t arrival_ = 0;
  Type::Kind arrival_kind_ = Type::Null;
  std::string_view name_;
  DataFile file_;
  Record record_;
};

void Replay::declare_input(Options& options) {
  options.required("FILE", file_, "A script (.sql) or a scenario (.json)");
  options.each(
      "--input", "TABLE=PATH",
      [this](const std::string& text) {
        const std::size_t equals = text.find('=');
        if (equals == 0 || equals == std::string::npos)
          throw BadInput(fmt::format("--input takes TABLE=PATH, not '{}'", text));
        if (!inputs_.emplace(text.substr(0, equals), text.substr(equals + 1)).second)
          throw BadInput(fmt::format("--input names table {} twice; put its files in one folder",
                                     text.substr(0, equals)));
      },
      "Take a table's rows from a file, a folder, or - for standard input");
  options.settings(compile_.settings);
  options.profile(profile_);
  options.duration("--watermark-delay", watermark_delay, "Replace the lag of every table's watermark");
  options.text("--arrival-column", "COLUMN", arrival_column_,
               "The time at which each row arrives: it orders the rows, and moves the clock");
  options.flag("--open", open_, "Leave the stream unfinished, as a live one is");
}

void Replay::declare(Options& options) {
  declare_input(options);
  declare_arrival(options, arrival_options);
}

const std::vector<Plan>& Replay::load() {
  const std::string extension = lower_ascii(std::filesystem::path(file_).extension().string());
  sql_ = read_text(file_ == "-" ? "/dev/stdin" : file_);
  if (extension == ".jsonl") {
    const std::vector<Scenario> all = load_scenarios(file_);
    if (all.size() != 1)
      throw file_error(
          file_, fmt::format("the file holds {}; this command takes one, and `tidemark test` takes many",
                             counted(all.size(), "scenario")));
    scenario_ = all.front();
  } else if (extension == ".json" || trim_blanks(sql_).starts_with('{')) {
    scenario_ = parse_scenario(sql_, file_);
  }
  if (!profile_.empty())
    compile_.profile = load_profile(profile_);
  else if (scenario_ && scenario_->profile)
    compile_.profile = *scenario_->profile;
  plans_ = scenario_ ? std::vector{compile(scenario_->sql, compile_)} : compile_script(sql_, compile_);
  if (plans_.empty()) throw file_error(file_, "the script has no SELECT and no INSERT");

  std::vector<std::string> tables;
  bool has_watermark = false;
  for (Plan& plan : plans_) {
    if (watermark_delay) set_watermark_delay(plan, *watermark_delay);
    for (const Table& table : plan.tables) {
      tables.push_back(table.name);
      has_watermark = has_watermark || (table.scanned && table.event_time);
    }
  }
  if (watermark_delay && !has_watermark)
    note_once("--watermark-delay changes nothing: no table that is read has a WATERMARK");
  for (const auto& [name, path] : inputs_)
    if (!std::ranges::contains(tables, name))
      throw BadInput(fmt::format("--input names the table '{}', which is not declared{}", name,
                                 suggestion(name, tables)));
  declared_ = plans_;
  arrival_options.ends = !open_;
  return plans_;
}

Status Replay::for_each_plan(const std::function<Status(const Plan&)>& each) {
  try {
    Status status = Status::Fine;
    for (const Plan& plan : load()) {
      if (plans_.size() > 1)
        note(fmt::format("query {} of {}{}", &plan - plans_.data() + 1, plans_.size(),
                         plan.sink.empty() ? "" : ", into " + plan.sink));
      status = std::max(status, each(plan));
    }
    return status;
  } catch (const Error& error) {
    if (error.where.line == 0) throw;
    note(describe(error));
    return status_of(error);
  }
}

Plan Replay::under(const Profile& profile, const Plan& plan) const {
  std::vector<Plan> others = compile_script(sql(), {compile_.settings, profile});
  Plan& other = scenario_ ? others.back() : others.at(&plan - plans_.data());
  other.tables = plan.tables;
  return std::move(other);
}

bool Replay::has_rows(const Plan& plan) const {
  if (!inputs_.empty()) return true;
  if (scenario_) return !read_steps(*scenario_, plan).empty();
  try {
    for (const Table& table : plan.tables)
      if (table.scanned) path_for(plan, table);
    return true;
  } catch (const Error& error) {
    note(error.what());
    return false;
  }
}

std::string Replay::path_for(const Plan& plan, const Table& table) const {
  if (const auto given = inputs_.find(table.name); given != inputs_.end()) return given->second;
  for (const Plan* earlier = plans_.data(); earlier != &plan; ++earlier)
    if (earlier->sink == table.name)
      throw NotModelled(fmt::format("reading table {}, which an earlier INSERT writes, is not modelled; give "
                                    "its rows with --input {}=FILE",
                                    table.name, table.name),
                        table.where);
  if (const auto path = declared_path(table, file_)) return *path;
  throw BadInput(
      fmt::format(
          "table {0} has no rows, since Tidemark contacts no connector; give them with --input {0}=FILE",
          table.name),
      table.where);
}

TableInput Replay::file_input(const Plan& plan, std::size_t table, const std::string& path) {
  TableInput input{.table = table, .timed = !arrival_column_.empty() && !plan.tables[table].looked_up};
  for (const std::string& file : data_files(path))
    input.files.emplace_back([this, &plan, table, file, arrival = input.timed ? arrival_column_ : ""] {
      return std::make_unique<FileFeed>(*this, plan, table, file, arrival);
    });
  const auto is_dump = [](const Record* first) { return first != nullptr && first->offset >= 0; };
  if (is_rereadable(path)) {
    input.kafka = is_dump(input.files.front()()->next());
    return input;
  }

  const std::string& name = plan.tables[table].name;
  for (const auto& [other, other_path] : inputs_)
    if (other_path == path && other != name)
      throw BadInput(fmt::format("tables {} and {} cannot share a pipe", name, other));
  TableInput& piped = piped_[fmt::format("{} {}", table, name)];
  if (piped.files.empty()) {
    const auto rest = std::make_shared<std::unique_ptr<Feed>>(input.files.front()());
    const Record* first = (*rest)->next();
    input.kafka = is_dump(first);
    OpenFeed stored =
        chained_feed({stored_feed(first == nullptr ? std::vector<Record>() : std::vector{*first}),
                      [rest] { return std::move(*rest); }});
    if (rereads || plans_.size() > 1 || input.timed || input.kafka ||
        !arrival_options.partition_column.empty())
      stored = stored_feed(read_records(*stored()));
    input.files = {stored};
    piped = input;
  }
  return piped;
}

ArrivalChain Replay::arrive_declared(const Plan& original, const Plan& plan, const ArrivalOptions& options,
                                     bool replaces_watermarks) {
  if (scenario_ && inputs_.empty()) {
    if (!arrival_column_.empty())
      throw BadInput("--arrival-column is for files; a scenario has its own order, and clock steps");
    std::vector<Step> steps = read_steps(*scenario_, plan);
    if (replaces_watermarks)
      std::erase_if(steps, [](const Step& step) { return step.kind == Step::Watermark; });
    return arrive_scripted(plan, std::move(steps), options);
  }
  if (scenario_) note_once("--input takes the place of all the scenario's steps");
  std::vector<TableInput> inputs;
  for (std::size_t i = 0; i < plan.tables.size(); ++i) {
    const Table& table = plan.tables[i];
    if (!table.scanned && !table.looked_up) continue;
    inputs.push_back(file_input(plan, i, path_for(original, table)));
    if (table.event_time && !table.watermark)
      note_once(
          fmt::format("a file has no SOURCE_WATERMARK(), so the watermark of {} moves only at the end; "
                      "--watermark-delay gives it one",
                      table.name));
  }
  return arrive(plan, inputs, options);
}

ArrivalChain Replay::undelayed(const Plan& original) {
  Plan& copy = undelayed_[&original] = declared(original);
  set_watermark_delay(copy, 0);
  ArrivalOptions options = arrival_options;
  options.watermark_steps = true;
  return told(arrive_declared(original, copy, options, true));
}

ArrivalChain Replay::told(ArrivalChain arrival) {
  for (const std::string& line : arrival.notes) note_once(line);
  return arrival;
}

const ArrivalChain& Replay::arrival(const Plan& plan) {
  if (const auto known = arrivals_.find(&plan); known != arrivals_.end()) return known->second;
  const ArrivalChain& arrival = arrivals_[&plan] =
      told(arrive_declared(plan, declared(plan), arrival_options, watermark_delay.has_value()));
  if (arrival.sets_watermarks) use_watermark_steps(plans_[&plan - plans_.data()]);
  return arrival;
}

std::string Replay::place(Position where) const {
  if (where.line == 0) return file_;
  return fmt::format("{}:{}", file_, (scenario_ ? position_in_file(*scenario_, where) : where).line);
}

std::string Replay::describe(const Error& error) const {
  return scenario_ ? error_text(error, *scenario_) : error_text(error, file_, sql_);
}

void Replay::write(const std::filesystem::path& output, std::string_view text) const {
  require_apart(output, file_);
  for (const std::string& input : file_names_) require_apart(output, input);
  write_text(output, text);
}

void Replay::note_once(const std::string& line) {
  if (told_.insert(line).second) note(line);
}

}  // namespace tidemark
