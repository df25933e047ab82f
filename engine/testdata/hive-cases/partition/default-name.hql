SET hive.exec.dynamic.partition.mode=nonstrict;
SET hive.exec.default.partition.name=none;
CREATE TABLE t (id INT) PARTITIONED BY (s STRING, n INT);
INSERT INTO t PARTITION (s, n) VALUES (1, NULL, 1), (2, 'x', NULL), (3, '', 1);
SHOW PARTITIONS t;
SELECT * FROM t ORDER BY id;
ALTER TABLE t DROP PARTITION (s='none');
SHOW PARTITIONS t;
