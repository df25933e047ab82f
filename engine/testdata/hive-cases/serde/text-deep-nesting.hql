CREATE EXTERNAL TABLE t (a ARRAY<ARRAY<STRUCT<m:MAP<INT,ARRAY<STRING>>,c:CHAR(3),d:DECIMAL(5,2)>>>, m MAP<INT,STRUCT<x:INT,y:STRING>>) LOCATION '${hiveconf:hive.metastore.warehouse.dir}/lines';
INSERT INTO t SELECT array(array(named_struct('m', map(1, array('p', 'q'), 2, array('r')), 'c', CAST('a' AS CHAR(3)), 'd', CAST(1.5 AS DECIMAL(5,2))))), map(1, named_struct('x', 1, 'y', 'z'));
CREATE EXTERNAL TABLE raw (line STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '~' LOCATION '${hiveconf:hive.metastore.warehouse.dir}/lines';
SELECT translate(line, '\001\002\003\004\005\006\007\010', '|BCDEFGH') FROM raw;
SELECT * FROM t;
INSERT OVERWRITE TABLE raw SELECT 'x\0011\0031\004a\00201\0032\004b\0022\0023\003';
SELECT * FROM t;
