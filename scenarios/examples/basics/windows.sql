-- A window is printed once, when the watermark reaches its end.
CREATE TABLE clicks (
  user_id STRING,
  url STRING,
  load_time_ms INT,
  event_time TIMESTAMP_LTZ(3),
  WATERMARK FOR event_time AS event_time - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'clicks.csv', 'format' = 'csv');

-- Clicks for each user and minute.
SELECT window_start, window_end, user_id, COUNT(*) AS clicks
FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(event_time), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, user_id;

-- The average of the last minute, every 15 seconds.
SELECT window_start, window_end, AVG(load_time_ms) AS avg_load
FROM TABLE(HOP(TABLE clicks, DESCRIPTOR(event_time), INTERVAL '15' SECOND, INTERVAL '1' MINUTE))
GROUP BY window_start, window_end;

-- The day's clicks so far, every hour.
SELECT window_start, window_end, COUNT(*) AS cumulative_clicks
FROM TABLE(CUMULATE(TABLE clicks, DESCRIPTOR(event_time), INTERVAL '1' HOUR, INTERVAL '1' DAY))
GROUP BY window_start, window_end;

-- Clicks and distinct users for each page and minute.
SELECT window_start, url, COUNT(*) AS click_count, COUNT(DISTINCT user_id) AS unique_users
FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(event_time), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, url;

-- Each minute's five pages with the most visitors.
SELECT window_start, window_end, url, visitors, rn
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY visitors DESC, url) AS rn
      FROM (SELECT window_start, window_end, url, COUNT(DISTINCT user_id) AS visitors
            FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(event_time), INTERVAL '1' MINUTE))
            GROUP BY window_start, window_end, url))
WHERE rn <= 5;
