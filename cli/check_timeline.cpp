// A failure from `check` as a timeline, with the engine's table beside the right one.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/check_reports.hpp"
#include "cli/timeline.hpp"
#include "io/files.hpp"

namespace tidemark {

void write_timeline(const Summary& summary, const std::filesystem::path& file) {
  const Finding* shown = nullptr;
  for (const Finding& finding : summary.findings)
    if (finding.trial && summary.base_of(finding) == nullptr &&
        (shown == nullptr || (finding.fails_run() && !shown->fails_run())))
      shown = &finding;
  if (shown == nullptr) {
    note(fmt::format("this run met no failure, so {} is not written", file.string()));
    return;
  }
  const Trial& trial = *shown->trial;
  write_text(file,
             timeline_page(*trial.sample.plan, trial.sample.steps,
                           {.title = fmt::format("{} {}: {}", summary.engine, summary.version, shown->name),
                            .sql = shown->sql,
                            .remark = fmt::format("{}", fmt::join(shown->complaints, "\n")),
                            .claimed = &trial.actual,
                            .step = trial.difference ? trial.difference->step : std::nullopt}));
}

}  // namespace tidemark
