CREATE EXTERNAL TABLE t (a INT, b STRING, s STRUCT<x:INT,y:STRING>, l ARRAY<INT>) STORED AS ORC LOCATION '${hiveconf:hive.metastore.warehouse.dir}/files';
INSERT INTO t SELECT 1, 'b', named_struct('x', 2, 'y', 'y'), array(3);
CREATE EXTERNAL TABLE moved (b STRING, extra INT, a BIGINT, s STRUCT<y:STRING,z:INT,x:BIGINT>, l ARRAY<STRING>) STORED AS ORC LOCATION '${hiveconf:hive.metastore.warehouse.dir}/files';
SELECT * FROM moved;
CREATE EXTERNAL TABLE renamed (c INT, d STRING, s STRUCT<p:INT,q:STRING>) STORED AS ORC LOCATION '${hiveconf:hive.metastore.warehouse.dir}/files';
SELECT * FROM renamed;
SET orc.force.positional.evolution=true;
SELECT * FROM renamed;
