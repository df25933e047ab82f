CREATE TABLE staff (id INT, name STRING, team STRING, pay INT, bonus DOUBLE);
INSERT INTO staff VALUES (1,'ana','ops',300,1.5), (2,'bo','ops',200,NULL), (3,'cy','dev',200,2.25), (4,'di','dev',500,0.5), (5,'ed','dev',NULL,NULL), (6,'flo',NULL,100,4.0);
SET hive.exec.dynamic.partition.mode=nonstrict;
CREATE TABLE p (id INT) PARTITIONED BY (m INT, b BOOLEAN, d DATE) STORED AS PARQUET;
INSERT INTO p PARTITION (m, b, d) SELECT id, lpad(id, 2, '0'), pay > 0, date_add('2024-02-27', id) FROM staff WHERE id < 4;
SHOW PARTITIONS p;
SELECT * FROM p WHERE m > 1 ORDER BY id;
SELECT id FROM p WHERE d >= '2024-02-29' AND b = true ORDER BY id;
