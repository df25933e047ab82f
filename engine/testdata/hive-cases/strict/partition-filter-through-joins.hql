CREATE TABLE hits (id INT) PARTITIONED BY (dt STRING);
CREATE TABLE flat (id INT, big BIGINT, tag STRING, score DOUBLE);
SET hive.mapred.mode=strict;
SELECT count(*) FROM hits a JOIN flat b ON a.dt = b.tag;
SELECT count(*) FROM flat b LEFT JOIN hits a ON a.dt = b.tag WHERE b.tag = 'x';
SELECT count(*) FROM hits a WHERE a.dt IN (SELECT tag FROM flat);
SELECT count(*) FROM (SELECT dt FROM hits GROUP BY dt HAVING dt > '1') s;
SELECT * FROM hits LIMIT 0;
