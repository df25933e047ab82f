CREATE TABLE staff (id INT, name STRING, team STRING, pay INT, bonus DOUBLE);
INSERT INTO staff VALUES (1,'ana','ops',300,1.5), (2,'bo','ops',200,NULL), (3,'cy','dev',200,2.25), (4,'di','dev',500,0.5), (5,'ed','dev',NULL,NULL), (6,'flo',NULL,100,4.0);
SELECT id FROM staff TABLESAMPLE (BUCKET 1 OUT OF 2 ON id) s;
SELECT s.id FROM staff TABLESAMPLE (BUCKET 2 OUT OF 3 ON name, team) s;
SELECT count(*) FROM staff TABLESAMPLE (2 ROWS);
SELECT count(*) FROM staff TABLESAMPLE (100 PERCENT);
SELECT id, BLOCK__OFFSET__INSIDE__FILE, regexp_extract(INPUT__FILE__NAME, '[^/]*/[^/]*$', 0) FROM staff WHERE id < 4;
