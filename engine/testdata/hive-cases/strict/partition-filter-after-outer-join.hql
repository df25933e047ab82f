CREATE TABLE hits (id INT) PARTITIONED BY (dt STRING);
CREATE TABLE flat (id INT, big BIGINT, tag STRING, score DOUBLE);
SET hive.mapred.mode=strict;
SELECT count(*) FROM flat b LEFT JOIN hits a ON a.id = b.id WHERE a.dt = 'x';
