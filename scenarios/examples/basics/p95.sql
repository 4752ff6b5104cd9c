-- The 95th percentile of each minute's response times, exactly.
CREATE TABLE requests (
  endpoint STRING,
  status_code INT,
  response_ms INT,
  event_time TIMESTAMP(3),
  WATERMARK FOR event_time AS event_time - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'requests.jsonl', 'format' = 'json');

-- Over the requests that succeeded, as Flink writes it.
SELECT window_start, AVG(response_ms) AS avg_response, PERCENTILE(response_ms, 0.95) AS p95
FROM TABLE(TUMBLE(TABLE requests, DESCRIPTOR(event_time), INTERVAL '1' MINUTE))
WHERE status_code BETWEEN 200 AND 299
GROUP BY window_start, window_end;

-- For each endpoint, as the SQL standard writes it. Flink 2.2.0 refuses this form.
SELECT window_start, endpoint, PERCENTILE_CONT(0.95) WITHIN GROUP (ORDER BY response_ms) AS p95
FROM TABLE(TUMBLE(TABLE requests, DESCRIPTOR(event_time), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, endpoint;
