#include "properties/engine.hpp"

#include <fmt/format.h>

#include <cctype>
#include <utility>

#include "io/files.hpp"
#include "model/text.hpp"
#include "sim/simulator.hpp"
#include "sql/compile.hpp"

namespace tidemark {
namespace {

class OracleEngine : public Engine {
 public:
  explicit OracleEngine(Evaluator evaluator) : evaluator_(evaluator) {}

  const EngineInfo& info() const override { return info_; }

  std::vector<Reply> run(std::span<const Case> cases) override {
    std::vector<Reply> replies;
    for (const Case& item : cases) replies.push_back(reply_to(item));
    return replies;
  }

 private:
  Reply reply_to(const Case& item) const {
    try {
      const auto plan = item.plan ? item.plan : std::make_shared<const Plan>(compile(item.sql));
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
std::size_t last_statement(std::string_view sql) {
  std::vector<std::size_t> starts;
  bool between = true;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    const std::string_view rest = sql.substr(at);
    const auto skip_to = [&](std::string_view end, std::size_t from) {
      at = std::min(sql.find(end, at + from), sql.size()) + end.size() - 1;
    };
    if (rest.starts_with("--") || rest.starts_with("//")) {
      skip_to("\n", 2);
    } else if (rest.starts_with("/*")) {
      skip_to("*/", 2);
    } else if (rest[0] == ';') {
      between = true;
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
      if (std::exchange(between, false)) starts.push_back(at);
      if (rest[0] == '\'' || rest[0] == '`' || rest[0] == '"') skip_to(rest.substr(0, 1), 1);
    }
  }
  const auto opens_with = [&](std::string_view word) {
    return upper_ascii(sql.substr(starts.back(), word.size())) == word;
  };
  if (!starts.empty() && opens_with("END"))
    while (starts.size() > 1 && !opens_with("EXECUTE") && !opens_with("BEGIN")) starts.pop_back();
  return starts.empty() ? 0 : starts.back();
}

std::string string_literal(std::string_view text) {
  return fmt::format("'{}'", fmt::join(split(text, "'"), "''"));
}

}  // namespace

std::unique_ptr<Engine> oracle_engine(Evaluator evaluator) {
  return std::make_unique<OracleEngine>(evaluator);
}

Profile profile_of(const EngineInfo& info) {
  if (info.profile == "flink") return {};
  if (info.profile == "flink-1") return {.name = info.profile, .keep_first_waits = false};
  throw EngineFailure(fmt::format("the engine asks for the profile '{}'; there are 'flink' and 'flink-1'",
                                  excerpt(info.profile)));
}

std::string with_settings(std::string_view sql, const std::map<std::string, std::string>& settings) {
  std::string statements;
  for (const auto& [key, value] : settings)
    statements += fmt::format("SET {} = {}; ", string_literal(key), string_literal(value));
  return std::string(sql).insert(settings.empty() ? 0 : last_statement(sql), statements);
}

}  // namespace tidemark
