SET hive.mapred.mode=nonstrict;
CREATE TABLE t (id INT, k INT, g STRING, ti TINYINT, i INT, l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(7,2), w DECIMAL(30,12),
  s STRING, n STRING, v VARCHAR(6), c CHAR(4), b BOOLEAN, dt DATE, ts TIMESTAMP);
INSERT INTO t VALUES
  (1, 1, 'x', 1, 7, 10, 0.5, 2.5, 1.25, 3.000000000001, 'apple', '12', 'ab', 'ab', true, '2024-02-29', '2024-02-29 13:14:15.5'),
  (2, 1, 'y', -128, -2147483648, -9223372036854775808, -1.5, -0.001, -99999.99, -0.5, 'Hello World', '-3.7', 'ab ', 'x', false, '1969-12-31', '1969-12-31 23:59:59'),
  (3, 2, 'x', 127, 2147483647, 9223372036854775807, 16777216, 1e18, 99999.99, 123456789012345678.987654321, '', '', '', '', true, '9998-12-31', '2038-01-19 03:14:08'),
  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (5, 2, 'y', 0, 0, 0, 0, 0, 0, 0, '0', '0', '0', '0', false, '1970-01-01', '1970-01-01 00:00:00'),
  (6, 3, 'x', 3, -7, 4294967297, 0.1, 0.1, 0.1, 0.1, ' a,b ', ' 5', 'żółty', 'żó', true, '2023-01-31', '2023-01-31 00:00:00.000000001'),
  (7, 3, 'z', -3, 100, -100, 100.25, 1234.5678, -2.5, 2.5, '2024-03-09', '1e2', '12', '12', NULL, '2000-12-31', '2000-12-31 23:59:59.999'),
  (8, 1, 'x', 12, 12, 12, 12, 12, 12, 12, 'a_c%', 'x1', 'APPLE', 'appl', false, '2024-03-09', '2024-03-09 10:11:12');
CREATE TABLE u (uk INT, ug STRING, un DECIMAL(5,1), ul BIGINT);
INSERT INTO u VALUES (1, 'x', 1.5, 12), (1, 'z', NULL, 10), (2, 'y', 12, 0), (NULL, NULL, 0, NULL), (9, 'q', -2.5, 7);
SELECT 'q900' AS tag, sum(i), avg(k) FROM t WHERE (s IN ('ab', '12', ''));
SELECT 'q901' AS tag, avg(k), avg(k) FROM t WHERE false;
SELECT 'q902' AS tag, id, ug, substr('ab', k) FROM t JOIN u ON k + 1 = uk ORDER BY id, ug;
SELECT 'q903' AS tag, id, lag((ts - INTERVAL '36' HOUR)) OVER (PARTITION BY g ORDER BY id) FROM t ORDER BY id;
SELECT 'q904' AS tag, x, avg(coalesce(100BD, 1)) FROM (SELECT t.*, g AS x FROM t) q GROUP BY x ORDER BY x DESC NULLS FIRST;
SELECT 'q905' AS tag, id, row_number() OVER (ORDER BY CAST(dt AS TIMESTAMP) DESC NULLS FIRST, id) FROM t ORDER BY id;
SELECT 'q906' AS tag, id FROM t WHERE t.k IN (SELECT uk FROM u WHERE un > 0) AND (false AND b) ORDER BY id;
SELECT 'q907' AS tag, id, row_number() OVER (ORDER BY CAST(dt AS TIMESTAMP) DESC, id) FROM t ORDER BY id;
SELECT 'q908' AS tag, id, ug, pmod(i, 7) FROM t RIGHT JOIN u ON n = ul ORDER BY id, ug;
SELECT 'q909' AS tag, id FROM t WHERE t.k IN (SELECT uk FROM u WHERE un > 0) AND false ORDER BY id;
SELECT 'q910' AS tag, x, sum(i) FROM (SELECT t.*, length(s) > 2 AS x FROM t) q GROUP BY x ORDER BY x NULLS LAST;
SELECT 'q911' AS tag, id FROM t WHERE t.k IN (SELECT uk FROM u WHERE un > 0) AND (dt <=> dt) ORDER BY id;
SELECT 'q912' AS tag, x, avg(CASE WHEN false THEN 1.5 ELSE m END) FROM (SELECT t.*, id % 2 AS x FROM t) q GROUP BY x ORDER BY x NULLS LAST;
SELECT 'q913' AS tag, max(round(-2.5D, 2)), size(collect_set(coalesce('ab', m))) FROM t WHERE (dt IN ('2024-02-29', '2024-03-09'));
SELECT 'q914' AS tag, id FROM t WHERE t.k IN (SELECT uk FROM u WHERE un > 0) AND (d IS NULL) ORDER BY id;
SELECT 'q915' AS tag, id, if(id > 0, ts, NULL) AS x FROM t ORDER BY x DESC, id LIMIT 5;
SELECT 'q916' AS tag, id, if(id > 0, if(false, f, 0), NULL) AS x FROM t ORDER BY x NULLS LAST, id LIMIT 5;
SELECT 'q917' AS tag, id, if(id > 0, (f % m), NULL) AS x FROM t ORDER BY x DESC NULLS FIRST, id LIMIT 5;
SELECT 'q918' AS tag, id, ug, CAST(m AS TIMESTAMP) FROM t LEFT JOIN u ON g = ug ORDER BY id, ug;
SELECT 'q919' AS tag, size(collect_set(trim('1.50'))), max(true) FROM t WHERE (100 BETWEEN w AND m);
SELECT 'q920' AS tag, sort_array(collect_list(CAST(s AS BIGINT))), avg(k) FROM t WHERE ('' < '12');
SELECT 'q921' AS tag, id, sum(i) OVER (PARTITION BY b ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM t ORDER BY id;
SELECT 'q922' AS tag, id, ug FROM t LEFT JOIN u ON l = ul WHERE ('1.50' LIKE 'a%') OR uk = 9 ORDER BY id, ug;
SELECT 'q923' AS tag, id, ug FROM t LEFT JOIN u ON k + 1 = uk WHERE (DATE '2024-01-31' IS NULL) OR uk = 9 ORDER BY id, ug;
SELECT 'q924' AS tag, id FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.ug = t.g AND u.un > 1) AND (b AND false) ORDER BY id;
SELECT 'q925' AS tag, id, ug FROM t JOIN u ON k + 1 = uk WHERE ('12' IN ('ab', '12', '')) OR uk = 9 ORDER BY id, ug;
SELECT 'q926' AS tag, id FROM t LEFT SEMI JOIN u ON k = uk AND un > 0 ORDER BY id;
SELECT 'q927' AS tag, id FROM t WHERE t.k IN (SELECT uk FROM u WHERE un > 0) AND (100 <> -2.50) ORDER BY id;
SELECT 'q928' AS tag, id, if(id > 0, CAST(dt AS VARCHAR(5)), NULL) AS x FROM t ORDER BY x NULLS LAST, id LIMIT 5;
SELECT 'q929' AS tag, k, g, grouping__id AS x, sum(m), min(date_add(dt, 1)) FROM t WHERE b GROUP BY k, g WITH ROLLUP ORDER BY x, k, g;
SELECT 'q930' AS tag, id, x FROM t LATERAL VIEW OUTER explode(if(b, array(id, k), array(i, 1, k))) e AS x WHERE (DATE '2024-01-31' IN ('2024-02-29', '2024-03-09')) ORDER BY id, x;
SELECT 'q931' AS tag, id, ug, (3 + ti) FROM t LEFT JOIN u ON k = uk AND g = ug ORDER BY id, ug;
SELECT 'q932' AS tag, id FROM t LEFT SEMI JOIN u ON k <=> uk ORDER BY id;
SELECT 'q933' AS tag, id, ug, if(b, -2.5D, 1.5) FROM t LEFT JOIN u ON k + 1 = uk ORDER BY id, ug;
SELECT 'q934' AS tag, k, g, grouping__id AS x, sum(ti), min(concat('', '1.50')) FROM t WHERE (-2.5D = 1) GROUP BY k, g WITH ROLLUP ORDER BY x, k, g;
SELECT 'q935' AS tag, count(DISTINCT (100BD BETWEEN 100BD AND l)), count(*) FROM t WHERE (-2.5D IN (12, 0.1, 2.5));
SELECT 'q936' AS tag, x FROM (SELECT round(m, 1) AS x FROM t UNION SELECT un AS x FROM u) q ORDER BY x;
SELECT 'q937' AS tag, id FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.ug = t.g AND u.un > 1) AND ('a' <> w) ORDER BY id;
SELECT 'q938' AS tag, avg(-2.50), sort_array(collect_list(instr('12', '1.50'))) FROM t WHERE (false IS NULL);
SELECT 'q939' AS tag, id, lag(CAST(dt AS TIMESTAMP)) OVER (PARTITION BY year(dt) ORDER BY id) FROM t ORDER BY id;
SELECT 'q940' AS tag, id, if(id > 0, date_add(ts, id), NULL) AS x FROM t ORDER BY x DESC, id LIMIT 5;
SELECT 'q941' AS tag, avg((w / m)), sum(DISTINCT w) FROM t WHERE b;
SELECT 'q942' AS tag, x, max(m) FROM (SELECT t.*, b AS x FROM t) q GROUP BY x ORDER BY x DESC NULLS FIRST;
SELECT 'q943' AS tag, id, count((d * 2)) OVER (PARTITION BY id % 2 ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING) FROM t ORDER BY id;
SELECT 'q944' AS tag, id FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.ug = t.g AND u.un > 1) AND (v RLIKE '^[0-9]+$') ORDER BY id;
SELECT 'q945' AS tag, min(CAST(m AS TIMESTAMP)), size(collect_set(if(false, 'a', '1.50'))) FROM t WHERE (DATE '2024-01-31' = '2024-02-29');
SELECT 'q946' AS tag, id, x FROM t LATERAL VIEW OUTER explode(sort_array(array(id, k))) e AS x WHERE (DATE '2024-01-31' <= '2024-02-29') ORDER BY id, x;
SELECT 'q947' AS tag, id, if(id > 0, b, NULL) AS x FROM t ORDER BY x NULLS LAST, id LIMIT 5;
SELECT 'q948' AS tag, id, ug, CAST(b AS INT) FROM t FULL JOIN u ON g = ug ORDER BY id, ug;
SELECT 'q949' AS tag, id, lag(-2.5D) OVER (PARTITION BY length(s) > 2 ORDER BY id) FROM t ORDER BY id;
SELECT 'q950' AS tag, id, row_number() OVER (ORDER BY CAST(m AS TIMESTAMP) NULLS LAST, id) FROM t ORDER BY id;
SELECT 'q951' AS tag, x FROM (SELECT round(w, 1) AS x FROM t UNION SELECT un AS x FROM u) q ORDER BY x;
SELECT 'q952' AS tag, x, avg((m / 0.01)) FROM (SELECT t.*, b AS x FROM t) q GROUP BY x ORDER BY x DESC;
SELECT 'q953' AS tag, id FROM t LEFT SEMI JOIN u ON g = ug ORDER BY id;
SELECT 'q954' AS tag, id, ug FROM t RIGHT JOIN u ON l = ul WHERE (v <> 0.01) OR uk = 9 ORDER BY id, ug;
SELECT 'q955' AS tag, id, ug FROM t RIGHT JOIN u ON g = ug WHERE true OR uk = 9 ORDER BY id, ug;
SELECT 'q956' AS tag, id, ug, CAST(ts AS BIGINT) FROM t JOIN u ON l = ul ORDER BY id, ug;
SELECT 'q957' AS tag, id FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.ug = t.g AND u.un > 1) AND (l BETWEEN w AND 0.5D) ORDER BY id;
SELECT 'q958' AS tag, id FROM t WHERE t.k IN (SELECT uk FROM u WHERE un > 0) AND (DATE '2024-01-31' IN ('2024-02-29', '2024-03-09')) ORDER BY id;
SELECT 'q959' AS tag, x, count(*) AS r FROM (SELECT CAST(d AS DECIMAL(10,3)) AS x FROM t) q GROUP BY x HAVING count(*) < 5 ORDER BY x NULLS LAST;
SELECT 'q960' AS tag, id FROM t WHERE t.k IN (SELECT uk FROM u WHERE un > 0) AND CAST(1.5 AS BOOLEAN) ORDER BY id;
SELECT 'q961' AS tag, id, if(id > 0, coalesce(3, ti), NULL) AS x FROM t ORDER BY x DESC, id LIMIT 5;
SELECT 'q963' AS tag, count(*), count(DISTINCT date_add(dt, -2)) FROM t WHERE ('1.50' LIKE 'a%');
SELECT 'q964' AS tag, id, ug, coalesce('a', m) FROM t LEFT JOIN u ON k <=> uk ORDER BY id, ug;
SELECT 'q965' AS tag, k, g, grouping__id AS x, sum(w), min((l / 7L)) FROM t WHERE ('1.50' = 0) GROUP BY k, g WITH ROLLUP ORDER BY x, k, g;
SELECT 'q966' AS tag, x, sum(DISTINCT k) FROM (SELECT t.*, b AS x FROM t) q GROUP BY x ORDER BY x NULLS LAST;
SELECT 'q967' AS tag, x FROM (SELECT (100BD - -2.50) AS x FROM t UNION SELECT un AS x FROM u) q ORDER BY x;
SELECT 'q968' AS tag, id, ug, array_contains(array(i, 1, k), 1) FROM t LEFT JOIN u ON k + 1 = uk ORDER BY id, ug;
SELECT 'q969' AS tag, id, x FROM t LATERAL VIEW OUTER explode(array(CAST(2Y AS INT), k)) e AS x WHERE (7L IN ('12', '07')) ORDER BY id, x;
