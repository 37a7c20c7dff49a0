-- A cascade that comes back to its row, whose delete MySQL 9.6 then logs twice.
CREATE TABLE tree (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES tree (id) ON DELETE CASCADE);
INSERT INTO tree VALUES (1, 1), (2, 1), (3, NULL), (4, 3);
DELETE FROM tree WHERE id = 1;
