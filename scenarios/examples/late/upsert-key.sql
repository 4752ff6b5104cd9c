-- The query groups by shop, but the sink's key leaves the shop out.
CREATE TABLE orders (
  shop STRING,
  amount INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'steady.csv', 'format' = 'csv');

CREATE TABLE revenue (
  window_end TIMESTAMP(3),
  shop STRING,
  revenue INT,
  PRIMARY KEY (window_end) NOT ENFORCED
) WITH ('connector' = 'upsert-kafka');

INSERT INTO revenue
SELECT window_end, shop, SUM(amount)
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' HOUR)
GROUP BY window_start, window_end, shop;
