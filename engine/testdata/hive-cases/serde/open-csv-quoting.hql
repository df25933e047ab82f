CREATE EXTERNAL TABLE raw (line STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '~' LOCATION '${hiveconf:hive.metastore.warehouse.dir}/lines';
INSERT INTO raw VALUES ('1,ab"cd"ef,x'), ('2,  "a,b",x'), ('3,"a\\"b","c\\\\d"'), ('4,"open,x'), (''), ('6,"",""""'), ('7,"a" ,"""b"""'), ('"8"x,a\\b,"é"'), ('é"9",a""b,"a""b""c"');
CREATE EXTERNAL TABLE t (id STRING, a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' LOCATION '${hiveconf:hive.metastore.warehouse.dir}/lines';
SELECT * FROM t;
CREATE EXTERNAL TABLE other (id STRING, a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' WITH SERDEPROPERTIES ('separatorChar'='§', 'quoteChar'='|', 'escapeChar'='#') LOCATION '${hiveconf:hive.metastore.warehouse.dir}/lines';
INSERT OVERWRITE TABLE other SELECT NULL, 'it|s # §', 'a\\b';
SELECT line FROM raw;
SELECT * FROM other;
