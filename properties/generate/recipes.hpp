// What the files of recipes share. A recipe takes the block out of its input, and leaves the columns.
#pragma once

#include "properties/generate/builder.hpp"

namespace tidemark {

Terms operator+(Terms left, const Terms& right);

Block block_on(Block::Kind kind, Operand& input, std::string variant = {});
/// The start and the end of its windows.
Terms bounds_of(const Operand& input);

Block rows_in(QueryBuilder& b, Operand input, const Window& window);
Block aggregate_in(QueryBuilder& b, Operand input, const Window& window);
Block keep_last(QueryBuilder& b, Operand input);

Block inner_join(QueryBuilder& b, Operand input);
Block outer_join(QueryBuilder& b, Operand input);
Block interval_join(QueryBuilder& b, Operand input);
Block temporal_join(QueryBuilder& b, Operand input);
Block lookup_join(QueryBuilder& b, Operand input);
Block window_join(QueryBuilder& b, Operand input);
Block semi_join(QueryBuilder& b, Operand input);
Block scalar_subquery(QueryBuilder& b, Operand input);
Block union_all(QueryBuilder& b, Operand input);
Block set_operation(QueryBuilder& b, Operand input);

}  // namespace tidemark
