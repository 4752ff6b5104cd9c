-- Totals with no window never end, so each new row takes the old result back (-U) and gives a new one (+U).
CREATE TABLE clicks (
  user_id STRING,
  url STRING,
  load_time_ms INT,
  event_time TIMESTAMP_LTZ(3),
  WATERMARK FOR event_time AS event_time - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'clicks.csv', 'format' = 'csv');

-- Clicks and average load time for each user.
SELECT user_id, COUNT(*) AS clicks_count, AVG(load_time_ms) AS avg_load_time FROM clicks GROUP BY user_id;

-- The two users who have waited longest.
SELECT user_id, total
FROM (SELECT user_id, SUM(load_time_ms) AS total,
             ROW_NUMBER() OVER (ORDER BY SUM(load_time_ms) DESC, user_id) AS rn
      FROM clicks GROUP BY user_id)
WHERE rn <= 2;
