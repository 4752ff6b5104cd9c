-- Daily revenue, with no word on whose day it is.
CREATE TABLE orders (
  shop STRING,
  amount INT,
  created BIGINT,
  ts AS TO_TIMESTAMP_LTZ(created, 0),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'epoch.csv', 'format' = 'csv');

SELECT window_start, window_end, COUNT(*) AS orders, SUM(amount) AS revenue
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' DAY)
GROUP BY window_start, window_end;
