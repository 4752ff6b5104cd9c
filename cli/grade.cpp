// `tidemark grade`: marks one student's folder, or a class's, against the teacher's.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cli/command.hpp"
#include "cli/grade_folders.hpp"
#include "cli/lesson_folder.hpp"
#include "io/files.hpp"
#include "io/printer.hpp"

namespace tidemark {
namespace {

struct MarkSheet {
  std::string student;
  std::string folder;
  std::vector<lessons::Mark> marks;
  std::string feedback;

  std::size_t count(lessons::Mark::Verdict verdict) const {
    return std::ranges::count(marks, verdict, &lessons::Mark::verdict);
  }
  std::string total() const {
    const std::size_t open = count(lessons::Mark::NeedsTeacher);
    return fmt::format("{} of {}{}", count(lessons::Mark::Right), counted(marks.size(), "mark"),
                       open > 0 ? fmt::format(", and {} for a teacher to decide", open) : "");
  }
};

std::string_view verdict_word(lessons::Mark::Verdict verdict) {
  return std::array{"right", "wrong", "not handed in", "needs a teacher"}.at(verdict);
}

MarkSheet mark_sheet(const Submission& submission, const lessons::Limits& limits) {
  const std::filesystem::path lesson_file = submission.key / kept_lesson;
  const lessons::Lesson lesson = lessons::parse_lesson(read_text(lesson_file), lesson_file);
  const Scenario rows = load_scenarios(submission.key / kept_rows).front();
  const lessons::Variant variant{lesson, read_steps(rows, *lesson.browse.plan)};
  std::vector<std::string> remarks;
  const lessons::Files files = handed_in(submission, variant, remarks);

  MarkSheet sheet{submission.named_by_key ? rows.name : submission.name, submission.name,
                  lessons::mark_files(variant, files, limits)};
  sheet.feedback =
      excerpt(lesson.title) + (submission.name.empty() ? "" : ": " + excerpt(sheet.student)) + "\n\n";
  for (const lessons::Mark& mark : sheet.marks) {
    sheet.feedback += fmt::format("{}: {}\n", mark.item, verdict_word(mark.verdict));
    if (!mark.feedback.empty())
      sheet.feedback += fmt::format("  {}\n", fmt::join(split(mark.feedback, "\n"), "\n  "));
  }
  for (const std::string& remark : remarks) sheet.feedback += '\n' + remark;
  sheet.feedback += fmt::format("{}\n{}\n", remarks.empty() ? "" : "\n", sheet.total());
  return sheet;
}

/// A mark that needs a teacher is left empty. The byte-order mark makes spreadsheets read names as UTF-8.
std::string marks_csv(const std::vector<MarkSheet>& sheets) {
  std::vector<std::string> items;
  for (const MarkSheet& sheet : sheets)
    for (const lessons::Mark& mark : sheet.marks)
      if (std::ranges::count(items, mark.item) == 0) items.push_back(mark.item);
  std::string text = fmt::format("student,folder,marks,out_of,needs_teacher,{}\n", fmt::join(items, ","));
  for (const MarkSheet& sheet : sheets) {
    text += fmt::format("{},{},{},{},{}", csv_field(sheet.student), csv_field(sheet.folder),
                        sheet.count(lessons::Mark::Right), sheet.marks.size(),
                        sheet.count(lessons::Mark::NeedsTeacher));
    for (const std::string& item : items) {
      const auto mark = std::ranges::find(sheet.marks, item, &lessons::Mark::item);
      text += mark == sheet.marks.end() || mark->verdict == lessons::Mark::NeedsTeacher ? ","
              : mark->verdict == lessons::Mark::Right                                   ? ",1"
                                                                                        : ",0";
    }
    text += '\n';
  }
  const bool ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  return ascii ? text : std::string(byte_order_mark) + text;
}

class GradeCommand : public Command {
 public:
  void declare(Options& options) override {
    options.required("DIR", folder_,
                     "A folder that `lesson` wrote, one student's, or one that holds a class's");
    options.text("--teacher", "DIR", teacher_,
                 "The teacher's folder, if the students' have moved away from it");
    options.text("--out", "DIR", out_, "Where marks.csv and feedback/ go; for a class, DIR by default");
    options.duration("--time-limit", time_limit_, "Processor time for each file; 20s by default");
    options.number("--memory-limit", limits_.megabytes, "Megabytes for each file; 1024 by default");
  }

  Status run() override {
    if (time_limit_) limits_.seconds = std::max<Millis>(1, (*time_limit_ + one_second - 1) / one_second);
    if (limits_.megabytes < 16 || limits_.megabytes > 1'000'000)
      throw BadInput("--memory-limit is from 16 to 1000000");
    const Gathering gathering = gather_submissions(folder_, teacher_);
    const bool is_class = !gathering.submissions.front().name.empty();
    std::vector<MarkSheet> sheets;
    for (const Submission& submission : gathering.submissions) {
      const MarkSheet& sheet = sheets.emplace_back(mark_sheet(submission, limits_));
      print(is_class ? fmt::format("{}: {}\n", excerpt(sheet.student), sheet.total()) : sheet.feedback);
      flush_output();
    }
    if (is_class || !out_.empty()) save(sheets);
    for (const std::filesystem::path& stray : gathering.strays)
      note(
          fmt::format("{}: not marked, since it matches no student's variant; rename it as the student's "
                      "folder was named",
                      excerpt(stray.string(), 300)));

    const auto anyone_has = [&](lessons::Mark::Verdict verdict) {
      return std::ranges::any_of(sheets, [&](const MarkSheet& sheet) { return sheet.count(verdict) > 0; });
    };
    if (anyone_has(lessons::Mark::Wrong) || anyone_has(lessons::Mark::Missing) || !gathering.strays.empty())
      return Status::Different;
    return anyone_has(lessons::Mark::NeedsTeacher) ? Status::NotModelled : Status::Fine;
  }

 private:
  void save(std::vector<MarkSheet>& sheets) const {
    std::filesystem::path out = out_.empty() ? folder_ : out_;
    // Everybody's marks do not belong in the folder that is shared with the students.
    if (const auto whole = std::filesystem::canonical(folder_);
        out_.empty() && whole.filename() == class_folder)
      out = whole.parent_path();
    for (MarkSheet& sheet : sheets) {
      if (sheet.folder.empty()) sheet.student = sheet.folder = student_folder;
      write_text(out / feedback_folder / (sheet.folder + ".txt"), sheet.feedback);
    }
    write_text(out / "marks.csv", marks_csv(sheets));
    note(fmt::format("wrote {} and {} in {}", (out / "marks.csv").string(), counted(sheets.size(), "file"),
                     (out / feedback_folder).string()));
  }

  std::string folder_;
  std::string teacher_;
  std::string out_;
  std::optional<Millis> time_limit_;
  lessons::Limits limits_;
};

}  // namespace

std::unique_ptr<Command> grade_command() { return std::make_unique<GradeCommand>(); }

}  // namespace tidemark
