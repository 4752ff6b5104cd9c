// Turns edits of a query into candidates: each is made to a copy, bound, and given the old stream.
#pragma once

#include "properties/shrink/smaller.hpp"

namespace tidemark {

bool reads_column(Block& block, std::size_t side, const std::string& name);

/// Drops the columns that no block reads, where they mean nothing to the block that makes them.
void drop_unread_columns(Query& query);

/// The steps for the tables and columns of `to` that have the same names in `from`.
std::vector<Step> carried_over(const std::vector<Step>& steps, const std::vector<Table>& from,
                               const Plan& to);

/// A query being changed, with its stream.
struct Draft {
  Query query;
  std::vector<Step> steps;
  std::vector<Table> tables;  ///< Those that the steps are for.
  Profile profile;
};

/// Collects edits, each of which is later made to a copy of the query. An edit may throw Unfit.
class QueryEdits {
 public:
  explicit QueryEdits(const Sample& sample)
      : query(sample.query ? *sample.query : Query()), sample_(std::make_shared<const Sample>(sample)) {}

  void add(std::function<void(Draft&)> edit);

  using AddToBlock = std::function<void(std::function<void(Block&, Draft&)>)>;

  /// Calls `propose(block, add)` for each block that is no table, from the top down.
  void each_block(const std::function<void(Block&, const AddToBlock&)>& propose) {
    const std::vector<Block*> blocks = blocks_of(query.root);
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (blocks[i]->kind == Block::Table) continue;
      propose(*blocks[i], [&](const std::function<void(Block&, Draft&)>& edit) {
        add([=](Draft& draft) { edit(*blocks_of(draft.query.root)[i], draft); });
      });
    }
  }

  void each_table(const std::function<void(DeclaredTable&)>& edit) {
    for (std::size_t i = 0; i < query.tables.size(); ++i)
      add([=](Draft& draft) { edit(draft.query.tables[i]); });
  }

  Query query;
  Candidates candidates;

 private:
  std::shared_ptr<const Sample> sample_;
};

}  // namespace tidemark
