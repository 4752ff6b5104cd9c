-- The best shop of each window, but PARTITION BY lacks window_end.
CREATE TABLE orders (
  shop STRING,
  amount INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'steady.csv', 'format' = 'csv');

SELECT window_start, shop, revenue FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start ORDER BY revenue DESC) AS place
  FROM (SELECT window_start, window_end, shop, SUM(amount) AS revenue
        FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE)
        GROUP BY window_start, window_end, shop))
WHERE place = 1;
