-- only: mysql57 mysql80 mysql84 mysql9
-- server: --gtid-mode=ON --enforce-gtid-consistency=ON
-- formats: ROW STATEMENT
-- With GTIDs, one transaction may not change both kinds of table, so --merge must not join these.
CREATE TABLE safe (id INT PRIMARY KEY);
CREATE TABLE plain (id INT PRIMARY KEY) ENGINE=MyISAM;
INSERT INTO safe VALUES (1);
INSERT INTO plain VALUES (1);
INSERT INTO safe VALUES (2);
