-- The order at 09:05 joins those at 09:01 and 09:09 into one visit, if it comes in time.
CREATE TABLE orders (
  shop STRING,
  amount INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts
) WITH ('connector' = 'filesystem', 'path' = 'visits.csv', 'format' = 'csv');

SELECT shop, window_start, window_end, COUNT(*) AS orders
FROM SESSION(TABLE orders PARTITION BY shop, DESCRIPTOR(ts), INTERVAL '5' MINUTE)
GROUP BY shop, window_start, window_end;
