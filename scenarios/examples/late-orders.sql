-- Revenue every ten minutes, waiting one minute for stragglers.
--
-- Order 4 is out of order, but comes in time. Order 5 moves the watermark past 09:10 and closes the first window,
-- so order 6 is dropped, and its 99 is in no total. Run it again with --watermark-delay 5min to keep it.
CREATE TABLE orders (
  order_id BIGINT,
  shop STRING,
  amount INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'late-orders.csv', 'format' = 'csv');

SELECT window_start, window_end, COUNT(*) AS orders, SUM(amount) AS revenue
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE)
GROUP BY window_start, window_end;
