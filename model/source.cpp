#include "model/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/text.hpp"

namespace tidemark {

void check_step(const Plan& plan, const Step& step, std::size_t number) {
  if (step.kind != Step::Change && step.kind != Step::Watermark) return;
  const Table& table = plan.tables[step.table];
  const auto refuse = [&](std::string_view why) {
    throw BadInput(fmt::format("step {}: the table '{}' {}", number, table.name, why));
  };
  if (step.kind == Step::Watermark) {
    if (!table.event_time || table.watermark)
      refuse("takes no watermark step; for that, declare its watermark AS SOURCE_WATERMARK()");
    return;
  }
  if (step.op != Op::Insert && table.mode == Table::Append)
    refuse(fmt::format("takes only inserts, not {}; declare it WITH ('changelog-mode' = 'I,UB,UA,D')",
                       to_string(step.op)));
  const bool only_key_counts = table.mode == Table::Upsert && !adds(step.op);
  for (std::size_t i = 0; i < table.columns.size(); ++i)
    if (table.columns[i].not_null && step.row[i].is_null() &&
        (!only_key_counts || std::ranges::count(table.key, i) > 0))
      refuse(fmt::format("takes no NULL in its column '{}'", table.columns[i].name));
}

BadInput absent_row(const Plan& plan, const Step& step, std::size_t number) {
  const Table& table = plan.tables[step.table];
  std::vector<std::string> values;
  for (std::size_t i = 0; i < step.row.size(); ++i)
    values.push_back(to_text(step.row[i], table.columns[i].type));
  return BadInput(fmt::format("step {}: {} retracts the row ({}), which the table '{}' does not hold", number,
                              to_string(step.op), fmt::join(values, ", "), table.name));
}

Millis first_watermark(const Plan& plan, std::size_t table) {
  const Profile& profile = plan.settings.profile;
  const bool moves = plan.tables[table].event_time && profile.late_rows != Profile::LateRows::Never;
  return moves && profile.watermark_start == Profile::WatermarkStart::AtEpoch ? 0 : no_watermark;
}

Millis watermark_after(const Plan& plan, std::size_t table, const Step& step, const Context& before) {
  if (step.kind == Step::End) return end_of_time;
  if (step.kind == Step::Clock || step.table != table) return before.watermark;
  const Profile& profile = plan.settings.profile;
  const Table& source = plan.tables[table];
  if (step.kind == Step::Change && source.event_time && profile.null_time == Profile::NullTime::Fails &&
      evaluate(*source.event_time, step.row, before).is_null())
    throw QueryFailure(
        fmt::format("the event time '{}' of a row of '{}' is NULL", source.time_column, source.name));
  if (profile.late_rows == Profile::LateRows::Never) return before.watermark;
  if (step.kind == Step::Watermark) return std::max(before.watermark, step.time);
  const Value proposed = source.watermark ? evaluate(*source.watermark, step.row, before) : Value();
  if (proposed.is_null()) return before.watermark;
  const bool too_early =
      proposed.millis() <= 0 && profile.watermark_start == Profile::WatermarkStart::AfterEpoch;
  return too_early ? before.watermark : std::max(before.watermark, proposed.millis());
}

Millis watermark_after(const Plan& plan, const Scan& scan, const Step& step, const Context& before) {
  const Millis after = watermark_after(plan, scan.table, step, before);
  const bool is_filtered = after != before.watermark && step.kind == Step::Change && scan.moves_watermark &&
                           !evaluate(*scan.moves_watermark, step.row, before).is_true();
  return is_filtered ? before.watermark : after;
}

Row scanned_row(const Table& table, Row row, const Context& now) {
  if (table.event_time && table.event_time->kind != Expr::Column)
    row.push_back(evaluate(*table.event_time, row, now));
  return row;
}

void require_materializer(const Plan& plan, Position where) {
  const auto option = plan.options.find("table.exec.sink.upsert-materialize");
  if (option != plan.options.end() && lower_ascii(option->second) == "none")
    throw NotModelled(
        fmt::format("several rows share a key of this sink, which is not modelled with '{}' = 'NONE'",
                    option->first),
        where);
}

}  // namespace tidemark
