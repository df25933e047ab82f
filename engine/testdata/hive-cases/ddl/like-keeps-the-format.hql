CREATE EXTERNAL TABLE model (a STRING, b STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' TBLPROPERTIES ('skip.header.line.count'='1', 'serialization.null.format'='none');
CREATE TABLE twin LIKE model;
INSERT INTO twin VALUES ('x', NULL);
SELECT * FROM twin;
CREATE EXTERNAL TABLE raw (line STRING) LOCATION '${hiveconf:hive.metastore.warehouse.dir}/twin';
SELECT * FROM raw;
DROP TABLE twin;
SELECT 'after the drop', line FROM raw;
