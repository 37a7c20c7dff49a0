-- These values are stored as floats just above what their columns allow.
CREATE TABLE keyless (wide FLOAT(9,3), narrow FLOAT(4,1), small FLOAT(2,2), n INT);
CREATE TABLE keyed (wide FLOAT(9,3) PRIMARY KEY, n INT);
INSERT INTO keyless VALUES (999999.999, 1, 0, 1), (1, -999.9, 0, 2), (1, 1, 0.99, 3), (2, 2, 0.5, 4);
INSERT INTO keyed VALUES (999999.999, 1), (-999999.999, 2), (1, 3);
-- window
UPDATE keyless SET n = n + 10;
UPDATE keyed SET n = n + 10;
DELETE FROM keyless WHERE n = 12;
DELETE FROM keyed WHERE n = 12;
