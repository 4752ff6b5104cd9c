#include "cli/grade_folders.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/lesson_folder.hpp"
#include "io/files.hpp"
#include "io/roster.hpp"
#include "model/text.hpp"
#include "properties/lessons/handout.hpp"

namespace tidemark {
namespace {

using Path = std::filesystem::path;

/// In order, without hidden ones and what an archiver adds.
std::vector<std::filesystem::directory_entry> entries_in(const Path& folder) {
  std::vector<std::filesystem::directory_entry> entries;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable))
    if (const std::string name = entry.path().filename(); !name.starts_with('.') && name != "__MACOSX")
      entries.push_back(entry);
  std::ranges::sort(entries);
  return entries;
}

std::vector<Path> folders_in(const Path& folder) {
  std::vector<Path> folders;
  for (const auto& entry : entries_in(folder))
    if (!entry.is_symlink() && entry.is_directory() && entry.path().filename() != teacher_folder &&
        entry.path().filename() != feedback_folder)
      folders.push_back(entry.path());
  return folders;
}

bool is_key(const Path& folder) {
  return std::filesystem::is_regular_file(folder / kept_rows) &&
         std::filesystem::is_regular_file(folder / kept_lesson);
}

std::vector<Path> keys_in(const Path& teacher) {
  std::vector<Path> keys = folders_in(teacher);
  std::erase_if(keys, std::not_fn(is_key));
  return keys;
}

bool has_keys(const Path& teacher) { return is_key(teacher) || !keys_in(teacher).empty(); }

/// The key with the folder's name, or with the longest start of it: course systems add numbers to names.
const Path* key_for(const Path& folder, const std::vector<Path>& keys) {
  const std::string name = folder_name(folder.filename().string()) + '-';
  const Path* best = nullptr;
  for (const Path& key : keys)
    if (name.starts_with(key.filename().string() + '-') &&
        (best == nullptr || key.native().size() > best->native().size()))
      best = &key;
  return best;
}

/// The teacher's folder of the lesson that `folder` lies in. A student cannot have put it there.
std::optional<Path> enclosing_teacher(const Path& folder) {
  for (Path inner = folder; inner != inner.parent_path(); inner = inner.parent_path())
    if (Path teacher = inner.parent_path() / teacher_folder;
        (inner.filename() == student_folder || inner.filename() == class_folder) && has_keys(teacher))
      return teacher;
  return {};
}

bool holds_answers(const Path& folder) {
  return std::ranges::any_of(entries_in(folder), [](const auto& entry) {
    const std::string extension = lower_ascii(entry.path().extension().string());
    return extension == ".sql" || extension == ".out" || extension == ".json";
  });
}

/// Everyone had the same variant.
Gathering gather_for_one_key(const Path& folder, const Path& key) {
  const bool is_lesson = key.parent_path() == folder;
  if (is_lesson && !std::filesystem::is_directory(folder / class_folder))
    return {{{"", {folder / student_folder, folder}, key}}};
  const std::vector<Path> folders = folders_in(is_lesson ? folder / class_folder : folder);
  if (folders.empty() || (!is_lesson && (holds_answers(folder) || folder.filename() == student_folder)))
    return {{{"", {folder}, key}}};
  Gathering gathering;
  for (const Path& each : folders) gathering.submissions.push_back({each.filename(), {each}, key});
  return gathering;
}

/// A student with no folder is listed too, with nothing handed in.
Gathering gather_class(const Path& folder, const Path& teacher) {
  const std::vector<Path> keys = keys_in(teacher);
  const std::vector<Path> folders =
      folders_in(std::filesystem::is_directory(folder / class_folder) ? folder / class_folder : folder);
  const bool has_students =
      std::ranges::any_of(folders, [&](const Path& each) { return key_for(each, keys) != nullptr; });
  const bool is_one = folder.parent_path().filename() == class_folder || !has_students;
  if (const Path* key = key_for(folder, keys); key != nullptr && is_one) return {{{"", {folder}, *key}}};
  if (!has_students && teacher.parent_path() != folder)
    throw file_error(folder, fmt::format("neither this folder nor one in it is named after a student in {}",
                                         teacher.string()));

  Gathering gathering;
  for (const Path& key : keys) gathering.submissions.push_back({key.filename(), {}, key, true});
  for (const Path& each : folders) {
    const Path* key = key_for(each, keys);
    Submission* owner = key != nullptr ? &gathering.submissions[key - keys.data()] : nullptr;
    // Two folders for one student may be two people, so only one is marked.
    (owner != nullptr && owner->folders.empty() ? owner->folders : gathering.strays).push_back(each);
  }
  return gathering;
}

class Collector {
 public:
  Collector(const lessons::Variant& variant, std::vector<std::string>& remarks)
      : wanted_(lessons::marked_files(variant.lesson)),
        starters_(lessons::student_files(variant)),
        remarks_(remarks) {}

  /// An unpacked archive often puts the files a folder or two down.
  void collect(const Path& folder, int depth = 0) {
    if (std::ranges::count(seen_, folder) > 0 || is_symlink(folder)) return;
    seen_.push_back(folder);
    for (const auto& entry : entries_in(folder))
      if (entry.is_symlink() || !entry.is_directory()) take(entry);
    for (const Path& inner : depth < 3 ? folders_in(folder) : std::vector<Path>()) collect(inner, depth + 1);
  }

  lessons::Files files;

 private:
  /// Notepad adds ".txt", and a browser adds " (1)" to a second download.
  static std::string plain_file_name(const Path& file) {
    Path name = lower_ascii(file.filename().string());
    if (name.extension() == ".txt") name = name.stem();
    const std::string stem = name.stem();
    return std::string(trim_blanks(stem.ends_with(')') ? stem.substr(0, stem.rfind('(')) : stem)) +
           name.extension().string();
  }

  void take(const std::filesystem::directory_entry& entry) {
    constexpr std::uintmax_t largest = 32 << 20;
    const std::string plain = plain_file_name(entry.path());
    const auto pass_over = [&](std::string_view why) {
      remarks_.push_back(
          fmt::format("{} was not marked: {}.", excerpt(entry.path().filename().string()), why));
    };
    const auto name = std::ranges::find(wanted_, plain, lower_ascii);
    if (name == wanted_.end()) {
      if ((plain.ends_with(".sql") || plain.ends_with(".out")) && !starters_.contains(plain))
        pass_over("no query of the lesson has this name" + suggestion(plain, wanted_));
      return;
    }
    if (entry.is_symlink() || !entry.is_regular_file())
      return pass_over("it is a link or a device, not a file");
    if (entry.file_size() > largest) return pass_over("it is larger than 32 MB");
    std::string bytes;
    try {
      bytes = read_bytes(entry.path());
    } catch (const BadInput& error) {
      return pass_over(error.what());
    }
    const auto is_starter = [&](const std::string& text) {
      return starters_.contains(*name) && lessons::is_unchanged(text, starters_.at(*name));
    };
    if (!files.contains(*name) || is_starter(files[*name]))
      files[*name] = std::move(bytes);
    else if (bytes != files[*name] && !is_starter(bytes))
      pass_over(fmt::format("another {} was found first", *name));
  }

  std::vector<std::string> wanted_;
  lessons::Files starters_;
  std::vector<std::string>& remarks_;
  std::vector<Path> seen_;
};

}  // namespace

Gathering gather_submissions(const Path& given, const Path& given_teacher) {
  if (!std::filesystem::is_directory(given)) throw file_error(given, "this is not a folder");
  const Path folder = std::filesystem::canonical(given);
  std::optional<Path> teacher = enclosing_teacher(folder);
  if (!given_teacher.empty()) {
    teacher = std::filesystem::canonical(
        has_keys(given_teacher / teacher_folder) ? given_teacher / teacher_folder : given_teacher);
    if (!has_keys(*teacher))
      throw file_error(given_teacher, "this is not a teacher's folder that `tidemark lesson` wrote");
  }
  if (!teacher && has_keys(folder / teacher_folder)) teacher = folder / teacher_folder;
  if (!teacher && is_key(folder.parent_path()) && folder.filename() == "solution")
    teacher = folder.parent_path();
  if (teacher)
    return is_key(*teacher) ? gather_for_one_key(folder, *teacher) : gather_class(folder, *teacher);

  Gathering gathering;  // Each student has a whole lesson's folder.
  for (const Path& each : folders_in(folder)) {
    if (is_key(each / teacher_folder))
      gathering.submissions.push_back(
          {each.filename(), {each / student_folder, each}, each / teacher_folder});
    else
      gathering.strays.push_back(each);
  }
  if (gathering.submissions.empty())
    throw file_error(given,
                     "found no teacher's folder in or around this one; name the one that `tidemark lesson` "
                     "wrote with --teacher DIR");
  return gathering;
}

lessons::Files handed_in(const Submission& submission, const lessons::Variant& variant,
                         std::vector<std::string>& remarks) {
  Collector collector(variant, remarks);
  for (const Path& folder : submission.folders) collector.collect(folder);
  return collector.files;
}

}  // namespace tidemark
