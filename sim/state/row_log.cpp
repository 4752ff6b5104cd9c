// A page's text is a run of lines. Each has two words, for its arrival and its size and hash, and then a
// packed row.
#include "sim/state/row_log.hpp"

namespace tidemark {
namespace {

/// With smaller pages, the ends of all are too many to stay in the cache.
constexpr std::size_t rows_to_a_page = 32768;

std::string& block_with_room(TextBlocks& blocks, std::size_t room) {
  constexpr std::size_t block_size = 8191;  // A string adds a byte.
  if (blocks.empty())
    blocks.emplace_back();
  else if (blocks.back().size() + room > block_size)
    blocks.emplace_back().reserve(block_size);
  return blocks.back();
}

struct LogLine {
  static constexpr std::size_t word_size = sizeof(std::uint64_t);
  static constexpr std::size_t head_size = 2 * word_size;

  static LogLine of(const Row& row, std::uint64_t arrival = 0) { return {arrival, hash_of(row), pack(row)}; }

  void append_to(TextBlocks& blocks) const {
    constexpr std::size_t ahead = 64;
    std::string& text = block_with_room(blocks, head_size + row.bytes.size());
    const std::size_t start = text.size();
    text.resize_and_overwrite(start + head_size + row.bytes.size(), [&](char* bytes, std::size_t size) {
      const std::uint64_t size_and_hash = row.bytes.size() << 32 | hash;
      std::memcpy(bytes + start, &arrival, word_size);
      std::memcpy(bytes + start + word_size, &size_and_hash, word_size);
      std::ranges::copy(row.bytes, bytes + start + head_size);
      return size;
    });
    if (text.size() + ahead < text.capacity()) prefetch<true>(text.data() + text.size() + ahead);
  }

  std::uint64_t arrival = 0;
  Hash hash = 0;
  PackedView row;
};

void for_each_line(const TextBlocks& blocks, auto visit) {
  for (std::string_view text : blocks)
    while (!text.empty()) {
      std::array<std::uint64_t, 2> head;
      std::memcpy(head.data(), text.data(), LogLine::head_size);
      const LogLine line{
          head[0], static_cast<Hash>(head[1]), {text.substr(LogLine::head_size, head[1] >> 32)}};
      visit(line);
      text.remove_prefix(LogLine::head_size + line.row.bytes.size());
    }
}

/// How many copies of each row are to go.
class Erasures {
 public:
  Erasures(const TextBlocks& text, std::size_t count) : index_(count) {
    erasures_.reserve(count);
    for_each_line(text, [&](const LogLine& line) {
      const auto make = [&] {
        erasures_.emplace_back(line.row);
        return static_cast<Number>(erasures_.size() - 1);
      };
      ++erasures_[index_.find_or_add(line.hash, has(line), make)].copies;
    });
  }

  Number* copies_of(const LogLine& line) {
    const Number found = index_.find(line.hash, has(line)).value_or(no_number);
    return found == no_number ? nullptr : &erasures_[found].copies;
  }

 private:
  struct Erasure {
    PackedView row;
    Number copies = 0;
  };
  struct Has {
    bool operator()(Number erasure) const { return erasures[erasure].row == row; }

    const std::vector<Erasure>& erasures;
    const PackedView& row;
  };

  Has has(const LogLine& line) const { return {erasures_, line.row}; }

  std::vector<Erasure> erasures_;
  HashIndex index_;
};

}  // namespace

void RowLog::add(const Row& row, std::uint64_t arrival) {
  if (++size_ > pages_.size() * rows_to_a_page) split_pages();
  const LogLine line = LogLine::of(row, arrival);
  page_of(line.hash).add(line);
}

void RowLog::erase(const Row& row) {
  --size_;
  const LogLine line = LogLine::of(row);
  Page& page = page_of(line.hash);
  line.append_to(page.erased);
  if (2 * ++page.erasures > --page.rows) page.settle();
}

void RowLog::consume(const std::function<void(const Row&, std::uint64_t)>& visit) && {
  Row row;
  for (Page& page : pages_) {
    page.settle();
    for_each_line(std::exchange(page.added, {}),
                  [&](const LogLine& line) { visit(line.row.unpack(row), line.arrival); });
  }
}

void RowLog::split_pages() {
  for (Page& full : std::exchange(pages_, std::vector<Page>(std::max(1UZ, 2 * pages_.size())))) {
    full.settle();
    for_each_line(std::exchange(full.added, {}), [&](const LogLine& line) { page_of(line.hash).add(line); });
  }
}

void RowLog::Page::settle() {
  if (erasures == 0) return;
  Erasures due(erased, erasures);
  std::vector<std::pair<LogLine, Number*>> suspects;
  suspects.reserve(erasures);
  TextBlocks kept;
  for_each_line(added, [&](const LogLine& line) {
    if (Number* copies = due.copies_of(line))
      suspects.emplace_back(line, copies);
    else
      line.append_to(kept);
  });
  if (suspects.size() > erasures) {  // Some copies of a row stay.
    std::ranges::sort(suspects, {}, [](const auto& suspect) { return suspect.first.arrival; });
    for (const auto& [line, copies] : suspects) {
      if (*copies > 0)
        --*copies;
      else
        line.append_to(kept);
    }
  }
  added = std::move(kept);
  erased.clear();
  erasures = 0;
}

}  // namespace tidemark
