CREATE TABLE staff (id INT, name STRING, team STRING, pay INT, bonus DOUBLE);
INSERT INTO staff VALUES (1,'ana','ops',300,1.5), (2,'bo','ops',200,NULL), (3,'cy','dev',200,2.25), (4,'di','dev',500,0.5), (5,'ed','dev',NULL,NULL), (6,'flo',NULL,100,4.0);
SELECT TRANSFORM(id, name, bonus, array(id, pay)) USING 'cat' AS (a, b, c, d) FROM staff WHERE id < 3;
SELECT TRANSFORM(id, name, pay) USING 'cat' FROM staff WHERE id IN (1, 5);
SELECT n + 1, s FROM (SELECT TRANSFORM(pay, name, id) USING 'tr a-z A-Z' AS (n INT, s STRING) FROM staff) q ORDER BY s;
FROM (FROM staff MAP team, id USING 'cat' AS t, i CLUSTER BY t) q REDUCE t USING 'uniq' AS t;
SELECT TRANSFORM(id, name) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' USING 'sed "s/,/ and /"' AS (line) FROM staff WHERE id = 2;
