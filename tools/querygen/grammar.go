package main

// setup makes the two tables that every query reads. Their rows hold the edges of each type.
const setup = `SET hive.mapred.mode=nonstrict;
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
`

// A production's {name} stands for any production of that name. The leaves end the recursion.
var leaves = map[string][]string{
	"int":     {"ti", "i", "l", "k", "i", "0", "1", "-1", "2", "3", "100", "7L", "2Y"},
	"small":   {"id", "k", "0", "1", "2", "3", "-1", "-2"},
	"double":  {"d", "f", "d", "0.5D", "1e3", "-2.5D"},
	"decimal": {"m", "w", "m", "1.5", "0.01", "100BD", "-2.50"},
	"string":  {"s", "n", "v", "c", "g", "s", "'a'", "''", "'12'", "'ab'", "'1.50'"},
	"bool":    {"b", "b", "true", "false"},
	"date":    {"dt", "dt", "DATE '2024-01-31'"},
	"time":    {"ts", "ts", "TIMESTAMP '2024-02-29 00:00:00'"},
	"array":   {"array(id, k)", "array(i, 1, k)"},
	"key":     {"k", "g", "b", "id % 2", "length(s) > 2", "year(dt)"},
	"summand": {"ti", "i", "l", "k", "m", "w", "id * m"},
}

// choices are taken at any depth.
var choices = map[string][]string{
	"number":    {"{int}", "{int}", "{double}", "{decimal}", "{decimal}"},
	"value":     {"{int}", "{double}", "{decimal}", "{string}", "{bool}", "{date}", "{time}"},
	"temporal":  {"{date}", "{time}"},
	"op":        {"+", "-", "*", "%"},
	"compare":   {"=", "<>", "<", "<=", ">", ">=", "<=>"},
	"integer":   {"TINYINT", "SMALLINT", "INT", "BIGINT"},
	"join":      {"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"},
	"on":        {"k = uk", "g = ug", "k <=> uk", "l = ul", "m = un", "k = uk AND g = ug", "k + 1 = uk", "n = ul", "k = uk AND un > 0"},
	"direction": {"", "DESC", "NULLS LAST", "DESC NULLS FIRST"},
	"frame": {
		"", "ROWS BETWEEN 1 PRECEDING AND CURRENT ROW", "ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING",
		"ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING",
	},
	"aggregate": {
		"count(*)", "count({value})", "count(DISTINCT {value})", "sum({summand})", "sum(DISTINCT {summand})", "avg({decimal})", "avg(k)",
		"min({value})", "max({value})", "sort_array(collect_list({int}))", "size(collect_set({string}))",
	},
	"windowed": {
		"sum({summand}) OVER (PARTITION BY {key} ORDER BY id {frame})", "max({value}) OVER (ORDER BY id DESC {frame})",
		"count({value}) OVER (PARTITION BY {key} ORDER BY id {frame})", "avg(m) OVER (PARTITION BY {key})",
		"rank() OVER (ORDER BY {value} {direction})", "dense_rank() OVER (PARTITION BY {key} ORDER BY {value} {direction})",
		"row_number() OVER (ORDER BY {value} {direction}, id)", "lag({value}) OVER (PARTITION BY {key} ORDER BY id)",
		"first_value({value}) OVER (PARTITION BY {key} ORDER BY id {frame})", "ntile(3) OVER (ORDER BY id)",
	},
	// A fetch keeps the order of the table's one file. @ is the query's tag.
	"fetch": {"SELECT @, {value} FROM t", "SELECT @, {value} FROM t", "SELECT @, {value} FROM t", "SELECT @, id FROM t WHERE {bool}", "SELECT @, {array} FROM t"},
	"job": {
		"SELECT @, {aggregate}, {aggregate} FROM t WHERE {bool}",
		"SELECT @, x, {aggregate} FROM (SELECT t.*, {key} AS x FROM t) q GROUP BY x ORDER BY x {direction}",
		"SELECT @, x, count(*) AS r FROM (SELECT {value} AS x FROM t) q GROUP BY x HAVING count(*) < 5 ORDER BY x {direction}",
		"SELECT @, k, g, grouping__id AS x, sum({summand}), min({value}) FROM t WHERE {bool} GROUP BY k, g WITH ROLLUP ORDER BY x, k, g",
		"SELECT @, id, ug, {value} FROM t {join} u ON {on} ORDER BY id, ug",
		"SELECT @, id, ug FROM t {join} u ON {on} WHERE {bool} OR uk = 9 ORDER BY id, ug",
		"SELECT @, id FROM t LEFT SEMI JOIN u ON {on} ORDER BY id",
		"SELECT @, id FROM t WHERE t.k IN (SELECT uk FROM u WHERE un > 0) AND {bool} ORDER BY id",
		"SELECT @, id FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.ug = t.g AND u.un > 1) AND {bool} ORDER BY id",
		"SELECT @, id, {windowed} FROM t ORDER BY id",
		"SELECT @, id, {windowed} FROM t ORDER BY id",
		"SELECT @, x FROM (SELECT {decimal} AS x FROM t UNION SELECT un AS x FROM u) q ORDER BY x",
		"SELECT @, id, if(id > 0, {value}, NULL) AS x FROM t ORDER BY x {direction}, id LIMIT 5",
		"SELECT @, id, x FROM t LATERAL VIEW OUTER explode({array}) e AS x WHERE {bool} ORDER BY id, x",
	},
}

var branches = map[string][]string{
	"int": {
		"({int} {op} {int})", "({int} {op} {int})", "(- {int})", "({int} & {int})", "({int} ^ {int})", "abs({int})", "pmod({int}, 7)",
		"CAST({number} AS {integer})", "CAST({string} AS {integer})", "CAST({bool} AS INT)", "CAST({time} AS BIGINT)",
		"length({string})", "instr({string}, {string})", "year({temporal})", "month({temporal})", "datediff({temporal}, {temporal})",
		"floor({double})", "hash({value})", "if({bool}, {int}, {int})", "coalesce({int}, {int})", "size({array})", "{array}[1]",
		"CASE {int} WHEN {int} THEN {int} ELSE {int} END", "greatest({int}, {int})", "({int} DIV 3)",
	},
	"double": {
		"({double} {op} {number})", "({int} / {int})", "({number} / {double})", "({string} {op} {number})", "(- {double})", "abs({double})",
		"CAST({number} AS DOUBLE)", "CAST({number} AS FLOAT)", "CAST({string} AS DOUBLE)", "round({double}, 2)", "sqrt({number})",
		"if({bool}, {double}, {number})", "nvl({double}, {int})",
	},
	"decimal": {
		"({decimal} {op} {decimal})", "({decimal} {op} {int})", "({decimal} / {decimal})", "({int} / {decimal})", "(- {decimal})", "abs({decimal})",
		"CAST({number} AS DECIMAL(10,3))", "CAST({string} AS DECIMAL(6,1))", "CAST({number} AS DECIMAL(38,10))", "round({decimal}, 1)", "ceil({decimal})",
		"coalesce({decimal}, {int})", "CASE WHEN {bool} THEN {decimal} ELSE {decimal} END",
	},
	"string": {
		"concat({string}, {value})", "substr({string}, {small})", "substr({string}, {small}, {small})", "upper({string})", "trim({string})",
		"lpad({string}, 5, '*')", "reverse({string})", "regexp_replace({string}, '[a1]', '-')", "split({string}, ',')[0]",
		"CAST({value} AS STRING)", "CAST({value} AS VARCHAR(5))", "CAST({value} AS CHAR(3))", "date_format({temporal}, 'yyyyMMdd HH')",
		"if({bool}, {string}, {string})", "coalesce({string}, {number})", "CASE WHEN {bool} THEN {string} WHEN {bool} THEN {string} END",
	},
	"bool": {
		"({number} {compare} {number})", "({number} {compare} {number})", "({string} {compare} {string})", "({string} {compare} {number})",
		"({temporal} {compare} {temporal})", "({temporal} {compare} '2024-02-29')", "({bool} AND {bool})", "({bool} OR {bool})", "(NOT {bool})",
		"({value} IS NULL)", "({int} IN (1, 7, 12))", "({string} IN ('ab', '12', ''))", "({number} IN (12, 0.1, 2.5))", "({int} IN ('12', '07'))",
		"({date} IN ('2024-02-29', '2024-03-09'))", "({number} BETWEEN {number} AND {number})", "({string} LIKE 'a%')", "({string} RLIKE '^[0-9]+$')",
		"CAST({number} AS BOOLEAN)", "array_contains({array}, 1)",
	},
	"date":  {"date_add({temporal}, {small})", "CAST({time} AS DATE)", "CAST({string} AS DATE)", "to_date({time})", "({date} - INTERVAL '13' MONTH)", "if({bool}, {date}, {date})"},
	"time":  {"CAST({date} AS TIMESTAMP)", "CAST({string} AS TIMESTAMP)", "({temporal} - INTERVAL '36' HOUR)", "CAST(m AS TIMESTAMP)", "coalesce({time}, {time})"},
	"array": {"array(CAST({int} AS INT), k)", "sort_array({array})", "if({bool}, {array}, {array})"},
}
