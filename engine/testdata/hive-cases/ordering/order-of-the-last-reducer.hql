-- One reducer gives its rows in the order of its keys.
create table t (id int, k string, d date, ts timestamp, s string);
insert into t values (1,'b','2024-03-10','2024-03-10 00:00:00','x'),(2,'a','2024-01-01','2024-01-01 10:00:00','y'),(3,'b',null,null,'z'),(4,null,'2024-03-10','2024-03-10 02:30:00.5','w');
select k, count(*) from t group by k;
select distinct k, d from t;
select id, rank() over (order by s desc) from t limit 2;
select id, row_number() over (partition by k order by id desc), rank() over (order by s) from t;
select k, collect_list(id) from (select id, k, row_number() over (partition by k order by id desc) rn from t) q group by k;
select collect_list(k) from (select k, count(*) from t where k is not null group by k) q;
select k from t union select s from t;
select k, count(distinct s) from t group by k limit 2;
create table o as select k, count(*) n from t group by k;
select * from o;
