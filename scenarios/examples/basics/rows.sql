-- Queries that keep no totals: each row is printed once.
CREATE TABLE clicks (
  user_id STRING,
  url STRING,
  load_time_ms INT,
  event_time TIMESTAMP_LTZ(3),
  WATERMARK FOR event_time AS event_time - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'clicks.csv', 'format' = 'csv');

-- A filter.
SELECT user_id, url, event_time FROM clicks WHERE url LIKE '/product/%';

-- Computed values.
SELECT user_id, LOWER(url) AS url_lower, DATE_FORMAT(event_time, 'yyyy-MM-dd') AS event_date,
       CASE WHEN url LIKE '/product/%' THEN 'product' ELSE 'other' END AS page_type
FROM clicks;

-- Each row waits for the watermark, and so comes out in the order of time.
SELECT * FROM clicks ORDER BY event_time;
