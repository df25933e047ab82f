CREATE TABLE r (x INT, low INT, high INT);
INSERT INTO r VALUES (5, NULL, 3), (5, 7, NULL), (5, 1, 9), (5, 7, 9), (NULL, 1, 2);
SELECT x BETWEEN low AND high, x NOT BETWEEN low AND high, x BETWEEN 7 AND high FROM r;
SELECT low, high FROM r WHERE x NOT BETWEEN low AND high;
SELECT low, high FROM r WHERE x BETWEEN low AND high AND x > 0;
