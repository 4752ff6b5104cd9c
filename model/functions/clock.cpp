// The functions that read the virtual clock or the watermark.
#include "model/calendar.hpp"
#include "model/functions/cast.hpp"
#include "model/functions/function.hpp"

namespace tidemark {
namespace {

Value read_clock(Args a) {
  return convert(Value::timestamp(a.context.clock), {Type::TimestampLtz, 3}, a.result(), a.zone);
}

Value read_watermark(Args a) {
  return a.context.watermark == no_watermark ? Value() : Value::timestamp(a.context.watermark);
}

}  // namespace

Functions clock_functions() {
  const Type instant{Type::TimestampLtz, 3};
  return {
      {"CURRENT_TIMESTAMP, NOW, CURRENT_ROW_TIMESTAMP", "CURRENT_TIMESTAMP, NOW(), CURRENT_ROW_TIMESTAMP()",
       "The instant on the virtual clock when the row arrived.", "", instant, read_clock},
      {"PROCTIME", "PROCTIME()", "The same, as a processing-time attribute.", "", instant, read_clock},
      {"LOCALTIMESTAMP", "LOCALTIMESTAMP", "The clock's date and time in the session's time zone.", "",
       Type{Type::Timestamp, 3}, read_clock},
      {"CURRENT_DATE", "CURRENT_DATE", "The clock's date in that zone.", "", Type{Type::Date}, read_clock},
      {"CURRENT_TIME, LOCALTIME", "CURRENT_TIME, LOCALTIME", "The clock's time of day in that zone.", "",
       Type{Type::Time}, read_clock},
      {"CURRENT_WATERMARK", "CURRENT_WATERMARK(time_attribute)",
       "The watermark that the row met, or NULL before the first.", "TIMESTAMP",
       [](Call& call) { return Type{call.type(0).kind, 3}; }, SeesNulls{read_watermark}},
  };
}

}  // namespace tidemark
