CREATE TABLE staff (id INT, name STRING, team STRING, pay INT, bonus DOUBLE);
INSERT INTO staff VALUES (1,'ana','ops',300,1.5), (2,'bo','ops',200,NULL), (3,'cy','dev',200,2.25), (4,'di','dev',500,0.5), (5,'ed','dev',NULL,NULL), (6,'flo',NULL,100,4.0);
CREATE TABLE v (i INT, l BIGINT, f FLOAT, m DECIMAL(20,18), c CHAR(3));
INSERT INTO v VALUES (1, 9007199254740993, 0.1, 0.100000000000000001, 'a');
SELECT i = 'one', NOT i = 'one', i <> 'one', i = '1.0', i = ' 1', i = '', l = '9007199254740992', f = 0.1, f = '0.1', m = '0.1', c = 'a  ' FROM v;
SELECT i IN ('01', '2'), i IN ('1'), CASE i WHEN 1 THEN 'y' END, f IN (0.1), m * 100, m / 7, i / 0.3 FROM v;
CREATE TABLE w (s STRING, t TINYINT, b BOOLEAN, i INT);
INSERT INTO w VALUES (1.50, 300, false, 1e3), (true, -7.9, 'false', -0), (007, '1', 0, NULL);
SELECT * FROM w;
