CREATE EXTERNAL TABLE top (n INT) LOCATION '${hiveconf:hive.metastore.warehouse.dir}/tree';
CREATE EXTERNAL TABLE sub (n INT) LOCATION '${hiveconf:hive.metastore.warehouse.dir}/tree/sub';
INSERT INTO top VALUES (1);
INSERT INTO sub VALUES (20);
SELECT sum(n) FROM top;
SET mapred.input.dir.recursive=true;
SELECT sum(n) FROM top;
