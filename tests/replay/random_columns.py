"""Random column types, and values for them that lean towards the edges."""
import json
import math
import struct
from dataclasses import dataclass
from typing import Callable

TEXT_PIECES = [
    "a", "Z", "abc", "0", " ", "  ", "'", '"', "`", "\\", "\\'", "%", "_", "\0", "\r", "\n", "\r\n", "\t", "\x1a",
    "\x7f", ";", "\n;\n", "\n/*!*/;\n", "\n# at 5\n", "\n### @1=2\n", "-- ", "/*", "*/", "\\x41", "\\N", "NULL", "$$",
    "\nDELIMITER ;\n", "\\g", "?", "é", "É", "ß", "ÿ", "€", "\xa0", "Ж", "ω", "表", "ソ", "能", "縗", "乗", "한", "😀",
    "\u2028", "\ufeff", "\ufffd", "The quick brown fox jumps over the lazy dog",
]
CHARSETS = ["utf8mb4"] * 6 + ["latin1"] * 3 + [
    "utf8", "ascii", "latin2", "cp1251", "koi8r", "greek", "cp850", "swe7", "tis620", "gbk", "gb2312",
    "big5", "sjis", "cp932", "ujis", "eucjpms", "euckr", "ucs2", "utf16", "utf16le", "utf32",
]
LABELS = ["a", "b", "yes", "No", "1", "2", "0", "it's", 'q"q', "x y", "é", "back\\slash", "(", ")", "%", "NULL", ";"]
DOUBLES = ["0", "-0e0", "1", "-1", "0.1", "1e15", "1e16", "1e21", "1e-7", "0.9999999999999999e0", "1234567.12345678e0",
           "9007199254740993e0", "1.7976931348623157e308", "-1.7976931348623157e308", "2.2250738585072014e-308",
           "4.9e-324"]
FLOATS = ["0", "-0e0", "0.1", "16777216", "16777217", "123456.79", "3.4028234e38", "-3.4028234e38", "1.17549435e-38",
          "1e-45", "7.038531e-26"]
DATES = ["0000-00-00", "0000-01-01", "0001-01-01", "1000-01-01", "9999-12-31", "2024-02-29", "2023-02-31",
         "2020-00-15", "2020-05-00", "1969-12-31", "0069-06-06"]
SHAPES = {
    "POINT": ["POINT(0 0)", "POINT(-1.5 1e-300)", "POINT(0.1 80.12345678901234)"],
    "LINESTRING": ["LINESTRING(0 0,1 1,2.5 -3)"],
    "POLYGON": ["POLYGON((0 0,4 0,4 4,0 4,0 0),(1 1,2 1,2 2,1 1))"],
    "MULTIPOINT": ["MULTIPOINT(1 1,2 2)"],
    "GEOMETRYCOLLECTION": ["GEOMETRYCOLLECTION(POINT(1 1),LINESTRING(0 0,1 1))"],
}
TYPED_JSON = ["1.50", "-0.001", "12345678901234567890.123", "DATE '2020-01-02'", "TIME '-01:02:03.5'",
              "TIMESTAMP '2020-01-02 03:04:05.678'", "CAST(7 AS UNSIGNED)", "18446744073709551615", "1e0",
              "0.9999999999999999e0", "-9223372036854775808", "TRUE", "NULL", "'text'"]


@dataclass
class Type:
    sql: str
    family: str  # number, text, bytes, time, label, json or other. ALTER may change a type within its family.
    value: Callable[[], str]  # Returns an SQL expression.
    key: str | None = ""  # What follows the column's name in an index; None if it cannot be in one.
    constant: bool = True  # Whether its values can be a DEFAULT.


class Types:
    """The types of one flavor. Literals follow `backslash_escapes`, which has to be as in the session."""

    def __init__(self, random, flavor):
        self.random, self.flavor = random, flavor
        self.backslash_escapes = True
        self.charsets = CHARSETS + ["gb18030"] * (flavor.startswith("mysql"))
        self.makers = [self.integer] * 4 + [self.string] * 5 + [self.binary, self.json, self.decimal] * 2 + [
            self.real, self.real, self.bit, self.date, self.datetime, self.timestamp, self.time, self.year, self.enum,
            self.set, self.geometry]
        self.makers += [self.address] * flavor.startswith("mariadb") + [self.vector] * (flavor == "mysql9")

    def any(self):
        return self.random.choice(self.makers)()

    def like(self, old):
        """Another type of the same family."""
        while (new := self.any()).family != old.family:
            pass
        return new

    def literal(self, text):
        text = text.replace("'", "''")
        return "'" + (text.replace("\\", "\\\\") if self.backslash_escapes else text) + "'"

    def text(self, limit):
        pieces = self.random.choices(TEXT_PIECES, k=self.random.choice([0, 1, 1, 2, 3, 8]))
        return ("".join(pieces) * self.random.choice([1] * 9 + [100]))[:limit]

    def integer(self):
        name, bits = self.random.choice(
            [("TINYINT", 8), ("SMALLINT", 16), ("MEDIUMINT", 24), ("INT", 32), ("INTEGER(5)", 32), ("BIGINT", 64)])
        sign = self.random.choice(["", "", " UNSIGNED", " UNSIGNED", " ZEROFILL"])
        low = 0 if sign else -(1 << bits - 1)
        high = low + (1 << bits) - 1
        return Type(name + sign, "number", lambda: str(self.random.choice(
            [low, high, (low + high) // 2, (low + high) // 2 + 1, 0, 1, self.random.randint(low, high),
             self.random.randint(low, high) >> self.random.randrange(bits)])))

    def decimal(self):
        precision = self.random.choice([1, 9, 10, 18, 19, 65, self.random.randint(1, 65)])
        scale = min(self.random.choice([0, 2, 9, 30, self.random.randint(0, 30)]), precision)
        unsigned = self.random.random() < 0.2

        def value():
            alphabet = self.random.choice(["9", "0", "0000000001", "0123456789", "0123456789"])
            digits = "".join(self.random.choices(alphabet, k=precision))
            whole = digits[scale:][:self.random.choice([0, 1, 65, 65])]
            return self.random.choice(["", "" if unsigned else "-"]) + f"0{whole}.{digits[:scale]}".rstrip(".")
        return Type(f"DECIMAL({precision},{scale})" + " UNSIGNED" * unsigned, "number", value)

    def real(self):
        name, edges, code, bits = self.random.choice(
            [("FLOAT", FLOATS, "f", 32), ("FLOAT(10)", FLOATS, "f", 32), ("DOUBLE", DOUBLES, "d", 64),
             ("FLOAT(40)", DOUBLES, "d", 64), ("DOUBLE PRECISION", DOUBLES, "d", 64),
             ("FLOAT(9,3)", ["0", "1.001", "-999.999", "65536.125", "999999.999"], None, 0),
             ("DOUBLE(16,6)", ["0", "0.000001", "-1234567890.123456"], None, 0)])

        def value():
            number, = struct.unpack(code, self.random.randbytes(bits // 8)) if code else [math.nan]
            return self.random.choice([self.random.choice(edges)] + [f"{number:.17e}"] * math.isfinite(number))
        return Type(name, "number", value)

    def bit(self):
        bits = self.random.choice([1, 7, 8, 9, 63, 64, self.random.randint(1, 64)])
        return Type(f"BIT({bits})", "other",
                    lambda: f"b'{self.random.choice([0, (1 << bits) - 1, self.random.getrandbits(bits)]):b}'")

    def charset(self, choices=None):
        name = self.random.choice(choices or self.charsets)
        return self.random.choice(["", f" CHARACTER SET {name}", f" CHARSET {name}", f" COLLATE {name}_bin"])

    def compressed(self, name):
        possible = self.flavor.startswith("mariadb") and not name.startswith(("CHAR", "BINARY"))
        wanted = possible and self.random.random() < 0.15
        return " COMPRESSED" * wanted

    def sized(self, fixed, varying, large):
        """A type name, its longest value, the rest of an index part, and whether it takes a DEFAULT."""
        size = self.random.choice([1, 3, 10, 63, 64, 85, 86, 255])
        name, limit = self.random.choice(
            [(f"{fixed}({size})", size), (f"{varying}({size})", size), (f"{varying}({size + 1})", size + 1),
             ("TINY" + large, 60), (large, 3000), ("MEDIUM" + large, 3000), ("LONG" + large, 3000)])
        packing = self.compressed(name)
        key = None if packing else "(10)" if limit > 64 or large in name else ""
        return name + packing, limit, key, large not in name

    def string(self):
        name, limit, key, constant = self.sized("CHAR", "VARCHAR", "TEXT")

        def value():
            if self.random.random() < 0.1:  # Bytes as they are, which many character sets will cut or refuse.
                return f"X'{self.random.randbytes(min(limit, 4)).hex()}'"
            return self.literal(self.text(limit))
        return Type(name + self.charset(), "text", value, key, constant)

    def binary(self):
        name, limit, key, constant = self.sized("BINARY", "VARBINARY", "BLOB")

        def value():
            data = self.random.choice([self.text(limit).encode(), self.random.randbytes(self.random.randint(0, 40)),
                                       b"a\0", b"a ", bytes(range(256))])
            return f"X'{data[:limit].hex()}'"
        return Type(name, "bytes", value, key, constant)

    def day(self, first=1000, last=9999):
        return f"{self.random.randint(first, last)}-{self.random.randint(1, 12):02}-{self.random.randint(1, 28):02}"

    def clock(self, hours=23):
        return f"{self.random.randint(0, hours):02}:{self.random.randint(0, 59):02}:{self.random.randint(0, 59):02}"

    def fractional(self, name, whole):
        digits = self.random.choice([0, 0, 1, 2, 3, 4, 5, 6, 6])

        def value():
            fraction = self.random.choice(["000000", "999999", "000001"[-digits:], str(self.random.random())[2:]])
            return f"'{whole()}.{fraction[:digits] or 0}'"
        return Type(f"{name}({digits})" if digits else name, "time", value)

    def date(self):
        return Type("DATE", "time", lambda: f"'{self.random.choice([self.day(), self.random.choice(DATES)])}'")

    def datetime(self):
        return self.fractional("DATETIME", lambda: self.random.choice([self.day(), self.random.choice(DATES)]) + " "
                               + self.random.choice(["00:00:00", "23:59:59", self.clock()]))

    def timestamp(self):
        return self.fractional("TIMESTAMP", lambda: self.random.choice(
            ["0000-00-00 00:00:00", "1970-01-01 00:00:01", "2038-01-19 03:14:07"]
            + [f"{self.day(1971, 2037)} {self.clock()}"] * 5))

    def time(self):
        return self.fractional("TIME", lambda: self.random.choice(["", "-"]) + self.random.choice(
            ["00:00:00", "00:00:01", "838:59:58", self.clock(), self.clock(837)]))

    def year(self):
        return Type("YEAR", "other", lambda: str(self.random.choice([0, 1901, 2155, self.random.randint(1901, 2155)])))

    def labelled(self, name, sizes):
        count = self.random.choice(sizes)
        labels = self.random.sample(LABELS, min(count, 5)) + [f"v{index}" for index in range(5, count)]
        if self.random.random() < 0.1:
            labels[-1] = ""
        charset = self.charset(["utf8mb4", "latin1", "gbk", "utf16"])
        return f"{name}({','.join(map(self.literal, labels))}){charset}", count

    def enum(self):
        sql, count = self.labelled("ENUM", [1, 2, 3, 5, 5, 255, 256])
        return Type(sql, "label", lambda: str(self.random.choice([0, count] + [self.random.randint(1, count)] * 6)),
                    constant=False)

    def set(self):
        sql, count = self.labelled("SET", [1, 3, 8, 9, 17, 25, 33, 64])
        full = (1 << count) - 1
        return Type(sql, "label", lambda: str(self.random.choice([0, full, self.random.getrandbits(count)])),
                    constant=False)

    def document(self, depth=0):
        kind = self.random.randrange(6 if depth < 3 else 4)
        if kind == 0:
            return self.random.choice([None, True, False, {}, []])
        if kind == 1:
            return self.random.choice([0, -1, 32767, 32768, -32769, 65536, 2**31, -2**63, 2**63, 2**64 - 1])
        if kind == 2:
            return self.random.choice([1.0, -0.0, 0.1, 1e100, 5e-324, self.random.random() * 1000])
        if kind == 3:
            return self.text(200)
        members = [self.document(depth + 1) for _ in range(self.random.randint(1, 4))]
        return members if kind == 4 else {self.random.choice(["a", "b", self.text(8)]): item for item in members}

    def json(self):
        def value():
            chance = self.random.random()
            if chance < 0.15:
                return f"JSON_OBJECT('a',JSON_ARRAY({','.join(self.random.sample(TYPED_JSON, 3))}),'b','some text')"
            if chance < 0.17:  # Past 64 KiB, the binary form has wider offsets.
                return "JSON_OBJECT('a',REPEAT('x',66000),'b',JSON_ARRAY(70000,-1))"
            return self.literal(json.dumps(self.document(), ensure_ascii=chance < 0.5))
        return Type("JSON", "json", value, None, False)

    def geometry(self):
        name = self.random.choice(["GEOMETRY", "GEOMETRY", *SHAPES])
        shapes = SHAPES.get(name) or sum(SHAPES.values(), [])
        return Type(name, "other", lambda: f"ST_GeomFromText('{self.random.choice(shapes)}',"
                    f"{self.random.choice([0, 0, 4326])})", None, False)

    def address(self):
        def uuid():
            return self.random.choice(["0" * 32, "123e4567e89b12d3a456426655440000",
                                       f"{self.random.getrandbits(48):012x}4abc8{self.random.getrandbits(60):015x}"])
        name, value = self.random.choice([
            ("UUID", uuid),
            ("INET4", lambda: self.random.choice(["0.0.0.0", "192.0.2.0", "255.255.255.255"])),
            ("INET6", lambda: self.random.choice(["::", "2001:db8::", "::ffff:192.0.2.1", "2001:db8::ff00:42:8329"]))])
        return Type(name, "other", lambda: f"'{value()}'")

    def vector(self):
        return Type("VECTOR(3)", "other", lambda: "STRING_TO_VECTOR('[" + ",".join(
            self.random.choices(["0", "1.2345678", "-16777216", "1e-30"], k=self.random.randint(1, 3))) + "]')",
            None, False)
