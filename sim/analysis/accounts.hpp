// Why the table that a real job wrote differs from the complete one, row by row.
#pragma once

#include "sim/analysis/watch.hpp"

namespace tidemark {

struct Account {
  enum Cause {
    LateRows,      ///< The replay gives the same row.
    SomeLateRows,  ///< Its numbers lie between the replay's and the complete ones.
    Overwritten,   ///< Another result has the same key in the sink.
    StartsWithin,  ///< Its window began before the dump did.
    EndsWithin,    ///< Its window goes on after the dump.
    StillOpen,     ///< It is missing, and the dump's own watermarks do not close its window.
    Unexplained,
  };

  Cause cause = Unexplained;
  RowPair rows;               ///< The complete row, and the actual one.
  std::optional<Row> winner;  ///< The row that overwrote it.
  std::size_t late = 0;       ///< How many rows missed its window,
  RowPlace first_late;        ///< and the first of them.
};

struct Accounts {
  std::size_t complete = 0;  ///< The rows of the complete table.
  std::vector<Account> differences;
  Span covered;  ///< The event times for which the dump has every partition, on the windows' clock.
};

/// Throws QueryFailure if the query stops on its data.
Accounts account_for(const Plan& plan, const ArrivalChain& arrival, Bag actual);

}  // namespace tidemark
