-- The undo of a table without transactions is inside version comments, which these values must not end.
CREATE TABLE t (note VARCHAR(20), data VARBINARY(20)) ENGINE=MyISAM;
INSERT INTO t VALUES ('_*/? x', '*/? ?'), ('/* */; \\*/', '\\\\*/?');
-- window
UPDATE t SET note = CONCAT(note, '*/?');
DELETE FROM t WHERE data = '*/? ?';
INSERT INTO t VALUES ('*/? ?', '*/');
