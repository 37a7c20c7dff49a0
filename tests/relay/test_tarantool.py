"""The Tarantool sink, with a real source and a real Tarantool."""
import json
import signal
import struct

from services import Database, RelayTest, Tarantool, servers
from soak import Soak


class ToTarantool(RelayTest):
    CONFIG = """
app: {{data_file: {folder}/state, health: {{seconds_behind_master: 2}}}}
replication:
  mysql:
    addr: 127.0.0.1:{source}
    user: {user}
    password: '{password}'
    dump: {{exec_path: '{dump}'}}
  tarantool: {{addr: '127.0.0.1:{sink}', user: repl, password: secret, request_timeout: 60s}}
  mappings:
{mappings}"""
    ITEMS = """
    - source: {schema: d, table: items, columns: [n, id, note]}
      dest: {space: items}
    - source: {schema: d, table: items, columns: [note]}
      dest: {space: notes, column: {note: {on_null: none}}}"""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.tarantool = Tarantool(cls.tls / "tarantool")
        cls.addClassCleanup(cls.tarantool.stop)

    def setUp(self):
        super().setUp()
        self.tarantool.evaluate("make('items') make('notes', 'memtx', {type='hash', parts={1, 'integer'}})")

    def config(self, mappings=ITEMS, dump=None, user="relay"):
        return self.write("config.yml", self.CONFIG.format(
            folder=self.folder, source=self.server.port, user=user, password=Database.PASSWORD,
            sink=self.tarantool.port, mappings=mappings,
            dump=servers.tool(self.flavor, "mysqldump") if dump is None else dump))

    def spaces(self):
        return self.tarantool.tuples("items"), self.tarantool.tuples("notes")

    def tables(self):
        items = self.items()
        return items, [[key, note or "none"] for key, _, note in items]

    def wait_until_equal(self, relay):
        tables = self.tables()
        relay.wait_for(lambda: self.spaces() == tables, "the spaces to equal the table")

    def follows(self, sql, loads):
        """Run it, and see the spaces equal the table, with or without a new load."""
        self.server.execute(sql)
        said = self.catch_up("-config", self.folder / "config.yml")
        self.assertEqual(self.spaces(), self.tables(), sql)
        self.assertEqual("loaded again" in said, loads, sql)

    def add_unique_index(self, engine="memtx"):
        self.tarantool.evaluate(
            f"make('items', '{engine}'):create_index('note', {{parts={{{{3, 'string', is_nullable=true}} }}}})")

    def test_soak(self):
        self.add_unique_index()
        self.tarantool.evaluate("make('notes', 'vinyl')")
        self.server.execute("INSERT INTO items VALUES (1, -5, 'it''s,\\n);\\n😀'), (2, 2, NULL);"
                            "UPDATE items SET note = 'a),(b' WHERE id = 1")
        soak = Soak(self)
        relay = self.relay("-config", self.config(), f"--source={soak.login(self.server)}")
        soak.run(relay, self.tarantool, drops_rows=True)
        self.wait_until_equal(relay)
        self.server.execute("TRUNCATE items; INSERT INTO items (id, n) VALUES (7, 7)")
        self.wait_until_equal(relay)
        relay.stop()

    def test_loads_again_after_changes_whose_rows_are_not_logged(self):
        columns = "(id INT PRIMARY KEY, n INT, note VARCHAR(40))"
        self.config()
        self.follows("INSERT INTO items VALUES (1, 1, 'a'), (2, 2, 'b')", loads=False)
        for sql in [
                f"DROP TABLE items; CREATE TABLE items {columns}; INSERT INTO items VALUES (3, 3, 'c')",
                f"CREATE TABLE other {columns} PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (1000),"
                "PARTITION high VALUES LESS THAN MAXVALUE); INSERT INTO other VALUES (1, 1, 'x'), (2000, 2, 'y');"
                "INSERT INTO other SELECT 10 + a.id + 2 * b.id + 4 * c.id, 0, NULL FROM other a, other b, other c;"
                "RENAME TABLE items TO old, other TO items; INSERT INTO items VALUES (5, 5, 'z')",
                "ALTER TABLE items EXCHANGE PARTITION low WITH TABLE old",
                "ALTER TABLE items DROP PARTITION low",
                "ALTER TABLE items DROP n; INSERT INTO items VALUES (6, 'f'); ALTER TABLE items ADD n INT DEFAULT 9",
                "SET binlog_format=STATEMENT; UPDATE items SET n = n + 1",
                "SET binlog_row_image=MINIMAL; UPDATE items SET n = n + 1",
                f"DROP DATABASE d; CREATE DATABASE d; CREATE TABLE d.items {columns}"]:
            self.follows(sql, loads=True)
        self.follows("INSERT INTO items VALUES (1, 1, 'a'); ALTER TABLE items ADD x INT AFTER n, ADD INDEX (n);"
                     "ALTER TABLE items DROP x; CREATE INDEX i ON items (note); CREATE TABLE copy LIKE items;"
                     f"CREATE TABLE IF NOT EXISTS items {columns}; ANALYZE TABLE items", loads=False)

        self.server.execute("DROP TABLE items")
        self.assertIn("d.items is missing", self.catch_up("-config", self.config()))
        self.assertEqual(self.spaces(), ([], []))
        self.follows(f"CREATE TABLE items {columns}; INSERT INTO items VALUES (8, 8, 'h')", loads=False)

    def test_a_statement_may_reach_a_table_through_a_trigger_or_a_view(self):
        self.server.execute("CREATE VIEW shown AS SELECT * FROM items; CREATE TRIGGER echo AFTER INSERT ON plain "
                            "FOR EACH ROW INSERT INTO items (id, n) VALUES (NEW.n, 0)")
        self.config()
        self.follows("INSERT INTO plain VALUES (1)", loads=False)
        self.follows("SET binlog_format=STATEMENT; INSERT INTO plain VALUES (2)", loads=True)
        self.follows("SET binlog_format=STATEMENT; UPDATE shown SET n = 5", loads=True)
        self.server.execute("CREATE TABLE sums (n INT); SET binlog_format=STATEMENT; INSERT INTO sums VALUES (1)")
        self.assertNotIn("loaded again", self.catch_up("-config", self.config(), r"--exclude-table=d\.sums"))

    def test_follows_a_space_that_is_replaced_or_read_only_for_a_while(self):
        self.server.execute("INSERT INTO items VALUES (1, 1, 'a')")
        config = self.config()
        config.write_text(config.read_text().replace("user: repl, password: secret, ", ""))
        relay = self.relay("-config", config).start()
        relay.wait_until_running()
        self.tarantool.evaluate("make('new') box.space.items:rename('old') box.space.new:rename('items')")
        self.server.execute("INSERT INTO items VALUES (2, 2, 'b')")
        self.wait_until_equal(relay)
        self.assertEqual(self.tarantool.tuples("old"), [[1, 1, "a"]])
        self.tarantool.evaluate("box.cfg{read_only=true}")
        self.server.execute("DELETE FROM items WHERE id = 1")
        relay.wait_for(lambda: "error 7" in relay.said(), "the refusal")
        self.tarantool.evaluate("box.cfg{read_only=false}")
        self.wait_until_equal(relay)
        relay.stop()

    def test_follows_cascades_through_other_tables(self):
        self.config()
        self.follows("CREATE TABLE top (id INT PRIMARY KEY, v INT); CREATE TABLE middle (id INT PRIMARY KEY, top INT,"
                     "FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE); INSERT INTO top VALUES (1, 0), (2, 0);"
                     "INSERT INTO middle VALUES (1, 1), (2, 2); INSERT INTO items VALUES (1, 1, 'a'), (2, 2, 'b')",
                     loads=False)
        self.follows("ALTER TABLE items ADD FOREIGN KEY (n) REFERENCES middle (id) ON DELETE CASCADE ON UPDATE CASCADE",
                     loads=True)
        self.follows("UPDATE top SET v = 1; INSERT INTO middle VALUES (3, 1); UPDATE middle SET top = 1 WHERE id = 3",
                     loads=False)
        for sql in "UPDATE middle SET id = 7 WHERE id = 2", "DELETE FROM top WHERE id = 1":
            self.follows(sql, loads=self.flavor != "mysql9")
        self.assertEqual(self.items(), [[2, 7, "b"]])

    def test_a_replay_passes_a_unique_index_and_keeps_later_fields(self):
        for engine in "memtx", "vinyl":
            self.add_unique_index(engine)
            self.config()
            self.follows("DELETE FROM items; INSERT INTO items VALUES (1, 0, 'a'), (2, 0, 'b')", loads=False)
            state = (self.folder / "state").read_bytes()
            self.follows("UPDATE items SET note = 'c' WHERE id = 1; UPDATE items SET note = 'a' WHERE id = 2;"
                         "UPDATE items SET note = 'b' WHERE id = 1; UPDATE items SET note = 'c' WHERE id = 2", False)
            self.tarantool.evaluate("box.space.items:update(1, {{'=', 4, 'own'}})")
            (self.folder / "state").write_bytes(state)
            self.assertIn("unique index", self.catch_up("-config", self.config()))
            self.assertEqual(self.tarantool.tuples("items"), [[1, 0, "b", "own"], [2, 0, "c"]])

    def test_rows_that_do_not_fit_the_space_stop_it_until_it_is_loaded_again(self):
        self.tarantool.evaluate("box.space.items:create_index('n', {parts={2, 'integer'}})")
        self.config()
        self.follows("INSERT INTO items VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c')", loads=False)
        self.server.execute("INSERT INTO items VALUES (4, 1, 'd')")
        for _ in range(2):
            self.refuses("error 3: .* items of d.items; to load .* remove .*/state", "-config", self.config())
        (self.folder / "state").unlink()
        self.follows("DELETE FROM items WHERE id > 2; UPDATE items SET n = 3 - n", loads=False)

    def test_tries_again_after_a_conflict_in_vinyl(self):
        self.tarantool.evaluate("""
            local conflicts = 3
            make('items', 'vinyl'):before_replace(function()
                conflicts = conflicts - 1
                if conflicts >= 0 then box.error(box.error.TRANSACTION_CONFLICT) end
            end)""")
        self.config()
        self.follows("INSERT INTO items VALUES (1, 1, 'a')", loads=False)

    def test_the_replicators_account_and_sample_mapping(self):
        self.server.execute(f"""
            CREATE TABLE users (id INT PRIMARY KEY, client_id INT, email TEXT);
            INSERT INTO users VALUES (1, NULL, NULL);
            CREATE USER repl@'127.0.0.1' IDENTIFIED BY '{Database.PASSWORD}';
            GRANT PROCESS, RELOAD, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO repl@'127.0.0.1'""")
        config = self.config(user="repl", mappings="""
    - source: {schema: d, table: users, columns: [client_id]}
      dest:
        space: items
        column: {id: {cast: unsigned}, client_id: {cast: unsigned, on_null: 0}, email: {on_null: 'none'}}""")
        config.write_text(config.read_text().replace("/state,", "/etc/mysql-tarantool/state.info,"))
        said = self.refuses("may not read d.users", "-config", config, status=2)
        self.server.execute(said[said.index("GRANT"):])
        self.catch_up("-config", config)
        self.server.execute("INSERT INTO users VALUES (2, 5, 'x')")
        self.catch_up("-config", config)
        self.assertEqual(self.tarantool.tuples("items"), [[1, 0], [2, 5]])

    def test_the_first_load_and_the_log_give_the_same_values(self):
        self.tarantool.evaluate("make('kinds', 'memtx', {parts={1, 'unsigned'}})")
        row = "(%d, -1, 123456.79, 'b', 'a,c', 513, 9.90, '2020-01-02 03:04:05.6', NULL)"
        self.server.execute("CREATE TABLE kinds (id INT PRIMARY KEY, i INT, f FLOAT, e ENUM('a','b'),"
                            "s SET('a','b','c'), b BIT(10), d DECIMAL(5,2), t DATETIME(1), z INT);"
                            "INSERT INTO kinds VALUES " + row % 1)
        relay = self.relay("-config", self.config("""
    - source: {schema: d, table: kinds, columns: [i, f, e, s, b, d, t, z]}
      dest: {space: kinds, column: {i: {cast: unsigned}, z: {on_null: 4, cast: unsigned}}}""")).start()
        relay.wait_until_running()
        self.server.execute("INSERT INTO kinds VALUES " + row % 2)
        relay.wait_for(lambda: len(self.tarantool.tuples("kinds")) == 2, "both rows")
        single = struct.unpack("f", struct.pack("f", 123456.79))[0]
        values = [2 ** 64 - 1, single, 2, 5, 513, 9.9, "2020-01-02 03:04:05.6", 4]
        self.assertEqual(self.tarantool.tuples("kinds"), [[1, *values], [2, *values]])

    def test_is_unhealthy_while_dumping_or_lagging(self):
        dump = self.write("dump", f'#!/bin/sh\nwhile [ ! -e {self.folder}/go ]; do sleep 0.1; done\n')
        dump.chmod(0o755)
        relay = self.relay("-config", self.config(dump=dump)).start()
        relay.wait_for(lambda: "dump process" in relay.get("/health")[1], "the dump")
        self.assertEqual(relay.get("/health")[0], 503)
        self.write("go", "")
        relay.wait_for(lambda: relay.get("/health")[0] == 200, "the end of the dump")
        self.tarantool.process.send_signal(signal.SIGSTOP)
        self.addCleanup(self.tarantool.process.send_signal, signal.SIGCONT)
        self.server.execute("INSERT INTO items VALUES (1, 1, 'a')")
        relay.wait_for(lambda: "lag too big" in relay.get("/health")[1], "lag")
        self.assertEqual(relay.get("/health")[0], 503)
        self.tarantool.process.send_signal(signal.SIGCONT)
        relay.wait_for(lambda: relay.get("/health")[0] == 200, "the lag to fall")

    def test_takes_over_the_state_of_the_replicator(self):
        self.server.execute("INSERT INTO items VALUES (1, 1, 'before'); FLUSH BINARY LOGS")
        self.write("state", json.dumps({"name": self.server.rows("SHOW BINARY LOGS")[-1][0], "pos": 4}))
        self.server.execute("INSERT INTO items VALUES (2, 2, 'after')")
        self.catch_up("-config", self.config())
        self.assertEqual(self.tarantool.tuples("items"), [[2, 2, "after"]])

    def test_without_mysqldump_it_loads_unless_told_not_to(self):
        self.server.execute("INSERT INTO items VALUES (1, 1, 'before')")
        self.catch_up("-config", self.config(dump=""))
        self.assertEqual(self.spaces(), ([], []))
        self.write("state.loading", "notes\n")
        self.catch_up("-config", self.config(dump=""))
        self.assertEqual(self.spaces(), ([], [[1, "before"]]))
        (self.folder / "state").unlink()
        self.assertIn("read with SELECT", self.catch_up("-config", self.config(dump="/no/such")))
        self.assertEqual(self.spaces(), self.tables())

    def test_a_load_of_many_tuples_keeps_those_of_every_table_of_the_space(self):
        self.server.execute("CREATE TABLE more LIKE items; INSERT INTO more (id, n) VALUES (-1, 0), (-2, 0);"
                            "INSERT INTO items (id, n) VALUES " + ",".join(f"({key}, 0)" for key in range(1, 3000)))
        self.catch_up("-config", self.config(self.ITEMS + """
    - {source: {schema: d, table: more, columns: [note]}, dest: {space: notes, column: {note: {on_null: none}}}}"""))
        self.server.execute("TRUNCATE more; INSERT INTO more (id, n) VALUES (-3, 0);"
                            "SET binlog_format=STATEMENT; DELETE FROM items WHERE id % 3 OR id < 700")
        self.catch_up("-config", self.folder / "config.yml")
        items, notes = self.tables()
        self.assertEqual(self.spaces(), (items, [[-3, "none"], *notes]))

    def test_bad_configurations_name_the_key(self):
        self.refuses("dest.space: is missing", "-config", self.config("    - source: {schema: d, table: t}"), status=2)
        self.refuses("source.table: d.plain .* no primary key", "-config",
                     self.config("    - {source: {schema: d, table: plain}, dest: {space: items}}"), status=2)
        self.refuses("source.table: d.typo is missing", "-config",
                     self.config("    - {source: {schema: d, table: typo}, dest: {space: items}}"), status=2)
        self.tarantool.evaluate("make('items', 'memtx', {parts={1, 'integer', 2, 'integer'}})")
        self.refuses("dest.space: the primary key of d.items has 1", "-config", self.config(), status=2)


if __name__ == "__main__":
    servers.main()
