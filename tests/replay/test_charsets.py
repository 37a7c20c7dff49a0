#!/usr/bin/env python3
"""Every character of every character set reads as the server reads it, and is written back as the same bytes."""
import base64

import servers
from servers import harness

# Characters that may come as bytes, because iconv lacks them or differs from the server; 0 for other sets.
UNCERTAIN = {"big5": 266, "gb18030": 120, "ujis": 1880, "tis620": 10}


def candidates(charset, longest):
    """A query for byte strings `b`, among which are the set's characters, or a wide sample of them."""
    if charset.startswith(("utf", "ucs")):
        plane = "" if longest < 4 else ", (SELECT 0 n UNION SELECT 1 UNION SELECT 16) p"
        code = "a.n*256+b.n" + "+p.n*65536" * bool(plane)
        return (f"SELECT CAST(CONVERT(CONVERT(UNHEX(LPAD(HEX({code}),8,'0')) USING utf32) USING {charset}) AS BINARY) b"
                f" FROM n a, n b{plane} WHERE a.n NOT BETWEEN 216 AND 223 AND (a.n=0 OR b.n%51=0)")
    parts = ["SELECT CHAR(n) b FROM n"]
    if longest > 1:
        parts.append("SELECT CHAR(a.n,b.n) FROM n a, n b WHERE a.n>128 AND b.n>=64")
    if longest == 3:
        parts.append("SELECT CHAR(143,a.n,b.n) FROM n a, n b WHERE a.n>160 AND b.n>160")
    if longest == 4:
        parts.append("SELECT CHAR(a.n,b.n,c.n,d.n) FROM (SELECT n FROM n WHERE n IN (129,130,131,132,149,227)) a, n b,"
                     " n c, n d WHERE b.n BETWEEN 48 AND 57 AND c.n BETWEEN 129 AND 254 AND d.n BETWEEN 48 AND 57")
    return " UNION ALL ".join(parts)


class Charsets(servers.ServerTest):
    flavors = ["mysql84", "mariadb"]

    def check_charset(self, charset, longest):
        self.server.clear()
        self.server.execute("CREATE TABLE n (n INT PRIMARY KEY); INSERT INTO n VALUES "
                            + ",".join(f"({number})" for number in range(256)) + ";"
                            f"CREATE TABLE source (id INT AUTO_INCREMENT PRIMARY KEY, b VARBINARY(4));"
                            f"INSERT INTO source (b) {candidates(charset, longest)}")
        # Each stands between two letters, so that a wrong length shows too.
        letter = f"CONVERT('a' USING {charset})"
        log = self.server.record(f"""
            SET sql_mode=''; CREATE TABLE t (id INT PRIMARY KEY, c VARCHAR(3) CHARSET {charset});
            INSERT INTO t SELECT id, CONCAT({letter}, CONVERT(b USING {charset}), {letter}) FROM source
            WHERE CHAR_LENGTH(CONVERT(b USING {charset})) = 1 AND CAST(CONVERT(b USING {charset}) AS BINARY) = b""")
        query = "SELECT HEX(c), HEX(CONVERT(c USING utf8mb4)) FROM d.t ORDER BY id"
        held = self.server.rows(query)
        rows = sorted((line["after"] for line in harness.json_lines(log) if line["op"] == "insert"),
                      key=lambda row: row["id"])
        self.assertEqual(len(rows), len(held))
        self.assertGreater(len(rows), 100)
        uncertain = 0
        for row, (stored, text) in zip(rows, held):
            text = bytes.fromhex(text).decode()
            if isinstance(row["c"], str):
                self.assertEqual(row["c"], text, stored)
            else:
                self.assertEqual(base64.b64decode(row["c"]["base64"]), bytes.fromhex(stored))
                uncertain += text != "a?a"
        self.assertLessEqual(uncertain, UNCERTAIN.get(charset, 0))

        script = harness.convert("--format=sql", "--rows=sql", log)
        self.server.execute("DROP TABLE t")
        self.server.replay(script)
        servers.compare(self.server.rows(query), held)

    def test_every_character(self):
        for charset, longest in self.server.rows("SELECT character_set_name, maxlen FROM information_schema."
                                                 "character_sets WHERE character_set_name <> 'binary'"):
            with self.subTest(charset):
                self.check_charset(charset, int(longest))


if __name__ == "__main__":
    servers.main()
