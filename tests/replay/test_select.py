#!/usr/bin/env python3
"""Selection: the rows that mysqlbinlog selects, the rows that a server finds equal, and scripts that replay."""
import itertools
import re

import servers
from servers import harness

START = 1700000000  # 2023-11-14 22:13:20 UTC


class Selection(servers.ServerTest):
    @classmethod
    def server_options(cls):
        return [] if cls.flavor.startswith("mariadb") else ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]

    def test_same_rows_as_mysqlbinlog(self):
        self.server.execute("CREATE DATABASE e; CREATE TABLE d.t (id INT PRIMARY KEY); CREATE TABLE e.t LIKE d.t")
        self.server.rotate()
        logs = []
        for first in (0, 4, 8):
            # The clock stays set, since mysqlbinlog also stops at the time of a Rotate or a description.
            self.server.execute("".join(
                f"SET timestamp = {START + 10 * n}; BEGIN; INSERT INTO d.t VALUES ({n}), ({n + 100});"
                f"INSERT INTO {'de'[n % 2]}.t VALUES ({n + 200}); COMMIT;" for n in range(first, first + 4))
                + "FLUSH BINARY LOGS")
            logs.append(self.server.folder / "log" / self.server.rows("SHOW BINARY LOGS")[-2][0])

        def starts(log):
            return [row[1] for row in self.server.rows(f"SHOW BINLOG EVENTS IN '{log.name}'") if row[2] == "Gtid"]

        gtids = [row["gtid"] for row in harness.json_lines(*logs)][::3]
        cases = [[f"--start-position={start}", f"--stop-position={stop}"]
                 for start, stop in itertools.product(starts(logs[0])[1::2], starts(logs[2])[::2])]
        cases += [["--database=d"], ["--database=e"], ["--server-id=1"],
                  ["--database=e", f"--start-position={starts(logs[0])[2]}"]]
        pairs = [(case, case, logs) for case in cases]
        times = ["--start-datetime=2023-11-14 22:14:05", "--stop-datetime=2023-11-14 22:14:30"]
        if self.flavor in ("mysql57", *servers.MARIADBS):  # Later servers log the real time of each commit.
            pairs += [(case, case, logs[1:]) for case in (times, times[:1], times[1:])]
        if self.server.mariadb:
            pairs.append(([f"--exclude-gtids={gtids[2]}", f"--include-gtids={gtids[9]}"],
                          [f"--start-position={gtids[2]}", f"--stop-position={gtids[9]}"], logs))
        else:
            some = f"{gtids[2]}-{gtids[5].split(':')[1]},{gtids[9]}"
            pairs += [([f"--{word}-gtids={some}"],) * 2 + (logs,) for word in ("include", "exclude")]
        for ours, theirs, inputs in pairs:
            with self.subTest(ours):
                text = self.server.mysqlbinlog("-v", "--base64-output=DECODE-ROWS", *theirs, *inputs)
                expected = [int(number) for number in re.findall(rb"^###   @1=(\d+)", text, re.M)]
                self.assertTrue(expected)
                for arguments, stdin in ((inputs, b""), ([], self.server.mysqlbinlog(*inputs))):
                    rows = harness.json_lines(*ours, *arguments, stdin=stdin)
                    self.assertEqual([row["after"]["@1"] for row in rows if row["op"] == "insert"], expected)

    def test_where_compares_as_the_server_does(self):
        columns = {  # Type: stored values, and values to ask for.
            "TINYINT": ("-128 -1 0", "-128 -01 255 +0 0.0 0.5"),
            "BIGINT UNSIGNED": ("18446744073709551615 1 0", "18446744073709551615 -1 1"),
            "DECIMAL(6,2)": ("9.9 -0.5 0", "9.900 -.5 9.901 -0 9"),
            "DOUBLE": ("0.1 1e300 0", "0.10 1e300 -0 0.2"),
            "BIT(10)": ("513 1 0", "513 258 0"),
            "YEAR": ("1999 2155 1901", "1999 2155 2000"),
            "DATE": ("'2020-01-02' '2020-11-03' NULL", "'2020-1-2' '2020-01-03'"),
            "TIME(3)": ("'-1:02:03.5' '100:00:00' '1:02:03.5'", "'-01:02:03.50' '100:00:00' '1:02:03'"),
            "DATETIME(2)": ("'2020-01-02T03:04:05.5' '2020-01-02' NULL", "'2020-01-02T03:04:05.500' '2020-01-02'"),
            "TIMESTAMP NULL": ("'2020-01-02T03:04:05' NULL NULL", "'2020-01-02T03:04:05' NULL"),
            "ENUM('2','b','c')": ("'2' 'b' 'c'", "'2' 'c'"),
            "SET('a','b','c')": ("'c,a' '' 'a'", "'a,c' '' 'a'"),
            "CHAR(5) CHARACTER SET latin1 COLLATE latin1_bin": ("'Köln' 'NULL' NULL", "'Köln' 'köln' 'NULL' NULL"),
            "VARCHAR(5) CHARACTER SET utf16 COLLATE utf16_bin": ("'ab' 'é' ''", "'ab' 'é' '' 'a'"),
            "VARBINARY(4)": ("0x00ff 'ab' 0x00", "0x00FF 'ab' 0x0000"),
        }
        definitions = ",".join(f"c{index} {kind}" for index, kind in enumerate(columns))
        rows = zip("123", *(stored.split() for stored, _ in columns.values()))
        log = self.server.record(f"SET time_zone = '+00:00'; CREATE TABLE t (id INT PRIMARY KEY, {definitions});"
                                 "INSERT INTO t VALUES " + ",".join(f"({','.join(row)})" for row in rows))
        for index, (kind, (_, values)) in enumerate(columns.items()):
            for value in values.split():
                with self.subTest(kind=kind, value=value):
                    expected = self.server.rows(
                        f"SET time_zone = '+00:00'; SELECT id FROM d.t WHERE c{index} <=> {value} ORDER BY id")
                    found = harness.json_lines(f"--where=c{index}={value}", log)
                    self.assertEqual([[str(row["after"]["id"])] for row in found], expected)

    def test_omitted_columns_replay_as_their_defaults(self):
        partial = self.flavor not in ("mysql57", *servers.MARIADBS)
        for image, style in itertools.product(("FULL", "MINIMAL"), ("sql", "binlog")):
            with self.subTest(image=image, style=style):
                self.server.clear()
                log = self.server.record(f"""SET binlog_row_image = {image};
                    {"SET binlog_row_value_options = PARTIAL_JSON;" * partial}
                    CREATE TABLE t (id INT PRIMARY KEY, ssn VARCHAR(20), a INT, b INT, c INT, d INT, e INT, j JSON,
                                    pin BLOB, z TEXT);
                    INSERT INTO t (id, ssn, c, j, pin, z) VALUES (1, 'secret', 3, '{{"k": 1, "pad": "{"x" * 99}"}}',
                        'secret', 'z'), (2, NULL, NULL, NULL, 'secret', NULL), (3, 'secret', 5, NULL, NULL, 'y');
                    UPDATE t SET ssn = 'secret2'; UPDATE t SET j = JSON_SET(j, '$.k', 2), pin = 'secret2', e = id;
                    DELETE FROM t WHERE id = 2""")
                self.server.execute("UPDATE t SET ssn = NULL, pin = NULL")
                expected = self.server.snapshot()
                self.server.clear()
                self.server.replay(harness.convert(
                    "--format=sql", f"--rows={style}", "--annotate", r"--omit-column=d\.t\.(ssn|pin)", log))
                servers.compare(self.server.snapshot(), expected)

    def test_target_needs_only_the_selected_database(self):
        log = self.server.record("""SET binlog_format = STATEMENT; CREATE DATABASE e; USE e;
            CREATE TABLE d.t (id INT PRIMARY KEY, v VARCHAR(9)); CREATE TABLE t (id INT);
            BEGIN; INSERT INTO t VALUES (1); SAVEPOINT s; INSERT INTO d.t VALUES (1, CONCAT('a', 'b')); COMMIT""")
        self.server.clear()
        self.server.replay(harness.convert("--format=sql", "--database=d", log))
        self.assertEqual(self.server.rows("SELECT * FROM d.t"), [["1", "ab"]])

    def test_cascade_from_a_table_that_is_left_out(self):
        log = self.server.record("""CREATE TABLE p (id INT PRIMARY KEY);
            CREATE TABLE c (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES p (id) ON DELETE CASCADE);
            INSERT INTO p VALUES (1); INSERT INTO c VALUES (1); DELETE FROM p""")
        done = harness.run(r"--table=d\.c", log)
        self.assertNotEqual(b"DELETE FROM" in done.stdout, b"through a foreign key" in done.stderr)

    def test_table_filter_keeps_savepoints_and_load_data(self):
        data = self.write("data.txt", "7\n8\n")
        for log_format in ("ROW", "STATEMENT"):
            with self.subTest(log_format):
                self.server.clear()
                log = self.server.record(f"""SET binlog_format = {log_format};
                    CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b LIKE a;
                    BEGIN; INSERT INTO b VALUES (1); SAVEPOINT s; INSERT INTO a VALUES (1);
                    LOAD DATA INFILE '{self.write("other.txt", "5")}' INTO TABLE b;
                    LOAD DATA INFILE '{data}' INTO TABLE a; COMMIT; DROP TABLE b""")
                expected = self.server.snapshot()
                self.server.clear()
                self.server.replay(harness.convert("--format=sql", "--local-load", self.folder, r"--table=d\.a", log))
                servers.compare(self.server.snapshot(), expected)


if __name__ == "__main__":
    servers.main()
