// Predict-the-output questions. An answer has one spelling however it was typed, so that a page can check it
// without holding it: each reply is sealed with the spelling of the answer that earns it.
// cli/pages/predict.js spells and unseals in the same way.
#pragma once

#include "io/json.hpp"
#include "properties/lessons/marking.hpp"

namespace tidemark::lessons {

/// An answer as the page saves it: a verdict, or rows of texts.
Json predicted_answer(const Variant& variant, const Question& question, const Mistake* mistake = nullptr);

/// The day of the first row, such as "2026-03-02". A time that is typed with no date lies on it.
std::string first_day(const Variant& variant);

/// "verdict", or for each column "op", "number", "time" or "text".
std::vector<std::string> cell_kinds(const Question& question);

/// The replies to the right answer and to each mistake, sealed, and in an order that tells nothing.
std::vector<std::string> sealed_replies(const Variant& variant, const Question& question);

Mark mark_prediction(const Variant& variant, const Question& question, const Json& answer);

/// FNV-1a, which is the same on every machine.
std::uint64_t text_hash(std::string_view text);

}  // namespace tidemark::lessons
