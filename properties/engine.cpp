#include "properties/engine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/files.hpp"
#include "sim/simulator.hpp"
#include "sql/compile.hpp"
#include "sql/lexer.hpp"

namespace tidemark {
namespace {

class OracleEngine : public Engine {
 public:
  OracleEngine(Evaluator evaluator, const Profile& profile) : evaluator_(evaluator) {
    info_.profile = profile;
  }

  const EngineInfo& info() const override { return info_; }

  std::vector<Reply> run(std::span<const Case> cases) override {
    std::vector<Reply> replies;
    for (const Case& item : cases) replies.push_back(reply_to(item));
    return replies;
  }

 private:
  Reply reply_to(const Case& item) const {
    try {
      const auto plan =
          item.plan ? item.plan : std::make_shared<const Plan>(compile(item.sql, {.profile = info_.profile}));
      return {.answer =
                  evaluator_ == Evaluator::Model ? define(*plan, item.steps) : simulate(*plan, item.steps)};
    } catch (const InvalidSql& error) {
      return {.answer = {.rejected = error.what()}};
    } catch (const NotModelled& error) {
      return {.kind = Reply::Unsupported, .message = error.what()};
    }
  }

  Evaluator evaluator_;
  EngineInfo info_{.name = "tidemark", .version = TIDEMARK_VERSION, .plan = false};
};

/// Where the last statement starts, or the statement set that it closes.
Position last_statement(std::string_view sql) try {
  const std::vector<Token> tokens = tokenize(sql);
  std::vector<const Token*> starts = {tokens.data()};
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i)
    if (tokens[i - 1].keyword == ";" && tokens[i].keyword != ";") starts.push_back(&tokens[i]);
  if (starts.back()->keyword == "END")
    while (starts.size() > 1 && starts.back()->keyword != "EXECUTE" && starts.back()->keyword != "BEGIN")
      starts.pop_back();
  return starts.back()->where;
} catch (const Error&) {
  return {1, 1};  // The engine will refuse the script wherever the settings stand.
}

}  // namespace

Case case_of(const Scenario& scenario, const Profile& profile) {
  Case item{scenario.sql, std::make_shared<const Plan>(compile(scenario.sql, {.profile = profile}))};
  item.steps = read_steps(scenario, *item.plan);
  return item;
}

std::unique_ptr<Engine> oracle_engine(Evaluator evaluator, const Profile& profile) {
  return std::make_unique<OracleEngine>(evaluator, profile);
}

std::string sql_string(std::string_view text) {
  return fmt::format("'{}'", fmt::join(split(text, "'"), "''"));
}

std::string with_settings(std::string_view sql, const std::map<std::string, std::string>& settings) {
  std::string statements;
  for (const auto& [key, value] : settings)
    statements += fmt::format("SET {} = {}; ", sql_string(key), sql_string(value));
  return std::string(sql).insert(settings.empty() ? 0 : offset_at(sql, last_statement(sql)), statements);
}

}  // namespace tidemark
