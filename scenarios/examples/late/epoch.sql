-- `created` is in seconds, and is read as milliseconds.
CREATE TABLE orders (
  shop STRING,
  amount INT,
  created BIGINT,
  ts AS TO_TIMESTAMP_LTZ(created, 3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'epoch.csv', 'format' = 'csv');

SELECT window_start, window_end, COUNT(*) AS orders, SUM(amount) AS revenue
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE)
GROUP BY window_start, window_end;
