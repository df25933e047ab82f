CREATE TABLE staff (id INT, name STRING, team STRING, pay INT, bonus DOUBLE);
INSERT INTO staff VALUES (1,'ana','ops',300,1.5), (2,'bo','ops',200,NULL), (3,'cy','dev',200,2.25), (4,'di','dev',500,0.5), (5,'ed','dev',NULL,NULL), (6,'flo',NULL,100,4.0);
SELECT team, collect_list(name), collect_set(pay) FROM (SELECT * FROM staff DISTRIBUTE BY team SORT BY team, id DESC) s GROUP BY team ORDER BY team;
SELECT id, team FROM staff DISTRIBUTE BY team SORT BY id DESC LIMIT 2;
SELECT name FROM (SELECT name, id FROM staff ORDER BY id DESC LIMIT 3) s;
