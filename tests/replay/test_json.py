#!/usr/bin/env python3
"""For each ROW case, the rows of --format=json, applied to an empty model, equal what the server holds."""
import base64
import collections
import itertools
import json
import re
import struct
from decimal import Decimal

import check
import servers
from servers import harness, quote

# Cases that change rows without logging them, and how.
NOT_IN_ROW_EVENTS = {
    "alter-clause-order": "ALTER TABLE renames columns of stored rows",
    "ansi-quotes-create-select": "ALTER TABLE adds a column to stored rows",
    "create-select-defaults": "its last UPDATE is logged as a statement",
    "foreign-keys": "cascades, which only MySQL 9 logs",
    "lower-case-table-names": "RENAME TABLE moves rows",
    "own-parent": "a cascade",
    "schema-changes": "ALTER TABLE changes stored rows",
}

INTEGERS = {"tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit"}
BYTES = {"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "vector", "geometry", "point",
         "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geomcollection",
         "geometrycollection"}


def load(text, strict=True):
    return json.loads(text, parse_float=Decimal, strict=strict)


def selection(name, kind):
    """An expression for the value as bytes that expected() reads."""
    if kind in BYTES:
        return f"CAST({name} AS BINARY)"
    if kind in ("bit", "year", "float", "double"):
        name = f"{name}+0e0" if kind in ("float", "double") else f"CAST({name} AS UNSIGNED)"
    return f"CONVERT({name} USING utf8mb4)"


def single(number):
    return struct.unpack("<f", struct.pack("<f", float(number)))[0]


def expected(data, kind):
    """What the server sent, in the form that comparable() gives."""
    if kind in BYTES:
        return data if kind == "vector" else {"base64": base64.b64encode(data).decode()}
    if kind == "json":
        return load(data, strict=False)  # MySQL 5.7 does not escape the line breaks of its base64.
    readers = {"float": single, "double": float, **dict.fromkeys(INTEGERS, int)}
    return readers.get(kind, str)(data.decode())


def comparable(value, kind):
    if value is None or kind not in ("float", "double", "vector"):
        return value
    if kind == "vector":
        return struct.pack(f"<{len(value)}f", *map(float, value))
    return single(value) if kind == "float" else float(value)


def apply_diff(document, op, path, value=None):
    steps = [int(index) if index else json.loads(quoted) if quoted else bare for quoted, bare, index
             in re.findall(r'\.("(?:[^"\\]|\\.)*")|\.([^.\[]+)|\[(\d+)\]', path)]
    parent = document
    for step in steps[:-1]:
        parent = parent[step]
    if op == "remove":
        del parent[steps[-1]]
    elif op == "insert" and isinstance(parent, list):
        parent.insert(steps[-1], value)
    else:
        parent[steps[-1]] = value


def agrees(row, other):
    """Whether two rows are equal in the columns that both have. A partial image leaves some unknown."""
    return all(other[name] == value for name, value in row.items() if name in other)


def take(rows, wanted, what):
    """Removes and returns the row that agrees with `wanted` in the most columns."""
    places = [place for place, row in enumerate(rows) if agrees(row, wanted)]
    if not places:
        raise servers.Failure(f"{what}: no row {wanted!a:.600} in the model, which starts {rows[:1]!a:.600}")
    return rows.pop(max(places, key=lambda place: len(rows[place].keys() & wanted.keys())))


def model_of(lines):
    tables = collections.defaultdict(list)
    for change in (load(line.decode()) for line in lines if not line.startswith(b'{"op":"statement"')):
        rows = tables[change["db"], change["table"]]
        row = take(rows, change["before"], f"{change['op']} of {change['table']}") if "before" in change else {}
        if "after" in change:
            for name, diffs in change.get("diffs", {}).items():
                for diff in diffs:
                    apply_diff(row[name], **diff)
            rows.append({**row, **change["after"]})
    return tables


def contents(server):
    """Yields the name, the column types and the rows of each table."""
    kinds = {(bytes.fromhex(database).decode(), bytes.fromhex(table).decode()): kind for database, table, kind in
             server.rows("SELECT HEX(table_schema), HEX(table_name), table_type FROM information_schema.tables")}
    for name, group in itertools.groupby(server.columns(), lambda row: tuple(row[:2])):
        if kinds[name] == "VIEW":
            continue
        types = {column: kind for *_, column, kind in group}
        values = ",".join(f"CONCAT('x', HEX({selection(quote(column), kind)}))" for column, kind in types.items())
        history = "FOR SYSTEM_TIME ALL" if kinds[name] == "SYSTEM VERSIONED" else ""
        rows = server.rows(f"SET time_zone='+00:00'; SELECT {values} FROM {'.'.join(map(quote, name))} {history}")
        yield name, types, [{column: None if cell == "NULL" else expected(bytes.fromhex(cell[1:]), kind)
                             for (column, kind), cell in zip(types.items(), row)} for row in rows]


class Model(servers.ServerTest):
    def check_case(self, case, server):
        server.clear()
        options = ["--force"] * ("errors" in case.header["allow"])
        server.rotate()
        for sql in case.setup, case.window:
            server.execute(sql.replace("@SCRATCH@", str(self.folder)), *options)
        model = model_of(harness.convert("--format=json", server.rotate()).splitlines())
        for name, types, held in contents(server):
            rows = [{column: comparable(value, types.get(column)) for column, value in row.items()}
                    for row in model.pop(name, [])]
            if "next_not_cached_value" in types:  # Each insert into a sequence replaces its one row.
                del rows[:-1]
            self.assertEqual(len(rows), len(held), name)
            for row in rows:
                self.assertLessEqual(row.keys() - {"row_start", "row_end"}, types.keys(), name)
                if "binlog_row_image" not in case.setup + case.window:
                    self.assertGreaterEqual(row.keys(), types.keys(), name)
            for row in held:
                take(rows, row, name)
        self.assertFalse([name for name, rows in model.items() if rows], "tables that the server lacks")

    def test_cases(self):
        for case in map(check.Case.read, sorted((servers.HERE / "cases").glob("*.sql"))):
            header = case.header
            if not case.runs_on(self.flavor) or "ROW" not in (header["formats"] or ["ROW"]):
                continue
            if case.name in NOT_IN_ROW_EVENTS and (case.name, self.flavor) != ("foreign-keys", "mysql9"):
                continue
            with self.subTest(case.name):
                if not header["server"]:
                    self.check_case(case, self.server)
                    continue
                with servers.Server(self.flavor, *header["server"]) as server:
                    self.check_case(case, server)


if __name__ == "__main__":
    servers.main()
