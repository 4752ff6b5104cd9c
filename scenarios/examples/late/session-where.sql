-- The large orders of each visit. The small ones are gone before the visits are formed.
CREATE TABLE orders (
  shop STRING,
  amount INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'steady.csv', 'format' = 'csv');

SELECT shop, window_start, window_end, COUNT(*) AS large_orders
FROM SESSION(TABLE orders PARTITION BY shop, DESCRIPTOR(ts), INTERVAL '5' MINUTE)
WHERE amount > 20
GROUP BY shop, window_start, window_end;
