CREATE TABLE nowhere.t (a INT);
