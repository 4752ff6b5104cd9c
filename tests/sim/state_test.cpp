// Holds the simulator's containers to the standard library's.
#include <deque>
#include <random>
#include <set>

#include "sim/state/key_map.hpp"
#include "sim/state/queues_by_key.hpp"
#include "sim/state/row_log.hpp"
#include "sim/state/row_sets.hpp"
#include "sim/state/time_queue.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

struct SeededChoices {
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); }
  Row key(std::int64_t limit) {
    const std::int64_t number = below(limit);
    return {Value::integer(number % 7), Value::text(std::string(number % 40, 'x') + std::to_string(number))};
  }

  std::mt19937_64 random{5};  // The same choices in every run
};

}  // namespace

TEST_CASE("a packed row comes back as it was", "[sim]") {
  const Int128 widest = static_cast<Int128>(1e38) - 1;
  const Row row = {Value(),
                   Value::integer(127),
                   Value::integer(128),
                   Value::integer(std::numeric_limits<std::int64_t>::min()),
                   Value::real(-0.0),
                   Value::real(NAN),
                   Value::decimal({-widest, 38}),
                   Value::decimal({widest, 0}),
                   Value::timestamp(Timestamp{-1, 999'999}),
                   Value::text(""),
                   Value::text(std::string("a\0\xff", 3)),
                   Value::text(std::string(1000, 'y')),
                   Value::list({Value::list({}), Value(), Value::text(std::string(23, 'z'))})};
  Row unpacked(40, Value::integer(1));
  CHECK(PackedRow(row).unpack(unpacked) == row);
  CHECK(std::signbit(unpacked[4].real()));
  CHECK(unpacked[6].decimal().scale == 38);
  const std::string zero(pack({Value::real(0.0)}).bytes);
  CHECK(pack({Value::real(-0.0)}) == PackedView{zero});
  const std::string nulls(pack(Row(row.size())).bytes);
  CHECK(pack(row) != PackedView{nulls});
  CHECK(PackedRow(Row()).unpack(unpacked).empty());
}

TEST_CASE("a packed queue gives its values from either end", "[sim]") {
  SeededChoices choices;
  PackedQueue queue;
  std::deque<Value> plain;
  const std::int64_t longest = GENERATE(2, 200, 20'000);  // Sizes of one, two and three bytes
  for (int turn = 0; turn < 3000; ++turn) {
    const bool grows = turn / 100 % 2 == 0;
    if (plain.empty() || choices.below(4) < (grows ? 3 : 1)) {
      const Row kinds = {Value(), Value::integer(1000 - turn), Value::list(choices.key(100)),
                         Value::text(std::string(choices.below(longest), '\xff'))};
      queue.push(plain.emplace_back(kinds[choices.below(4)]));
    } else if (choices.below(2) == 0) {
      REQUIRE(queue.pop_oldest() == plain.front());
      plain.pop_front();
    } else {
      queue.drop_newest();
      plain.pop_back();
    }
    REQUIRE(queue.empty() == plain.empty());
    REQUIRE((plain.empty() || (queue.oldest() == plain.front() && queue.newest() == plain.back())));
  }
}

TEST_CASE("a key map finds what was added and not erased", "[sim]") {
  SeededChoices choices;
  KeyMap<std::int64_t> map;
  std::map<Row, std::int64_t> plain;
  const std::int64_t keys = GENERATE(5, 2000);
  for (int turn = 0; turn < 10'000; ++turn) {
    const Row key = choices.key(keys);
    if (choices.below(3) == 0) {
      map.erase(key);
      plain.erase(key);
    } else if (++map[key] != ++plain[key]) {
      FAIL("turn " << turn);
    }
  }
  CHECK(map.size() == plain.size());
  CHECK(std::cmp_less_equal(map.extent(), keys));
}

TEST_CASE("queues give each key's oldest item, as they grow past the cache and shrink again", "[sim]") {
  SeededChoices choices;
  QueuesByKey<int> queues;
  std::map<Row, std::deque<int>> plain;
  std::vector<Row> pushed;
  const auto pop = [&] {
    const std::int64_t reach = choices.below(2) == 0 ? 10 : std::ssize(pushed);
    std::swap(pushed.back(), pushed.rbegin()[choices.below(std::min(reach, std::ssize(pushed)))]);
    const auto entry = plain.find(pushed.back());
    if (queues.pop(entry->first) != entry->second.front()) FAIL(pushed.size() << " items");
    entry->second.pop_front();
    if (entry->second.empty()) plain.erase(entry);
    pushed.pop_back();
  };
  for (const bool grows : {true, false}) {
    for (int turn = 0; turn < 12'000; ++turn) {
      if (!pushed.empty() && choices.below(8) < (grows ? 1 : 7)) {
        pop();
        continue;
      }
      pushed.push_back(choices.key(choices.below(5) == 0 ? 3 : 100'000));
      queues.push(pushed.back(), turn);
      plain[pushed.back()].push_back(turn);
    }
    CHECK(queues.size() == plain.size());
    CHECK(queues.outgrows_cache() == grows);
  }
}

TEST_CASE("a row log keeps what was not erased, and erases the oldest of equals", "[sim]") {
  SeededChoices choices;
  RowLog log;
  std::set<std::pair<Row, std::uint64_t>> plain;
  const std::int64_t keys = GENERATE(8, 100'000);
  const std::uint64_t turns = GENERATE(10, 110'000);  // Enough for several pages.
  for (std::uint64_t turn = 0; turn < turns; ++turn) {
    const Row row = choices.key(keys);
    const auto near = plain.lower_bound({row, 0});
    if (near != plain.end() && choices.below(3) == 0) {
      log.erase(near->first);
      plain.erase(near);
    } else {
      for (const std::uint64_t arrival : {2 * turn + 1, 2 * turn}) {
        log.add(row, arrival);
        plain.emplace(row, arrival);
        if (choices.below(2) == 0) break;
      }
    }
    REQUIRE(log.size() == plain.size());
  }
  std::multiset<std::pair<Row, std::uint64_t>> kept;
  std::move(log).consume([&](const Row& row, std::uint64_t arrival) { kept.emplace(row, arrival); });
  CHECK(std::ranges::equal(kept, plain));
}

TEST_CASE("row sets keep each set's rows in the order in which they came", "[sim]") {
  SeededChoices choices;
  RowSets<std::monostate> sets;
  std::vector<Bag> plain(20);
  for (int turn = 0; turn < 3000; ++turn) {
    const auto set = static_cast<Number>(choices.below(20));
    const Row row = choices.key(set + 1);
    const bool has_it = std::ranges::count(plain[set], row) > 0;
    REQUIRE(sets.find(set, row).has_value() == has_it);
    if (has_it && choices.below(2) == 0) {
      sets.erase(*sets.find(set, row));
      std::erase(plain[set], row);
    } else {
      sets.add(set, row);
      if (!has_it) plain[set].push_back(row);
    }
    Bag listed;
    sets.for_each(set, [&](Number each) {
      sets.row(each).unpack(listed.emplace_back());
      return true;
    });
    REQUIRE(listed == plain[set]);
  }
}

TEST_CASE("a time queue gives what is due by time, and then by arrival", "[sim]") {
  SeededChoices choices;
  TimeQueue<int> queue;
  std::multimap<Millis, int> plain;
  const Millis spread = GENERATE(Millis{3}, 5 * one_second, 1000 * one_day);
  Millis now = -10 * spread;  // Times cross the epoch, and some are overdue when they come.
  for (int turn = 0; turn <= 2000; ++turn) {
    const Millis time = turn % 500 == 0 ? no_watermark : now + choices.below(10 * spread) - spread;
    queue.push(time, turn);
    plain.emplace(time, turn);
    now = turn == 2000 ? end_of_time : now + (choices.below(10) == 0 ? choices.below(spread) : 0);
    while (const auto due = queue.pop([&](Millis when) { return when <= now; })) {
      REQUIRE(due->first <= now);
      REQUIRE(due->second == plain.extract(plain.begin()).mapped());
    }
    REQUIRE(queue.size() == plain.size());
    REQUIRE((plain.empty() || plain.begin()->first > now));
  }
}
