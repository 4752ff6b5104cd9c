// Building a query from the tables upwards. A recipe makes one block over a given input, and the binder says
// what the result offers to the next: its time attributes, its window, whether it updates.
#pragma once

#include <span>

#include "properties/generate/terms.hpp"

namespace tidemark {

/// What a block may need of its input, as bits.
enum Offer : unsigned { AppendOnly = 1, Timed = 2, Clocked = 4, Windowed = 8 };

struct Operand {
  Block block;
  Terms columns;
  std::vector<Column> bound;  ///< What the binder knows of each of `columns`.
  bool updating = false;

  std::optional<Term> attribute(Column::Time time) const;
  std::optional<Term> window_column(Column::Bound which) const;
  unsigned offers() const;
  /// As the second input of a block.
  Operand on_right() &&;
};

class QueryBuilder;
using Build = std::function<Block(QueryBuilder&, Operand)>;

struct Recipe {
  std::string_view name;
  std::size_t weight;
  unsigned needs;
  unsigned keeps;  ///< What it can pass on from its input,
  unsigned makes;  ///< and what it can offer whatever its input.
  Build build;
  bool only_last = false;
};

/// The simplest come first.
const std::vector<Recipe>& recipes();

/// From the top down.
using Stack = std::vector<const Recipe*>;

/// What the input of `stack` must offer for its result to offer `wanted`; nothing if no input would do.
std::optional<unsigned> needs_of(std::span<const Recipe* const> stack, unsigned wanted = 0);

/// The dice led to a query that is not valid. Try again.
struct Unfit : Error {
  Unfit() : Error("the block does not fit its input") {}
};

class QueryBuilder {
 public:
  /// With a `lag`, every table's watermark trails by that much.
  QueryBuilder(Dice& source, bool is_plain, std::optional<Millis> lag);

  /// Throws Unfit, InvalidSql or NotModelled.
  Query build(const Stack& stack);

  // The rest is for recipes.

  Operand table(unsigned needs, std::optional<Table::Mode> mode = {});
  /// Another input for the block being built: a table, the first one again, or a block over one.
  Operand second_input(unsigned needs);
  /// Builds a block below the one being built.
  Operand block_over(Operand input, const Build& build, unsigned needs);
  const DeclaredTable& last_table() const { return query_.tables.back(); }

  /// The column to window or order by: event time, or processing time in a query that runs by the clock.
  Term time_of(const Operand& input);
  Window window(Window::Kind kind);
  Millis offset_for(const Window& window);
  /// From `fewest` to `most` columns, with a taste for those whose values repeat.
  Terms keys(const Terms& scope, std::size_t fewest, std::size_t most);
  /// Selects all of `kept`, and those of `optional` that the dice or the block above want.
  void select(Block& block, const Terms& optional, const Terms& kept = {});
  void insert_into_keyed_sink(const Block& block);

  /// The dice, for something that a plain query never has.
  bool sometimes(std::size_t percent) { return !plain && dice.percent(percent); }

  Dice& dice;
  bool plain;  ///< Only the textbook form of each operator, which the smallest engine has and the laws fit.
  Millis grain = one_second;  ///< Every length of time in the query is a small multiple of it.
  bool by_clock;              ///< Time means processing time.
  unsigned wanted = 0;        ///< What the block above needs of the one being built.
  bool is_last = true;        ///< There is none above.

 private:
  Operand stack_up(std::span<const Recipe* const> stack, unsigned needs);
  Operand bind(Block block) const;
  static Operand scan(const DeclaredTable& table);
  std::string name_for(const Term& term, const Block& block);
  unsigned with_clock(unsigned needs) const;

  Query query_;
  std::optional<Millis> lag_;
  bool zoned_;
  bool expiring_;
  std::vector<std::string> repeating_ = {"k", "g"};  ///< The names of columns that make good keys.
  std::map<std::string, std::size_t> names_;         ///< How often each was given.
};

}  // namespace tidemark
