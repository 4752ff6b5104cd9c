#include "io/lines.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>

#include "io/files.hpp"
#include "model/words.hpp"

namespace tidemark {
namespace {

constexpr std::size_t block_size = std::size_t{1} << 17;

/// How many of the bytes, from the first, are ASCII, to within a word.
std::size_t ascii_prefix(std::string_view bytes) {
  std::size_t length = 0;
  while (length + 8 <= bytes.size() && (load_word(&bytes[length]) & 0x8080808080808080U) == 0) length += 8;
  return length;
}

}  // namespace

Lines::Lines(const std::string& path)
    : name_(path == "-" ? "<stdin>" : path),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) throw file_error(name_, std::generic_category().message(errno));
  gzbuffer(file_.get(), block_size / 2);  // Small enough that a plain file is read straight into ours.
  fill();
  const std::string_view head(buffer_.data(), end_);
  if (!head.contains('\n') && head.find('\r') < end_ - 1) line_end_ = '\r';
}

bool Lines::fill() {
  if (settled_ && start_ > 0) {
    std::memmove(buffer_.data(), &buffer_[start_], end_ - start_);
    end_ -= start_;
    checked_ -= std::min(checked_, start_);
    start_ = 0;
  }
  if (end_ - start_ > max_length)
    throw file_error(name_, fmt::format("the line is longer than the limit of {} MiB", max_length >> 20),
                     {number_ + 1, 1});
  if (buffer_.size() < end_ + block_size) buffer_.resize(end_ + block_size);
  const int count = gzread(file_.get(), &buffer_[end_], block_size);
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_ERRNO) throw file_error(name_, std::generic_category().message(errno));
  if (code != Z_OK) throw file_error(name_, "the gzip data is damaged or cut short");
  end_ += count;
  return count > 0;
}

bool Lines::next(std::string_view& line) {
  std::size_t length = 0;
  for (std::size_t searched = 0;;) {
    length = std::string_view(&buffer_[start_], end_ - start_).find(line_end_, searched);
    if (length != std::string_view::npos) break;
    searched = length = end_ - start_;
    if (fill()) continue;
    if (length == 0) return false;
    break;
  }
  // Any line may have a mark, since files that were joined keep theirs.
  if (std::string_view(&buffer_[start_], length).starts_with(byte_order_mark)) {
    start_ += byte_order_mark.size();
    length -= byte_order_mark.size();
  }
  line = {&buffer_[start_], length};
  ++number_;
  if (start_ + length > checked_) {
    if (const std::size_t good = utf8_prefix(line); good < length)
      throw file_error(name_, std::string(not_utf8), {number_, position_at(line, good).column});
    checked_ = start_ + length + ascii_prefix({&buffer_[start_ + length], end_ - start_ - length});
  }
  start_ = std::min(start_ + length + 1, end_);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return true;
}

void Lines::rewind() {
  start_ = 0;
  number_ = 0;
}

void Lines::settle() {
  rewind();
  settled_ = true;
}

}  // namespace tidemark
