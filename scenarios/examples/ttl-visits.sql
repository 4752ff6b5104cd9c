-- A count that restarts. State is kept for an hour after its last update, and the clock follows the event time.
--
-- Ann is away for 80 minutes, so her third visit counts as her first: it comes as +I with 1, and the row with 2 is
-- never taken back. Bob is never away for an hour. Run it with --set table.exec.state.ttl=0 to keep all state.
SET 'table.exec.state.ttl' = '1 h';

CREATE TABLE visits (
  visitor STRING,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts
) WITH ('connector' = 'filesystem', 'path' = 'ttl-visits.csv', 'format' = 'csv');

SELECT visitor, COUNT(*) AS visits FROM visits GROUP BY visitor;
