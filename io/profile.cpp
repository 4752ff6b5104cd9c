#include "io/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// By file name. They are compiled in, so that the library needs no files.
const std::map<std::string_view, std::string_view>& embedded_profiles() {
  static const std::map<std::string_view, std::string_view> files = {
#include "profiles.inc"
  };
  return files;
}

constexpr int profile_format = 1;

template <auto member>
Rule rule_for(std::string name, std::vector<Rule::Choice> choices) {
  return {std::move(name), std::move(choices),
          [](const Profile& profile) { return static_cast<std::size_t>(profile.*member); },
          [](Profile& profile, std::size_t place) {
            profile.*member = static_cast<std::remove_reference_t<decltype(profile.*member)>>(place);
          }};
}

void choose_by_name(const Rule& rule, const Json& value, Profile& profile) {
  std::vector<std::string> names;
  for (const Rule::Choice& choice : rule.choices) names.push_back(choice.name);
  const auto chosen = std::ranges::find(names, value.is_string() ? value.get<std::string>() : "");
  if (chosen == names.end())
    throw BadJson(fmt::format(R"("{}" is "{}", not {})", rule.name, fmt::join(names, R"(" or ")"),
                              excerpt(json_line(value), 60)),
                  '/' + rule.name);
  rule.choose(profile, chosen - names.begin());
}

Profile profile_from(const Json& json, std::string name) {
  if (!json.is_object()) throw BadJson("a profile is a JSON object", "");
  if (!json.contains("format") || json["format"] != profile_format)
    throw BadJson(fmt::format("a profile must have \"format\": {}", profile_format), "");
  std::vector<std::string> keys = {"format", "name", "about", "evidence"};
  for (const Rule& rule : all_rules()) keys.push_back(rule.name);
  for (const auto& [key, value] : json.items())
    if (std::ranges::count(keys, key) == 0)
      throw BadJson(fmt::format("a profile has no rule '{}'{}", excerpt(key), suggestion(key, keys)),
                    '/' + key);
  if (json.contains("name") && !json["name"].is_string()) throw BadJson("\"name\" is a string", "/name");

  Profile profile{excerpt(json.value("name", std::move(name)))};
  for (const Rule& rule : all_rules())
    if (json.contains(rule.name)) choose_by_name(rule, json[rule.name], profile);
  return profile;
}

bool is_bundled(const std::string& name) { return std::ranges::count(bundled_profiles(), name) > 0; }

}  // namespace

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules = {
      rule_for<&Profile::late_rows>(
          "late_rows", {{"by-operator",
                         "each operator judges a row for itself; a window takes it until the window closes"},
                        {"at-source", "an append-only table drops a row whose time is before its watermark"},
                        {"never", "the watermark moves only when the input ends, so nothing is late"}}),
      rule_for<&Profile::window_closes>(
          "window_closes",
          {{"last-millisecond", "a window closes when the watermark reaches its end minus 1 ms"},
           {"end", "a window closes when the watermark reaches its end"}}),
      rule_for<&Profile::window_time>(
          "window_time", {{"last-millisecond", "window_time is the end minus 1 ms"},
                          {"last-microsecond",
                           "window_time is the end minus 1 µs, so a session over it closes 1 ms later"}}),
      rule_for<&Profile::watermark_start>(
          "watermark_start",
          {{"after-epoch", "a WATERMARK expression gives no watermark until it passes the start of 1970"},
           {"at-epoch", "the watermark is the start of 1970 before any row arrives"},
           {"anywhere", "the first row sets the watermark, even before 1970"}}),
      rule_for<&Profile::filtered_rows>(
          "filtered_rows",
          {{"move-watermark", "a row that a filter removes still moves the watermark"},
           {"leave-watermark", "a filter that does not read event time runs before the watermark"}}),
      rule_for<&Profile::touching_sessions>(
          "touching_sessions", {{"merge", "rows exactly one gap apart share a session"},
                                {"stay-apart", "rows exactly one gap apart do not share a session"}}),
      rule_for<&Profile::late_in_session>(
          "late_in_session",
          {{"merged-session", "a row is late only if the session that it would be in has closed"},
           {"own-window", "a row is late once a session of it alone would have closed"}}),
      rule_for<&Profile::late_in_interval_join>(
          "late_in_interval_join",
          {{"joined", "an interval join pairs a late row with the rows that it still holds"},
           {"dropped",
            "an interval join drops a row at or before the watermark; it holds rows, and its own watermark "
            "back, 1 ms longer"}}),
      rule_for<&Profile::keep_first>(
          "keep_first",
          {{"on-watermark",
            "deduplication emits the earliest row when the watermark reaches it, and drops rows before the "
            "watermark"},
           {"revised", "deduplication emits a row at once, and replaces it when an earlier one comes"},
           {"first-arrival",
            "deduplication emits the first row to arrive, and drops rows at or before the watermark"}}),
      rule_for<&Profile::null_time>(
          "null_time", {{"fails", "a NULL event time stops the query"},
                        {"skipped", "operators that go by event time skip a row that has none"}}),
      rule_for<&Profile::integer_average>("integer_average",
                                          {{"truncated", "AVG of integers is an integer, cut towards zero"},
                                           {"double", "AVG of integers is a DOUBLE"}}),
      rule_for<&Profile::integer_division>(
          "integer_division", {{"truncated", "an integer over an integer is an integer, cut towards zero"},
                               {"double", "an integer over an integer is a DOUBLE"}}),
      rule_for<&Profile::integer_sum>("integer_sum", {{"same-type", "SUM of integers keeps their type"},
                                                      {"bigint", "SUM of integers is a BIGINT"}}),
      rule_for<&Profile::integer_overflow>(
          "integer_overflow", {{"wraps", "an integer that does not fit its type wraps around"},
                               {"fails", "an integer that does not fit its type stops the query"}}),
      rule_for<&Profile::division_by_zero>(
          "division_by_zero", {{"fails", "dividing an integer or a DECIMAL by zero stops the query"},
                               {"null", "dividing an integer or a DECIMAL by zero gives NULL"}}),
      rule_for<&Profile::changelog>(
          "changelog", {{"retract", "an update is a -U and a +U"},
                        {"upsert", "a GROUP BY that selects all its keys gives upserts, with no -U"}}),
      rule_for<&Profile::unchanged_results>(
          "unchanged_results", {{"silent", "a GROUP BY emits nothing when a row leaves its result as it was"},
                                {"repeated", "a GROUP BY emits its result after every row"}}),
  };
  return rules;
}

std::vector<const Rule*> differing_rules(const Profile& a, const Profile& b) {
  std::vector<const Rule*> rules;
  for (const Rule& rule : all_rules())
    if (rule.place_in(a) != rule.place_in(b)) rules.push_back(&rule);
  return rules;
}

std::vector<std::string> bundled_profiles() {
  std::vector<std::string> names;
  for (const auto& [file, text] : embedded_profiles())
    if (file.ends_with(".json")) names.push_back(std::filesystem::path(file).stem());
  std::ranges::sort(names);
  return names;
}

Profile load_profile(const std::string& name_or_file) {
  std::filesystem::path file = name_or_file;
  if (is_bundled(name_or_file)) {
    file += ".json";
  } else if (name_or_file.find_first_of("./") == std::string::npos && !std::filesystem::exists(file)) {
    throw BadInput(fmt::format("there is no profile '{}' (only {}, or a file){}", excerpt(name_or_file),
                               fmt::join(bundled_profiles(), ", "),
                               suggestion(name_or_file, bundled_profiles())));
  }
  const std::string text =
      is_bundled(name_or_file) ? std::string(embedded_profiles().at(file.native())) : read_text(file);
  try {
    return profile_from(parse_json(text), file.stem());
  } catch (const BadJson& error) {
    const auto place = find_in_json(text, error.pointer);
    throw file_error(file, error.what(), position_at(text, place ? place->first : 0));
  } catch (const BadInput& error) {
    throw file_error(file, error.what(), error.where);
  }
}

Profile read_profile(const Json& json) {
  return json.is_string() ? load_profile(json.get<std::string>()) : profile_from(json, "unnamed");
}

Json profile_json(const Profile& profile) {
  Json json = {{"format", profile_format}, {"name", profile.name}};
  for (const Rule& rule : all_rules()) json[rule.name] = rule.choice_in(profile).name;
  return json;
}

Json profile_reference(const Profile& profile) {
  return is_bundled(profile.name) && load_profile(profile.name) == profile ? Json(profile.name)
                                                                           : profile_json(profile);
}

}  // namespace tidemark
