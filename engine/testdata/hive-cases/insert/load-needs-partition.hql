CREATE TABLE p (a INT) PARTITIONED BY (k INT, j INT);
LOAD DATA INPATH '${hiveconf:hive.metastore.warehouse.dir}/p' INTO TABLE p;
