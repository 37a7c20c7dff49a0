"""The workload of one seed: random tables, rows, DDL and session settings, in a database of its own.

Some of its statements fail, as in real life. Each can be left out without breaking the syntax of the rest.
"""
import random
from dataclasses import dataclass, field

from random_columns import Type, Types
from servers import quote

NAMES = ["a", "b", "id", "name", "Total", "order", "key", "select", "index", "x y", "back`tick", "it's", 'q"q', "größe",
         "表", "1st", "a.b", "c;d", "e\\f", "#g", "-- h", "/*i*/", "period", "@1"]
SQL_MODES = ["ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "NO_AUTO_VALUE_ON_ZERO", "ALLOW_INVALID_DATES", "PIPES_AS_CONCAT",
             "REAL_AS_FLOAT", "IGNORE_SPACE", "HIGH_NOT_PRECEDENCE", "NO_UNSIGNED_SUBTRACTION"]
CLIENT_CHARSETS = {"latin1": "cp1252", "gbk": "gbk", "sjis": "shift_jis", "big5": "big5"}
# The kinds of workload, with their header lines for check.py. They differ in what the window holds.
KINDS = {
    "rows": "",  # Only full row images, so that it can be undone.
    "changes": "-- no-undo: ddl partial statement\n",  # Anything.
    # Anything, on tables that only BINLOG statements can change exactly.
    "triggers": "-- no-undo: ddl partial statement\n-- allow: opaque\n",
}


def kind_of(seed):
    return "rows" if seed % 2 else "changes" if seed % 8 else "triggers"


@dataclass(eq=False)
class Column:
    name: str
    type: Type
    options: str = ""
    nullable: bool = True
    generated: bool = False
    pinned: bool = False  # A key or another column depends on it, so DDL leaves its type alone.

    def definition(self):
        return f"{quote(self.name)} {self.type.sql}{self.options}"


@dataclass(eq=False)
class Table:
    name: str
    tag: Column  # A small integer in each row, by which statements choose rows.
    columns: list[Column]
    transactional: bool = True
    indexes: list[str] = field(default_factory=list)


class Workload:
    """`setup` and `window` are lists of statements."""

    def __init__(self, seed, flavor):
        self.random = random.Random(seed)
        self.flavor, self.kind, self.database = flavor, kind_of(seed), f"s{seed}"
        self.mariadb, self.mysql8 = flavor.startswith("mariadb"), flavor.startswith(("mysql8", "mysql9"))
        self.types = Types(self.random, flavor)
        self.tables, self.serial, self.row_format, self.client_charset = [], 0, True, None
        self.generates = self.chance(0.4)  # Whether tables may have generated columns.

        self.setup = self.statements = []
        self.emit(f"CREATE DATABASE {self.database} CHARACTER SET {self.pick('utf8mb4', 'utf8mb4', 'latin1', 'utf8')}")
        self.session(restricted=False)
        for _ in range(self.pick(1, 2, 2)):
            self.create_table()
        if self.kind == "triggers":
            self.create_trigger()
        self.steps(5, restricted=False)

        self.window = self.statements = []
        self.session(restricted=self.kind == "rows")
        self.steps(8, restricted=self.kind == "rows")

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def emit(self, sql, as_rows=False):
        """Add a statement, in the client's character set if that can spell it."""
        if as_rows and not self.row_format:
            sql = f"SET @format=@@binlog_format, binlog_format=ROW;\n{sql};\nSET binlog_format=@format"
        if self.client_charset and not sql.isascii():
            try:
                encoded = sql.encode(CLIENT_CHARSETS[self.client_charset]).decode(errors="surrogateescape")
                self.statements.append(f"\\C {self.client_charset}\n{encoded};\n\\C utf8mb4\n")
                return
            except UnicodeEncodeError:
                pass
        self.statements.append(sql + ";\n")

    def session(self, restricted):
        """Set every variable that any seed sets, so that seeds can share a connection."""
        modes = self.random.sample(SQL_MODES, self.pick(0, 0, 1, 3)) + ["STRICT_ALL_TABLES"] * self.chance(0.1)
        self.types.backslash_escapes = "NO_BACKSLASH_ESCAPES" not in modes
        self.row_format = restricted or self.chance(0.7)
        self.client_charset = self.pick(None, None, None, *CLIENT_CHARSETS)
        settings = {
            "sql_mode": f"'{','.join(modes)}'",
            "time_zone": self.pick("'+00:00'", "'-08:00'", "'+13:00'", "'+05:45'"),
            "timestamp": self.pick("DEFAULT", f"{self.random.randint(10**9, 17 * 10**8)}.{self.pick(0, 5, 123456)}"),
            "auto_increment_increment": self.pick(1, 1, 7),
            "foreign_key_checks": self.pick(1, 1, 0),
            "explicit_defaults_for_timestamp": 1,
            "binlog_format": "ROW" if self.row_format else self.pick("STATEMENT", "STATEMENT", "MIXED"),
            "binlog_row_image": "FULL" if restricted else self.pick("FULL", "FULL", "MINIMAL", "NOBLOB"),
            "binlog_annotate_row_events" if self.mariadb else "binlog_rows_query_log_events": self.pick(0, 1),
        }
        if self.mysql8:
            settings["binlog_transaction_compression"] = self.pick(0, 0, 0, 1)
            settings["binlog_row_value_options"] = "''" if restricted else self.pick("''", "PARTIAL_JSON")
        if self.mariadb:
            settings["@@global.log_bin_compress"] = self.pick(0, 0, 0, 1)
        if self.flavor != "mysql57":
            # Metadata shows no generated column or trigger, so a script that has nothing else to go by stops itself.
            hidden = self.generates or self.kind == "triggers"
            full = "MINIMAL" if hidden and self.statements is not self.setup else "FULL"
            settings["@@global.binlog_row_metadata"] = self.pick(full, full, "MINIMAL", "DEFAULT")
        self.emit("SET " + ", ".join(f"{name}={value}" for name, value in settings.items()))
        self.emit(f"USE {self.database}")

    def steps(self, count, restricted):
        for _ in range(count):
            if self.chance(0.15):
                self.session(restricted)
            if not restricted and self.chance(0.25):
                self.change_schema()
            if self.chance(0.3):
                self.transaction()
            else:
                self.change_rows(self.pick(*self.tables))

    # Definitions

    def new_name(self, taken):
        self.serial += 1
        name = self.pick(*NAMES)
        return name + str(self.serial) if name.lower() in (item.name.lower() for item in taken) else name

    def name_of(self, table):
        return self.pick("", f"{self.database}.") + quote(table.name)

    def new_column(self, name, kind=None):
        column = Column(name, kind or self.types.any())
        column.nullable = self.chance(0.7) or not column.type.constant
        column.options = " NULL" if column.nullable else " NOT NULL"
        if column.type.sql.startswith(("TIMESTAMP", "DATETIME")) and self.chance(0.5):
            now = "CURRENT_TIMESTAMP" + column.type.sql.lstrip("TIMESTAMPDATE")
            column.options += self.pick(f" DEFAULT {now}", "") + f" ON UPDATE {now}"
        elif column.type.constant and column.type.family != "text" and self.chance(0.25):
            column.options += f" DEFAULT {column.type.value()}".replace(" DEFAULT -0e0", "")
        if column.nullable and self.flavor != "mysql57" and self.chance(0.05):
            column.options += " INVISIBLE"
        if self.chance(0.1):
            column.options += " COMMENT " + self.types.literal(self.pick("a, b)", "it's; ok", "GENERATED", "\\"))
        return column

    def generated_column(self, table):
        table.tag.pinned = True
        kind, expression = self.pick(("BIGINT", "{} * 2"), ("DOUBLE", "{} / 7"),
                                     ("VARCHAR(30)", "CONCAT('(', {}, ',')"))
        options = f" {self.pick('AS', 'GENERATED ALWAYS AS')} ({expression.format(quote(table.tag.name))})"
        return Column(self.new_name(table.columns), Type(kind, "other", str),
                      options + self.pick("", " VIRTUAL", " STORED"), generated=True, pinned=True)

    def key_parts(self, table, required):
        """Part of an index on the tag and up to two more columns, which therefore tells most rows apart."""
        usable = [column for column in table.columns if column.type.key is not None and not column.generated
                  and column is not table.tag and not (required and "NOT NULL" not in column.options)]
        parts = self.random.sample(usable, min(len(usable), self.pick(0, 1, 2)))
        if not parts or self.chance(0.7):
            parts.insert(self.random.randint(0, len(parts)), table.tag)
        for column in parts:
            column.pinned = True
        return "(" + ", ".join(quote(column.name) + column.type.key for column in parts) + ")"

    def create_table(self, name=None):
        tag = Column("n", Type("INT", "number", self.next_tag), " NOT NULL", nullable=False, pinned=True)
        table = Table(name or self.new_name(self.tables), tag, [tag], transactional=self.chance(0.92))
        for _ in range(self.pick(1, 3, 5, 7, 8, 12, 17)):
            self.place(table, self.new_column(self.new_name(table.columns)), [])
        for _ in range(self.pick(0, 1, 2) * self.generates):
            table.columns.insert(self.random.randint(1, len(table.columns)), self.generated_column(table))
        keys = []
        key = self.pick("none", "none", "primary", "primary", "unique", "serial")
        if key == "serial":
            kind = Type("BIGINT UNSIGNED", "number", lambda: self.pick("NULL", "NULL", "NULL", "0"))
            table.columns.insert(0, Column("serial", kind, " AUTO_INCREMENT PRIMARY KEY", False, pinned=True))
        elif key != "none":
            keys.append(f"{key.upper()} KEY {self.key_parts(table, required=key == 'primary')}")
        definitions = ",\n  ".join([column.definition() for column in table.columns] + keys)
        charset = self.pick("", "", f" DEFAULT CHARSET={self.pick(*self.types.charsets)}")
        engine = "InnoDB" if table.transactional else "MyISAM"
        self.emit(f"CREATE TABLE {self.name_of(table)} (\n  {definitions}\n) ENGINE={engine}{charset}")
        self.tables.append(table)
        self.insert(table, rows=5)

    def create_trigger(self):
        table = self.tables[0]
        self.emit("CREATE TABLE audit (tag INT, what CHAR(6))")
        for event, image in self.random.sample([("INSERT", "NEW"), ("UPDATE", "NEW"), ("DELETE", "OLD")], 2):
            self.emit(f"CREATE TRIGGER on_{event} AFTER {event} ON {quote(table.name)} FOR EACH ROW "
                      f"INSERT INTO audit VALUES ({image}.n, '{event}')")

    def change_schema(self):
        table = self.pick(*self.tables)
        action = self.pick(*["alter"] * 6, "rename", "like", "select", "truncate", "create", "replace")
        if action == "alter":
            touched = []
            clauses = filter(None, [self.alter_clause(table, touched) for _ in range(self.pick(1, 1, 2, 3))])
            self.emit(f"ALTER TABLE {self.name_of(table)} {', '.join(clauses)}")
        elif action == "rename":
            old, table.name = self.name_of(table), self.new_name(self.tables)
            self.emit(self.pick("RENAME TABLE {} TO {}", "ALTER TABLE {} RENAME {}").format(old, self.name_of(table)))
        elif action == "truncate":
            self.emit(f"TRUNCATE {self.name_of(table)}")
            self.insert(table, rows=3)
        elif action == "replace" and table is not self.tables[0]:
            self.emit(f"DROP TABLE {self.name_of(table)}")
            self.tables.remove(table)
            self.create_table(table.name)
        elif action in ("create", "replace"):
            self.create_table()
        else:
            self.copy_table(table, action == "like")

    def copy_table(self, table, like):
        columns = [Column(**vars(column)) for column in table.columns
                   if like or not (column.generated or "INVISIBLE" in column.options)]
        copy = Table(self.new_name(self.tables), next(column for column in columns if column.name == table.tag.name),
                     columns, table.transactional or not like)
        names = ", ".join(quote(column.name) for column in columns if not column.generated)
        select = f"SELECT {names} FROM {self.name_of(table)}"
        if like:
            self.emit(f"CREATE TABLE {self.name_of(copy)} LIKE {self.name_of(table)}")
            self.write(copy, f"INSERT INTO {self.name_of(copy)} ({names}) {select}")
        else:
            # Logged as a statement, it would leave the columns unknown.
            self.emit(f"CREATE TABLE {self.name_of(copy)} {select}", as_rows=self.kind != "triggers")
        self.tables.append(copy)

    def place(self, table, column, touched):
        """Put a column somewhere in the table and return the words that say where."""
        settled = [other for other in table.columns if other not in touched]
        after = self.pick(None, *settled)
        table.columns.insert(table.columns.index(after) + 1 if after else 0, column)
        touched += [after] * bool(after)
        return f" AFTER {quote(after.name)}" if after else " FIRST"

    def alter_clause(self, table, touched):
        """One clause, or None. No two clauses of a statement name the same column."""
        action = self.pick("add", "add", "generate", "drop", "modify", "change", "rename", "index", "convert")
        if action in ("add", "generate"):
            name = self.new_name(table.columns + touched)
            column = self.generated_column(table) if action == "generate" and self.generates else self.new_column(name)
            touched.append(column)
            return f"ADD {self.pick('', 'COLUMN ')}{column.definition()}{self.place(table, column, touched)}"
        if action == "index":
            if table.indexes:
                return f"DROP INDEX {table.indexes.pop()}"
            table.indexes.append(f"k{self.serial}")
            return f"ADD INDEX {table.indexes[0]} ({quote(table.tag.name)})"
        if action == "convert" and table not in touched:
            touched.append(table)
            return self.pick("CONVERT TO CHARACTER SET ", "DEFAULT CHARSET ") + self.pick("utf8mb4", "latin1")
        free = [column for column in table.columns if not column.pinned and column not in touched]
        if not free or action == "convert":
            return None
        old = self.pick(*free)
        touched.append(old)
        if action == "rename" and self.flavor != "mysql57":
            name, old.name = old.name, self.new_name(table.columns + touched)
            return f"RENAME COLUMN {quote(name)} TO {quote(old.name)}"
        table.columns.remove(old)
        if action == "drop":
            return f"DROP {self.pick('', 'COLUMN ')}{quote(old.name)}"
        name = old.name if action == "modify" else self.new_name(table.columns + touched)
        convertible = old.type.family in ("number", "text", "bytes")
        new = self.new_column(name, self.types.like(old.type)) if convertible else Column(**{**vars(old), "name": name})
        touched.append(new)
        verb = "MODIFY" if action == "modify" else f"CHANGE {quote(old.name)}"
        return f"{verb} {new.definition()}{self.place(table, new, touched)}"

    # Rows

    def next_tag(self):
        self.serial += 1
        return str(self.serial)

    def value(self, column):
        if column.nullable and self.chance(0.15):
            return "NULL"
        if not column.pinned and self.chance(0.1):
            functions = {"number": ["RAND() * 100", "@number", "LAST_INSERT_ID()"], "time": ["NOW(6)"],
                         "text": ["@text", "CONCAT(NOW(), 1 / 3)"]}
            return self.pick("DEFAULT", *functions.get(column.type.family, []))
        return column.type.value()

    def write(self, table, sql):
        if "@number" in sql or "@text" in sql:
            self.emit(f"SET @number={self.pick('-5', '1.25', '18446744073709551615', 'NULL')}, "
                      f"@text={self.types.literal(self.types.text(10))}")
        self.emit(sql, as_rows=not table.transactional)  # A statement that fails halfway cannot be replayed.

    def insert(self, table, rows):
        verb = self.pick("INSERT IGNORE", "INSERT IGNORE", "REPLACE", "INSERT")
        # A partial image of a REPLACE lacks the columns that went back to their defaults: replicas diverge too.
        complete = verb == "REPLACE"
        columns = [column for column in table.columns
                   if not column.generated and (column is table.tag or complete or self.chance(0.9))]
        tuples = ["(" + ", ".join(map(self.value, columns)) + ")" for _ in range(rows)]
        tuples += tuples[-1:] * self.chance(0.2)
        names = ", ".join(quote(column.name) for column in columns)
        self.write(table, f"{verb} INTO {self.name_of(table)} ({names}) VALUES\n  " + ",\n  ".join(tuples))

    def change_rows(self, table):
        action = self.pick("insert", "insert", "update", "update", "update", "delete")
        if action == "insert":
            return self.insert(table, rows=self.pick(1, 2, 4))
        tag, divisor = quote(table.tag.name), self.pick(1, 2, 3) if action == "update" else self.pick(2, 3, 5)
        where = f"WHERE {tag} % {divisor} = {self.random.randrange(divisor)}"
        if self.row_format and self.chance(0.3):  # Of equal rows, only some change.
            where += f" LIMIT {self.pick(1, 2)}"
        if action == "delete":
            return self.write(table, f"DELETE FROM {self.name_of(table)} {where}")
        columns = [column for column in table.columns if not column.generated and column.name != "serial"]
        changes = ", ".join(f"{quote(column.name)} = {self.new_value(table, column)}"
                            for column in self.random.sample(columns, min(len(columns), self.pick(1, 2, 5))))
        self.write(table, f"UPDATE {self.name_of(table)} SET {changes} {where}")

    def new_value(self, table, column):
        name = quote(column.name)
        if column is table.tag:
            return f"{name} + 1001"
        if column.type.family == "json" and self.chance(0.5):
            return self.pick("JSON_SET({}, '$.a', 'x', '$[1]', 2.5e0)", "JSON_REMOVE({}, '$.b', '$[0]')",
                             "JSON_REPLACE({}, '$.b', 'it''s')").format(name)
        if column.type.family == "text" and self.chance(0.3):  # Changes that most collations do not see.
            change = self.pick("UPPER({})", "CONCAT({}, ' ')")
            # A space can overfill a compressed column, which then takes a BINLOG statement.
            return ("UPPER({})" if "COMPRESSED" in column.type.sql else change).format(name)
        value = self.value(column)
        return value if self.row_format or "RAND" not in value else "1"  # Its result depends on the order of rows.

    def transaction(self):
        tables = [table for table in self.tables if table.transactional]
        if not tables:
            return
        xa = f"'{self.database}x{self.next_tag()}'" if self.chance(0.15) else None
        first = len(self.statements)
        self.emit(f"XA START {xa}" if xa else "BEGIN")
        for _ in range(self.pick(1, 2, 3)):
            savepoint = self.chance(0.2)
            if savepoint:
                self.emit("SAVEPOINT p")
            self.change_rows(self.pick(*tables))
            if savepoint and self.chance(0.6):
                self.emit("ROLLBACK TO p")
        if xa:
            self.emit(f"XA END {xa}; " + self.pick("XA PREPARE {0}; XA COMMIT {0}", "XA PREPARE {0}; XA ROLLBACK {0}",
                                                   "XA COMMIT {0} ONE PHASE").format(xa))
        else:
            self.emit(self.pick("COMMIT", "COMMIT", "COMMIT", "ROLLBACK"))
        self.statements[first:] = ["".join(self.statements[first:])]
