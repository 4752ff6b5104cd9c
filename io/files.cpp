#include "io/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unicode/utf8.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "model/functions/unicode.hpp"

namespace tidemark {
namespace {

namespace fs = std::filesystem;

std::string last_system_error() { return std::generic_category().message(errno); }

[[noreturn]] void output_failed() {
  if (errno == EPIPE) throw OutputClosed();
  throw BadInput("cannot write the output: " + last_system_error());
}

}  // namespace

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const auto written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(written);
  }
  return true;
}

std::string read_bytes(const fs::path& file) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  if (!stream) throw file_error(file, last_system_error());
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (std::feof(stream.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), stream.get()));
    if (std::ferror(stream.get()) != 0) throw file_error(file, last_system_error());
    if (bytes.size() > max_text_size) throw file_error(file, "the file is larger than the limit of 1 GiB");
  }
  return bytes;
}

std::string read_text(const fs::path& file) {
  std::string bytes = read_bytes(file);
  if (bytes.starts_with(byte_order_mark)) bytes.erase(0, byte_order_mark.size());
  if (const std::size_t good = utf8_prefix(bytes); good < bytes.size())
    throw file_error(file, std::string(not_utf8), position_at(bytes, good));
  return bytes;
}

std::size_t utf8_prefix(std::string_view bytes) {
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  for (std::size_t next = 0; next < bytes.size();) {
    const std::size_t start = next;
    UChar32 character = 0;
    U8_NEXT(data, next, bytes.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
    if (character < 0) return start;
  }
  return bytes.size();
}

void write_text(const fs::path& file, std::string_view text) {
  std::error_code ignored;  // Opening the file tells what is wrong.
  const fs::file_status old = fs::status(file, ignored);
  const bool in_place = fs::exists(old) && !fs::is_regular_file(old);  // A pipe or a device.
  const fs::path target = fs::is_regular_file(old) ? fs::canonical(file) : file;
  fs::create_directories(target.parent_path(), ignored);
  const std::string draft = in_place ? file.string() : fmt::format("{}.{}.part", target.string(), getpid());

  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (fs::is_regular_file(old)) fs::permissions(draft, old.permissions(), ignored);
  bool done = descriptor >= 0 && write_all(descriptor, text) && (in_place || fsync(descriptor) == 0);
  done = done && (in_place || std::rename(draft.c_str(), target.c_str()) == 0);
  const std::string cause = last_system_error();
  if (descriptor >= 0) close(descriptor);
  if (done) return;
  if (!in_place) fs::remove(draft, ignored);
  throw file_error(file, "cannot write: " + cause);
}

void require_apart(const fs::path& output, const fs::path& input) {
  std::error_code absent;
  if (fs::is_regular_file(output, absent) && fs::equivalent(output, input, absent))
    throw file_error(output, "this command reads that file, so it will not write over it");
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size()) output_failed();
}

void flush_output() {
  if (std::fflush(stdout) != 0) output_failed();
}

void note(std::string_view line) {
  flush_output();
  write_all(STDERR_FILENO, std::string(line) + '\n');
}

std::filesystem::path data_folder() {
  const std::filesystem::path above =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  for (const std::filesystem::path& folder : {above / "share" / "tidemark", above})
    if (std::filesystem::is_directory(folder / "profiles")) return folder;
  return TIDEMARK_CHECKOUT;  // It was built somewhere else, and not installed.
}

BadInput file_error(const fs::path& file, const std::string& message, Position where) {
  BadInput error(message, where);
  error.file = file.string();
  return error;
}

Position position_at(std::string_view text, std::size_t offset) {
  Position where{1, 1};
  for (const char byte : text.substr(0, offset)) {
    if (byte == '\n') where = {where.line + 1, 0};
    if (!U8_IS_TRAIL(byte)) ++where.column;
  }
  return where;
}

std::size_t offset_at(std::string_view text, Position where) {
  std::size_t start = 0;
  for (int line = 1; line < where.line && start < text.size(); ++line)
    start = std::min(text.find('\n', start), text.size() - 1) + 1;
  const std::string_view line = text.substr(start, text.find('\n', start) - start);
  return start + take_characters(line, std::max(where.column - 1, 0)).size();
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string excerpt(std::string_view text, std::size_t limit) {
  std::string shown = repair_utf8(text.substr(0, limit));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  return text.size() > limit ? shown + "..." : shown;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.push_back(text);
  return parts;
}

}  // namespace tidemark
