CREATE TABLE writer (n INT) PARTITIONED BY (a STRING, b STRING);
ALTER TABLE writer ADD PARTITION (a='01', b='x') PARTITION (a='2', b='z');
CREATE EXTERNAL TABLE reader (n INT) PARTITIONED BY (a INT, b STRING) LOCATION '${hiveconf:hive.metastore.warehouse.dir}/writer';
MSCK TABLE reader;
SHOW PARTITIONS reader;
MSCK REPAIR TABLE reader;
ALTER TABLE writer DROP PARTITION (a='2');
MSCK REPAIR TABLE reader;
SHOW PARTITIONS reader;
