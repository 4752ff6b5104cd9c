// One error type per cause. An exception ends a query; the command line turns it into an exit status.
#pragma once

#include <stdexcept>
#include <string>

namespace tidemark {

/// A place in a text, counted from 1. Line 0 means that the place is unknown.
struct Position {
  int line = 0;
  int column = 0;
};

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, Position place = {}) : runtime_error(message), where(place) {}

  Position where;    ///< In `file`, or in the SQL text if that is empty.
  std::string file;  ///< Filled in by whoever opened it.
};

/// SQL that Flink refuses too.
class InvalidSql : public Error {
  using Error::Error;
};

/// Valid Flink SQL that Tidemark does not model. The message names the feature.
class NotModelled : public Error {
  using Error::Error;
};

/// The query stops on its data, as a Flink job would: division by zero, a failed cast.
class QueryFailure : public Error {
  using Error::Error;
};

/// A file, an option or a step that cannot be used.
class BadInput : public Error {
  using Error::Error;
};

/// An engine could not be run, or broke the protocol.
class EngineFailure : public Error {
  using Error::Error;
};

}  // namespace tidemark
