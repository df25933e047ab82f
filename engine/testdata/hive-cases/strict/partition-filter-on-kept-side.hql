CREATE TABLE hits (id INT) PARTITIONED BY (dt STRING);
CREATE TABLE flat (id INT, big BIGINT, tag STRING, score DOUBLE);
SET hive.mapred.mode=strict;
SELECT count(*) FROM hits a LEFT JOIN flat b ON a.id = b.id AND a.dt = 'x';
