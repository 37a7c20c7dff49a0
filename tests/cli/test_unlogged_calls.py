#!/usr/bin/env python3
"""Statements that took a value from their account, their clock or chance, which no log holds."""
import unittest

import harness
from harness import Log


def logged(*statements):
    log = Log().query("CREATE TABLE earlier (n INT)")
    for sql in statements:
        log.query(sql)
    return bytes(log.stop())


class UnloggedCalls(harness.TestCase):
    def test_they_stop_the_run(self):
        for sql, name in [("INSERT INTO t VALUES (CURRENT_USER)", "CURRENT_USER"),
                          ("UPDATE t SET " + "a_u=f(1), " * 30 + "who=current_user", "current_user"),
                          ("DELETE FROM t WHERE who=user\n( )", "user"),
                          ("INSERT INTO t SELECT /*!50100UUID()*/", "UUID"),
                          ("REPLACE t SET at=SYSDATE(6)", "SYSDATE"),
                          ("CREATE TEMPORARY TABLE t AS SELECT SESSION_USER() a", "SESSION_USER")]:
            done = self.assert_stops(rf"what {name}\(\) gave .*--allow=lossy", stdin=logged(sql))
            self.assertIn(b"earlier", done.stdout)
            self.assertNotIn(name.encode(), done.stdout)

    def test_allowed_with_one_warning(self):
        done = harness.run("--allow=lossy", stdin=logged(*["INSERT INTO t VALUES (UUID())"] * 3))
        self.assertEqual((done.stdout.count(b"UUID()"), done.stderr.count(b"another value")), (3, 1))

    def test_what_only_looks_like_one(self):
        statements = ["INSERT INTO user () VALUES ()", "INSERT d.user() VALUES ()", "INSERT user (a) VALUES (1)",
                      "UPDATE t SET t.current_user='UUID()', `current_user`=@current_user, uuid=(1) /* USER() */",
                      "CREATE TABLE t (id CHAR(36) DEFAULT (UUID())) SELECT 'a' id",
                      "CREATE VIEW v AS SELECT CURRENT_USER()"]
        script = harness.convert(stdin=logged(*statements))
        for sql in statements:
            self.assertIn(sql.encode(), script)


if __name__ == "__main__":
    unittest.main()
