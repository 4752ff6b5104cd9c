// `tidemark lesson`: writes an exercise for one student or for a class, and apart from it the teacher's key.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/lesson_folder.hpp"
#include "cli/timeline.hpp"
#include "io/files.hpp"
#include "io/roster.hpp"
#include "model/text.hpp"
#include "properties/lessons/handout.hpp"
#include "properties/lessons/own_rows.hpp"
#include "properties/lessons/prediction.hpp"
#include "properties/lessons/search.hpp"

namespace tidemark {
namespace {

std::filesystem::path lessons_folder() { return data_folder() / "scenarios" / "lessons"; }

void list_topics() {
  for (const lessons::Topic& topic : lessons::topics_in(lessons_folder()))
    print(fmt::format("{:<16}{}\n", topic.name,
                      lessons::parse_lesson(read_text(topic.file), topic.file).title));
  note(
      "\n`tidemark lesson TOPIC --out DIR` writes one. TOPIC can also be a lesson's file, or a script of "
      "yours.");
}

bool is_prediction(const lessons::Question& question) { return question.kind == lessons::Question::Predict; }

lessons::Files handed_out(const lessons::Variant& variant) {
  lessons::Files files = lessons::student_files(variant);
  if (std::ranges::any_of(variant.lesson.questions, is_prediction))
    files[std::string(lessons::prediction_page)] = prediction_html(variant);
  return files;
}

lessons::Files kept_back(const lessons::Variant& variant, const std::string& student) {
  const lessons::Lesson& lesson = variant.lesson;
  lessons::Files files = {{"answer-key.md", lessons::answer_key(variant)},
                          {std::string(kept_lesson), lesson.text}};
  files[std::string(kept_rows)] =
      json_page(scenario_json(student, lesson.browse.text(), variant.rows, *lesson.browse.plan)) + '\n';
  for (auto& [name, text] : lessons::solution_files(variant)) files["solution/" + name] = std::move(text);
  for (const lessons::Question& question : lesson.questions) {
    if (question.asks == lessons::Question::Verdict) continue;
    const Plan& plan = *question.solution.plan;
    files["timeline-" + question.name + ".html"] = timeline_page(
        plan, lessons::steps_of(lesson, plan, variant.rows, question.open),
        {.title = lesson.title + ": " + question.name, .sql = question.solution.query, .step = 0});
  }
  return files;
}

class LessonCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("TOPIC", "", topic_,
                 "A topic, a lesson's file (.json) or a script (.sql); with none, the topics are listed");
    options.text("--out", "DIR", out_, "The folder to write");
    options.number("--seed", seed_, "Each seed gives other rows; 1 by default");
    options.number("--count", count_, "Write this many variants");
    options.text("--roster", "FILE", roster_, "Write a variant for each name in a list or a CSV file");
    options.each(
        "--data", "[TABLE=]FILE", [this](const std::string& file) { data_.push_back(file); },
        "Use these rows instead of searching for some");
    options.text("--task", "TEXT", task_,
                 "With a script: have students write its query from these words, not predict it");
  }

  Status run() override {
    if (topic_.empty() && !out_.empty()) throw BadInput("name a topic; `tidemark lesson` lists them");
    if (topic_.empty()) {
      list_topics();
      return Status::Fine;
    }
    lessons::Lesson lesson = load();
    if (out_.empty()) throw BadInput("--out DIR is needed, to say where the lesson goes");
    const std::vector<Student> students = enrolled();
    std::vector<lessons::Rows> streams =
        data_.empty() ? searched(lesson, students) : std::vector(students.size(), own_rows(lesson));

    std::map<std::filesystem::path, std::string> files;
    const std::filesystem::path out = out_;
    const std::filesystem::path handouts = out / (is_class() ? class_folder : student_folder);
    for (std::size_t i = 0; i < students.size(); ++i) {
      const lessons::Variant variant{lesson, std::move(streams[i])};
      for (auto& [name, text] : handed_out(variant))
        files[handouts / students[i].folder / name] = std::move(text);
      for (auto& [name, text] : kept_back(variant, students[i].name))
        files[out / teacher_folder / students[i].folder / name] = std::move(text);
    }
    write_new(files);
    print(fmt::format("{}: {}\n  hand out  {}\n  keep      {}\n  mark with tidemark grade {}\n",
                      excerpt(lesson.title), counted(students.size(), "variant"),
                      (is_class() ? handouts / "NAME" : handouts).string(), (out / teacher_folder).string(),
                      shell_quoted(out_)));
    return Status::Fine;
  }

 private:
  bool is_class() const { return count_ || !roster_.empty(); }

  lessons::Lesson load() const {
    const std::filesystem::path file = topic_;
    const std::string extension = lower_ascii(file.extension().string());
    if (extension == ".sql") return load_script(file);
    if (!task_.empty()) throw BadInput("--task goes with a script (.sql) of your own");
    if (extension == ".json") return lessons::parse_lesson(read_text(file), file);
    std::vector<std::string> names;
    for (const lessons::Topic& topic : lessons::topics_in(lessons_folder())) {
      if (topic.name == lower_ascii(topic_)) return lessons::parse_lesson(read_text(topic.file), topic.file);
      names.push_back(topic.name);
    }
    throw BadInput(fmt::format("there is no topic '{}' (`tidemark lesson` lists them){}", excerpt(topic_),
                               suggestion(topic_, names)));
  }

  lessons::Lesson load_script(const std::filesystem::path& file) const {
    try {
      return lessons::parse_lesson(lessons::lesson_from_script(read_text(file), file.stem(), task_), file);
    } catch (Error& error) {
      if (error.file.empty()) error.file = file;
      throw;
    }
  }

  std::vector<Student> enrolled() const {
    if (count_ && !roster_.empty()) throw BadInput("give --count or --roster, not both");
    if (!roster_.empty()) return read_roster(roster_);
    if (!count_) return {{"student", ""}};
    if (*count_ < 1 || *count_ > max_students)
      throw BadInput(fmt::format("--count is from 1 to {}", max_students));
    std::vector<Student> students;
    for (std::uint64_t number = 1; number <= *count_; ++number)
      students.push_back({fmt::format("variant-{:02}", number), fmt::format("variant-{:02}", number)});
    return students;
  }

  /// A student's rows follow from the seed and the name, so a longer roster leaves the others' as they were.
  std::vector<lessons::Rows> searched(const lessons::Lesson& lesson,
                                      const std::vector<Student>& students) const {
    constexpr std::uint64_t tries = 50;
    const lessons::VariantMaker maker(lesson);
    std::vector<lessons::Rows> streams;
    for (const Student& student : students) {
      lessons::Rows rows;
      for (std::uint64_t attempt = 0; rows.empty() || std::ranges::count(streams, rows) > 0; ++attempt) {
        if (attempt == tries)
          throw BadInput(fmt::format("the lesson's \"data\" allows too few different streams for {}",
                                     counted(students.size(), "student")));
        rows = maker.variant(seed_, lessons::text_hash(student.folder) + attempt);
      }
      streams.push_back(std::move(rows));
    }
    return streams;
  }

  lessons::Rows own_rows(lessons::Lesson& lesson) const {
    std::vector<std::string> notes;
    lessons::Rows rows = lessons::read_own_rows(lesson, data_, notes);
    lesson = lessons::fitted_to(lesson, rows, notes);
    if (is_class()) notes.emplace_back("with --data, every student gets the same rows");
    for (const std::string& line : notes) note(line);
    return rows;
  }

  /// Students' work and the keys of lessons that were handed out are never written over.
  void write_new(const std::map<std::filesystem::path, std::string>& files) const {
    const auto refuse = [](const std::filesystem::path& path) {
      throw file_error(path,
                       "this is there already, from another lesson or from a student's work; nothing was "
                       "written, so choose another --out");
    };
    if (const auto other = std::filesystem::path(out_) / (is_class() ? student_folder : class_folder);
        std::filesystem::exists(other))
      refuse(other);
    for (const auto& [path, text] : files)
      if (std::filesystem::exists(path) && read_bytes(path) != text) refuse(path);
    for (const auto& [path, text] : files)
      if (!std::filesystem::exists(path)) write_text(path, text);
  }

  std::string topic_;
  std::string out_;
  std::uint64_t seed_ = 1;
  std::optional<std::uint64_t> count_;
  std::string roster_;
  std::vector<std::string> data_;
  std::string task_;
};

}  // namespace

std::unique_ptr<Command> lesson_command() { return std::make_unique<LessonCommand>(); }

}  // namespace tidemark
