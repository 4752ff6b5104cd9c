// A page's text is a run of lines, each a head and then a packed row.
#include "sim/state/row_log.hpp"

namespace tidemark {
namespace {

constexpr std::size_t rows_to_a_page = 4096;

struct LogLine {
  struct Head {
    std::uint64_t arrival = 0;
    Hash hash = 0;
    std::uint32_t size = 0;
  };

  static LogLine of(const Row& row, std::uint64_t arrival = 0) {
    const PackedView packed = pack(row);
    return {{arrival, hash_of(row), static_cast<std::uint32_t>(packed.bytes.size())}, packed};
  }

  void append_to(std::string& text) const {
    text.append(reinterpret_cast<const char*>(&head), sizeof head).append(row.bytes);
    prefetch_bytes<true>(text.data() + text.size(), std::min(text.capacity() - text.size(), 128UZ));
  }

  Head head;
  PackedView row;
};

void for_each_line(std::string_view text, auto visit) {
  for (LogLine line; !text.empty(); text.remove_prefix(sizeof line.head + line.head.size)) {
    std::memcpy(&line.head, text.data(), sizeof line.head);
    line.row = {text.substr(sizeof line.head, line.head.size)};
    visit(line);
  }
}

/// How many copies of each row are to go.
class Erasures {
 public:
  Erasures(std::string_view text, std::size_t count) : index_(count) {
    erasures_.reserve(count);
    for_each_line(text, [&](const LogLine& line) {
      const auto make = [&] {
        erasures_.emplace_back(line.row);
        return static_cast<Number>(erasures_.size() - 1);
      };
      ++erasures_[index_.find_or_add(line.head.hash, has(line), make)].copies;
    });
  }

  Number* copies_of(const LogLine& line) {
    const std::optional<Number> found = index_.find(line.head.hash, has(line));
    return found ? &erasures_[*found].copies : nullptr;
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
  Page& page = page_of(line.head.hash);
  line.append_to(page.added);
  ++page.rows;
}

void RowLog::erase(const Row& row) {
  --size_;
  const LogLine line = LogLine::of(row);
  Page& page = page_of(line.head.hash);
  line.append_to(page.erased);
  if (2 * ++page.erasures > --page.rows) page.settle();
}

void RowLog::consume(const std::function<void(const Row&, std::uint64_t)>& visit) && {
  Row row;
  for (Page& page : pages_) {
    page.settle();
    for_each_line(std::string(std::move(page.added)),
                  [&](const LogLine& line) { visit(line.row.unpack(row), line.head.arrival); });
  }
}

void RowLog::split_pages() {
  for (Page& full : std::exchange(pages_, std::vector<Page>(std::max(1UZ, 2 * pages_.size())))) {
    full.settle();
    for_each_line(std::string(std::move(full.added)), [&](const LogLine& line) {
      Page& page = page_of(line.head.hash);
      line.append_to(page.added);
      ++page.rows;
    });
  }
}

void RowLog::Page::settle() {
  if (erasures == 0) return;
  Erasures due(erased, erasures);
  std::vector<std::pair<LogLine, Number*>> suspects;
  suspects.reserve(erasures);
  std::string kept;
  kept.reserve(added.size());
  for_each_line(added, [&](const LogLine& line) {
    if (Number* copies = due.copies_of(line))
      suspects.emplace_back(line, copies);
    else
      line.append_to(kept);
  });
  if (suspects.size() > erasures) {
    std::ranges::sort(suspects, {}, [](const auto& suspect) { return suspect.first.head.arrival; });
    for (const auto& [line, copies] : suspects) {
      if (*copies > 0)
        --*copies;
      else
        line.append_to(kept);
    }
  }
  added.swap(kept);
  std::string().swap(erased);
  erasures = 0;
}

}  // namespace tidemark
