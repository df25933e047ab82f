CREATE EXTERNAL TABLE raw (line STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '~' LOCATION '${hiveconf:hive.metastore.warehouse.dir}/lines';
INSERT INTO raw VALUES ('A 1 true 1.255 2024-01-02 2024-01-02 03:04:05 abcd'), ('a 1.5 yes x x x x ab'), ('a 300 TRUE 1e1 2024-1-2 2024-01-02 03:04:05.5 z'), ('xa 1 true 1 x x x y');
CREATE EXTERNAL TABLE t (n TINYINT, b BOOLEAN, m DECIMAL(5,2), d DATE, ts TIMESTAMP, v VARCHAR(3)) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe' WITH SERDEPROPERTIES ('input.regex'='a (\\S+) (\\S+) (\\S+) (\\S+) (\\S+ \\S+)(?: (\\S+))?', 'input.regex.case.insensitive'='true') LOCATION '${hiveconf:hive.metastore.warehouse.dir}/lines';
SELECT * FROM t;
