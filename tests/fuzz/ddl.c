/* The DDL reader. The input is a byte that chooses a server and a dialect, then statements that end in ";\n".
 * They are read as a dump, and as the statements of a log. */
#include <unistd.h>

#include "schema/catalog/catalog.h"
#include "targets.h"

enum { MARIADB = 1, ANSI_QUOTES = 2, NO_ESCAPES = 4, GBK = 8, AS_DUMP = 16 };

static void follow(blc_catalog *catalog, blc_bytes script, uint8_t choice)
{
    enum { COLLATION_GBK = 28 };
    blc_settings settings = {.database = "d"};
    blc_settings_put(&settings, BLC_SET_SQL_MODE,
                     (choice & ANSI_QUOTES ? BLC_MODE_ANSI_QUOTES : 0) |
                         (choice & NO_ESCAPES ? BLC_MODE_NO_BACKSLASH_ESCAPES : 0));
    blc_settings_put(&settings, BLC_SET_CHARACTER_SET_CLIENT,
                     choice & GBK ? COLLATION_GBK : BLC_COLLATION_UTF8MB4);
    blc_settings_put(&settings, BLC_SET_COLLATION_SERVER, BLC_COLLATION_LATIN1);
    blc_event event = {
        .kind = BLC_EVENT_STATEMENT, .log = blc_log_new("fuzz", NULL), .session = blc_session_new(&settings)};
    REQUIRE(event.log && event.session);
    blc_log_set_server(event.log, blc_bytes_of(choice & MARIADB ? "10.11.6-MariaDB" : "8.4.2"));

    for (const uint8_t *next = script.data, *end = next + script.size; next < end;) {
        const uint8_t *stop = memmem(next, (size_t)(end - next), ";\n", 2);
        event.data = blc_bytes_between(next, stop ? stop : end);
        event.statement = (uint8_t)blc_statement_classify(event.data, event.session->dialect);
        event.position++;
        blc_status status = blc_catalog_follow(catalog, &event);
        REQUIRE(status == BLC_OK || status == BLC_REFUSED); /* a dump may be too late for it */
        next = stop ? stop + 2 : end;
    }
    blc_table *table = NULL;
    REQUIRE(blc_catalog_describe(catalog, &event, BLC_LITERAL("d"), BLC_LITERAL("t"), &table) == BLC_OK);
    blc_release(table);
    blc_release(event.log);
    blc_release(event.session);
}

static blc_status load(blc_catalog *catalog, blc_bytes dump)
{
    char path[32];
    const blc_dump_point *point;
    int fd = memory_file(dump);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", fd);
    blc_status status = blc_catalog_load(catalog, path, 1, &point);
    REQUIRE(status == BLC_OK || status == BLC_USAGE || status >= BLC_TRUNCATED);
    close(fd);
    return status;
}

/* Whatever the catalog has come to hold, it can save it and read it back. */
static void check_saving(blc_catalog *catalog, blc_report *report)
{
    blc_buffer saved = {0};
    blc_catalog *restored = blc_catalog_new(report);
    REQUIRE(restored && blc_catalog_save(catalog, &saved) == BLC_OK);
    REQUIRE(blc_catalog_restore(restored, blc_buffer_bytes(&saved), "saved") == BLC_OK);
    blc_catalog_free(restored);
    blc_buffer_free(&saved);
}

void fuzz_ddl(blc_bytes input)
{
    if (input.size == 0)
        return;
    blc_report report = {0};
    blc_bytes script = {input.data + 1, input.size - 1};
    blc_catalog *catalog = blc_catalog_new(&report);
    REQUIRE(catalog);
    if (!(input.data[0] & AS_DUMP) || load(catalog, script) == BLC_OK) {
        follow(catalog, script, input.data[0]);
        check_saving(catalog, &report);
    }
    blc_catalog_free(catalog);
}
