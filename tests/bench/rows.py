"""What the benchmark compares, and the ratios that it asks for.

Commands are for bash, in the corpus folder. $B and $B_* are our programs, $OUT an empty scratch folder, and the other
variables the peers. A word that starts with @ names an input, which is made if it is missing; a row's first is
its main one.
"""
from dataclasses import dataclass

from corpus import COMPRESSORS, SHAPES, WIDE_SHAPES, schema_name

# The fastest thing that a user would write for text, although it is wrong on awkward text.
MAWK_PROGRAM = (r'/^#/{next} {sub(/\/\*!\*\/;$/,"\n;"); sub(/^SET TIMESTAMP=/,"SET OSP_TIMESTAMP "); '
                r'sub(/^SET INSERT_ID=/,"SET OSP_AUTO_INCREMENT_ID "); print}')
MAWK = 'mawk "$MAWK_PROGRAM"'
DECODE = "--no-defaults --base64-output=DECODE-ROWS -v"
VERBOSE = f"$MYSQL84 {DECODE}"
ANY_LOG, ANY_TEXT = (8, 20), (2, 5)


@dataclass
class Row:
    name: str
    ours: str
    against: str
    peer: str
    must: float | None
    goal: float | None
    memory_limit: int = 64  # MB.
    size_factor: int = 1  # Our input is this many times the peer's, and must not need more memory than it.
    keys: str | None = None  # Of a recovery: how they are distributed.


def sql(file, options=""):
    return f"$B @{file} -q -f sql -s @{schema_name(file.partition('.')[0])} {options}"


def log_row(name, options="", targets=ANY_LOG):
    program = "$MARIADB" if SHAPES[name].flavor == "mariadb" else "$MYSQL84"
    return Row(f"{name}.bin {options}".strip(), sql(f"{name}.bin", options), "mysqlbinlog -v",
               f"{program} {DECODE} @{name}.bin", *targets)


def text_row(file, options="", targets=ANY_TEXT):
    return Row(f"{file} {options}".strip(), sql(file, options), "mawk", f"{MAWK} @{file}", *targets)


def cat_row(file, label="", options="", targets=(1 / 3, 1 / 2)):
    return Row(f"{file} {label}".strip(), sql(file, options), "cat", f"cat @{file}", *targets)


def headline():
    yield Row("statement.txt", "$B @statement.txt", "mawk", f"{MAWK} @statement.txt", 8, 12)
    yield text_row("oltp.txt", targets=(7, 10))
    yield Row("statement.bin", "$B @statement.bin", "mysqlbinlog 5.7", "$MYSQL57 --no-defaults @statement.bin", 30, 40)
    yield log_row("oltp", targets=(60, 80))
    yield log_row("bulk", targets=(30, 45))
    yield Row("oltp.bin --undo", sql("oltp.bin", "--undo"), "flashback",
              "$MARIADB --no-defaults --flashback @oltp.bin", 40, 60)
    yield log_row("ddl", targets=(4, 8))


def shapes():
    for name in WIDE_SHAPES:
        if name in ("long-statements", "blobs"):  # The peers are themselves near the time of cat.
            yield from (cat_row(f"{name}.{form}") for form in ("bin", "txt"))
            continue
        if name != "ddl":
            yield log_row(name)
        yield text_row(f"{name}.txt")
    yield text_row("bulk.txt")
    yield text_row("oltp.verbose.txt")


def formats():
    for name in ("json", "th2"):
        yield log_row("oltp", f"-f {name}", (15, 20))
    for name, table in (("oltp", "orders"), ("bulk", "items")):
        for options in ("-f list", "-f diff", f"-f csv -t shop.{table}"):
            yield log_row(name, options, (15, 20))
    for options in ("-f list", "-f diff"):
        yield log_row("statement", options, (15, 20))
    for options in ("-f diff --undo", "--undo --conflicts=skip"):
        yield log_row("oltp", options)
    for name in ("summary", "summary-json"):
        yield log_row("oltp", f"-f {name}", (40, 40))
    for option in ("-f osp", "--rows=binlog", "--annotate", "--merge=100", "--check-rows"):
        yield log_row("oltp", option)
    for option in ("-f json", "-f th2", "-f summary", "--undo"):
        yield log_row("bulk", option)
    yield log_row("statement", "-f json")
    yield log_row("metadata", "--annotate")
    yield text_row("statement.txt", "-f sql")


def filters():
    yield log_row("oltp", "--where=id=77", (40, 40))
    for option in ("--table=shop.orders", "--exclude-table=shop.items", "--database=shop", "--operation=update",
                   "--thread-id=1", "--server-id=1", "--start-position=1000", "--start-datetime=2001-01-01T00:00:00Z",
                   "--omit-column=shop.orders.note", "'--rewrite-db=shop->copy'"):
        yield log_row("oltp", option)
    for option in ("--table=shop.orders", "'--rewrite-db=shop->copy'", "'--skip=WHERE id = 2$'"):
        yield log_row("statement", option)
    yield Row("series --exclude-gtids", sql("series", "--exclude-gtids=3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5"),
              "mysqlbinlog -v", f"{VERBOSE} @series/*", *ANY_LOG)


def plumbing():
    for name, file, against, peer, targets in [("statement", "statement.txt", "mawk", MAWK, ANY_TEXT),
                                               ("oltp", "oltp.bin", "mysqlbinlog -v", VERBOSE, ANY_LOG)]:
        ours = f"$B -q -f sql -s @{schema_name(name)}"
        yield Row(f"{file} from a pipe", f"cat @{file} | {ours}", against, f"cat @{file} | {peer} -", *targets)
        yield Row(f"{file} to a pipe", f"{sql(file)} | cat", against, f"{peer} @{file} | cat", *targets)
        yield Row(f"{file} to a file", sql(file, "-o $OUT/script"), against, f"{peer} @{file} >$OUT/script", *targets)
    for label, ours in [("series", sql("series")), ("series.tar", sql("series.tar")),
                        ("series --output-dir", sql("series", "-O $OUT/scripts"))]:
        yield Row(label, ours, "mysqlbinlog -v", f"{VERBOSE} @series/*", *ANY_LOG)


def compressed():
    for file in ("oltp.bin.gz", "oltp.bin.zst", "oltp-small.bin.xz", "oltp-small.bin.bz2", "bulk.bin.zst",
                 "statement.txt.gz", "statement.txt.zst", "series.tar.gz"):
        program = COMPRESSORS["." + file.rpartition(".")[2]]
        yield Row(file, sql(file), f"{program} -d", f"{program} -dc <@{file}", 0.8, 1)
    yield Row("oltp.bin.gz", sql("oltp.bin.gz"), "zcat, mysqlbinlog -v", f"zcat @oltp.bin.gz | {VERBOSE} -", 10, 20)


def encrypted():
    for name, plain in ("oltp-keyring", "oltp-mysql80"), ("oltp-cbc", "oltp-mariadb"), ("oltp-ctr", "oltp-mariadb"):
        yield Row(f"{name}.bin", sql(f"{name}.bin", f"--keyring @{name}.keys"), "the plain log", sql(f"{plain}.bin"),
                  0.5, 0.7)


def jobs():
    yield log_row("oltp", "-j1", (25, 25))
    yield log_row("bulk", "-j1", (10, 20))
    yield text_row("statement.txt", "-j1", (5, 5))
    for row in list(headline())[:5]:
        yield Row(f"{row.name} -j2", f"{row.ours} -j2", "one job", f"{row.ours} -j1", 1.7, 1.9)
    yield Row("series -j2", sql("series", "-j2"), "one job", sql("series", "-j1"), 1, 1.5)


def sizes():
    repeat = "for _ in {{1..100}}; do {}; done".format
    yield Row("tiny.bin, 100 runs", repeat(sql("tiny.bin")), "mysqlbinlog -v", repeat(f"{VERBOSE} @tiny.bin"), 1, 1)
    yield Row("dump.sql as --schema", "$B -s @dump.sql -q -f sql @tiny.bin", "mawk", f"{MAWK} @dump.sql", 1, 3)
    for name in ("oltp", "bulk"):
        yield Row(f"{name}.x10.bin", sql(f"{name}.x10.bin"), "a tenth, per byte", sql(f"{name}.bin"),
                  1 / 1.15, 1 / 1.15, size_factor=10)
        yield cat_row(f"{name}.x10.bin", "from its last MB",
                      f"--start-position=$(($(stat -c %s {name}.x10.bin) - 1000000))", (1 / 2, 1 / 1.2))


def companions():
    """The example client decodes every column of each row; the relay catches up with a live server."""
    for name in ("oltp", "bulk"):
        yield Row(f"{name}.bin to callbacks", f"$B_CLIENT schema.sql @{name}.bin", "-f sql, one job",
                  sql(f"{name}.bin", "-j1"), 1, 1)
    yield Row("binlogconv-relay", "$B_RELAY -s @schema.sql -q -f sql --source=$SOURCE --from-log=$LOG --until-end "
              "--listen=none", "mysqlbinlog -R -v",
              "$MYSQL84 --defaults-file=$SOURCE --read-from-remote-server --base64-output=DECODE-ROWS -v $LOG", 3, 3)


def replay():
    """The time that a durable server takes to apply a script to empty tables. $CLIENT is its client."""
    for name, options, targets in [
            ("oltp-small", "", (2, 2)), ("oltp-small", "--merge=100", (20, 20)), ("oltp-small", "--compact", (20, 50)),
            ("bulk-small", "", (1, 1)), ("bulk-small", "--merge=100", (None, None)),
            ("bulk-small", "--rows=binlog", (None, None))]:
        yield Row(f"{name}.bin {options}".strip(), f"{sql(name + '.bin', options)} | $CLIENT", "mysqlbinlog, mysql",
                  f"$MYSQL84 --no-defaults @{name}.bin | $CLIENT", *targets)


def recovery():
    """See recovery.py. $DUMP and $LOG are its inputs, and $TARGET the client of a server that has loaded the dump.

    $BACKLOG leads the relay from the source to such a server.
    """
    for name, keys, targets in [("skewed", "special", (5, 10)), ("uniform", "uniform", (2, 4))]:
        yield Row(f"{name} keys --compact", "$B -q -f sql --from-dump=$DUMP --compact $LOG | $TARGET",
                  "the server's applier", "the better of 0 and 4 workers", *targets, memory_limit=256, keys=keys)
    yield Row("skewed keys, replica sink", "$B_RELAY -q --until-end --listen=none $BACKLOG", "a native replica",
              "the better of 0 and 4 workers", 2, 5, memory_limit=256, keys="special")


GROUPS = {group.__name__: list(group())
          for group in (headline, shapes, formats, filters, plumbing, compressed, encrypted,
                        jobs, sizes, companions, replay, recovery)}
