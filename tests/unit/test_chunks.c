/* No byte of the output, and no message, depends on where chunks end or on how many threads read them. */
#include "seeded.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/run.h"
#include "base/encoding.h"
#include "binary/format.h"

enum { TRANSACTIONS = 150, START_TIME = 1700000000 };

/* One made-up log, both as a file and as mysqlbinlog's text. */
typedef struct writing {
    uint64_t seed;
    blc_buffer binary, text, body;
    uint32_t time;
    uint64_t gtid;
    const char *database, *zone; /* as the text has last given them */
    uint64_t sql_mode;
} writing;

static bool one_in(writing *log, size_t count)
{
    return random_below(&log->seed, count) == 0;
}

static void add_header(blc_buffer *out, const writing *log, uint8_t type, size_t size, size_t end)
{
    blc_buffer_add_le(out, log->time, 4);
    blc_buffer_add_byte(out, type);
    blc_buffer_add_le(out, 1, 4);
    blc_buffer_add_le(out, size, 4);
    blc_buffer_add_le(out, end, 4);
    blc_buffer_add_le(out, 0, 2);
}

static void print_header(blc_buffer *out, const writing *log, size_t start, size_t end, const char *tail)
{
    unsigned second = log->time - START_TIME + 20;
    blc_buffer_printf(out,
                      "# at %zu\n#231114 22:%02u:%02u server id 1  end_log_pos %zu CRC32 0x00000000 \t%s\n",
                      start, 13 + second / 60, second % 60, end, tail);
}

/* Makes an event of log->body, and prints its header. */
static blc_bytes add_event(writing *log, uint8_t type, const char *tail)
{
    size_t start = log->binary.size, size = BLC_HEADER_SIZE + log->body.size + BLC_CHECKSUM_SIZE;
    add_header(&log->binary, log, type, size, start + size);
    blc_buffer_add(&log->binary, blc_buffer_bytes(&log->body));
    blc_buffer_add_le(&log->binary,
                      crc32_gzip_refl(0, (const uint8_t *)log->binary.data + start, log->binary.size - start),
                      4);
    log->body.size = 0;
    print_header(&log->text, log, start, start + size, tail);
    return (blc_bytes){(const uint8_t *)log->binary.data + start, size};
}

static void print_block(writing *log, size_t start)
{
    blc_bytes events = {(const uint8_t *)log->binary.data + start, log->binary.size - start};
    BLC_ADD(&log->text, "\nBINLOG '\n");
    blc_buffer_commit(&log->text,
                      blc_put_base64(blc_buffer_reserve(&log->text, blc_base64_size(events.size)), events));
    BLC_ADD(&log->text, "\n'/*!*/;\n");
}

static void add_description(writing *log)
{
    static const char version[50] = "8.4.2";
    static const uint8_t post_header_sizes[] = {0,  13, 0,  8,  0,  0,  0, 0,  4,  0, 4,  0,  0, 0,
                                                99, 0,  4,  26, 8,  0,  0, 0,  0,  0, 0,  2,  0, 0,
                                                0,  10, 10, 10, 42, 42, 0, 18, 52, 0, 10, 40, 0, 0};
    BLC_ADD(&log->binary, "\376bin");
    BLC_ADD(&log->text, "DELIMITER /*!*/;\n");
    blc_buffer_add_le(&log->body, BLC_FORMAT_VERSION, 2);
    blc_buffer_add(&log->body, (blc_bytes){(const uint8_t *)version, sizeof version});
    blc_buffer_add_le(&log->body, 0, 4);
    blc_buffer_add_byte(&log->body, BLC_HEADER_SIZE);
    blc_buffer_add(&log->body, (blc_bytes){post_header_sizes, sizeof post_header_sizes});
    blc_buffer_add_byte(&log->body, 1);
    add_event(log, BLC_RAW_DESCRIPTION, "Start: binlog v 4, server v 8.4.2 created 231114 22:13:20");
    print_block(log, 4);
}

static void add_gtid(writing *log)
{
    blc_buffer_add_byte(&log->body, 1);
    BLC_ADD(&log->body, "\x11\x11\x11\x11\x11\x11\x11\x11\x11\x11\x11\x11\x11\x11\x11\x11");
    blc_buffer_add_le(&log->body, ++log->gtid, 8);
    add_event(log, BLC_RAW_GTID, "GTID");
    blc_buffer_printf(&log->text,
                      "SET @@SESSION.GTID_NEXT= '11111111-1111-1111-1111-111111111111:%" PRIu64 "'/*!*/;\n",
                      log->gtid);
}

static void add_counted(blc_buffer *out, const char *text)
{
    blc_buffer_add_byte(out, (uint8_t)strlen(text));
    blc_buffer_add_text(out, text);
}

/* Sessions change now and then. A zone or a database that an event lacks stays what it was. */
static void add_query(writing *log, blc_bytes sql, uint64_t sql_mode)
{
    static const char *const databases[] = {"a", "b", ""}, *const zones[] = {"+01:00", "+02:00"};
    const char *database = log->database && !one_in(log, 9)
                               ? log->database
                               : databases[random_below(&log->seed, log->database ? 3 : 2)];
    const char *zone = one_in(log, 20) ? zones[random_below(&log->seed, 2)] : "";
    blc_buffer *body = &log->body;
    blc_buffer_add_le(body, 7, 8);
    blc_buffer_add_le(body, strlen(database), 3);
    blc_buffer_add_le(body, 16 + (*zone ? 2 + strlen(zone) : 0), 2);
    blc_buffer_add_byte(body, 1);
    blc_buffer_add_le(body, sql_mode, 8);
    BLC_ADD(body, "\4\55\0\55\0\55\0");
    if (*zone) {
        blc_buffer_add_byte(body, 5);
        add_counted(body, zone);
    }
    blc_buffer_add(body, (blc_bytes){(const uint8_t *)database, strlen(database) + 1});
    blc_buffer_add(body, sql);
    add_event(log, BLC_RAW_QUERY, "Query\tthread_id=7\texec_time=0\terror_code=0");

    if (*database && database != log->database)
        blc_buffer_printf(&log->text, "use `%s`/*!*/;\n", log->database = database);
    blc_buffer_printf(&log->text, "SET TIMESTAMP=%" PRIu32 "/*!*/;\n", log->time);
    if (sql_mode != log->sql_mode)
        blc_buffer_printf(&log->text, "SET @@session.sql_mode=%" PRIu64 "/*!*/;\n", log->sql_mode = sql_mode);
    if (*zone && zone != log->zone)
        blc_buffer_printf(&log->text, "SET @@session.time_zone='%s'/*!*/;\n", log->zone = zone);
    blc_buffer_add(&log->text, sql);
    BLC_ADD(&log->text, "\n/*!*/;\n");
}

/* A string that holds whole transactions as mysqlbinlog prints them. */
static void add_forged_text(writing *log, blc_buffer *sql)
{
    BLC_ADD(sql, "INSERT INTO t VALUES (0,\"x\nCOMMIT/*!*/;\n");
    for (size_t count = 1 + random_below(&log->seed, 9); count > 0; count--) {
        size_t at = log->binary.size + sql->size;
        print_header(sql, log, at, at + 80, "Query\tthread_id=7\texec_time=0\terror_code=0");
        blc_buffer_printf(sql, "SET TIMESTAMP=%" PRIu32 "/*!*/;\nBEGIN\n/*!*/;\n", log->time);
        print_header(sql, log, at + 80, at + 180, "Query\tthread_id=7\texec_time=0\terror_code=0");
        blc_buffer_printf(sql, "SET TIMESTAMP=%" PRIu32 "/*!*/;\nDELETE FROM forged\n/*!*/;\n", log->time);
        print_header(sql, log, at + 180, at + 211, "Xid = 1");
        BLC_ADD(sql, "COMMIT/*!*/;\n");
    }
    BLC_ADD(sql, "\")");
}

/* One statement under its own mode, and two sound ones under the other. */
static void add_ambiguous_text(writing *log, blc_buffer *sql, uint64_t sql_mode)
{
    blc_buffer_printf(sql, "INSERT INTO t VALUES ('\\'%s)\n/*!*/;\n", sql_mode ? ",'" : "");
    print_header(sql, log, log->binary.size + 90, log->binary.size + 190,
                 "Query\tthread_id=7\texec_time=0\terror_code=0");
    blc_buffer_printf(sql, "SET TIMESTAMP=%" PRIu32 "/*!*/;\nDELETE FROM forged /* ' */", log->time);
}

static void add_statement(writing *log, uint64_t sql_mode)
{
    blc_buffer sql = {0};
    if (one_in(log, 6))
        add_forged_text(log, &sql);
    else if (one_in(log, 4))
        add_ambiguous_text(log, &sql, sql_mode);
    else
        blc_buffer_printf(&sql, "INSERT INTO t VALUES (%zu,'')", log->binary.size);
    add_query(log, blc_buffer_bytes(&sql), sql_mode);
    blc_buffer_free(&sql);
}

/* The row's BLOB holds Xid events with sound positions and checksums. */
static void add_rows(writing *log)
{
    enum { XID_EVENT_SIZE = BLC_HEADER_SIZE + 8 + BLC_CHECKSUM_SIZE };
    size_t start = log->binary.size, table = random_below(&log->seed, 3),
           forged = random_below(&log->seed, 4);
    blc_buffer *body = &log->body;
    blc_buffer_add_le(body, table, 8);
    blc_buffer_printf(body, "\1a%c\2r%zu%c\2\3\374\1\4\3", 0, table, 0);
    add_event(log, BLC_RAW_TABLE_MAP, "Table_map: `a`.`r` mapped to number 1");
    blc_buffer_add_le(body, table, BLC_TABLE_ID_SIZE);
    BLC_ADD(body, "\1\0\2\0\2\3\0");
    blc_buffer_add_le(body, start, 4);
    blc_buffer_add_le(body, forged * XID_EVENT_SIZE, 4);
    for (; forged > 0; forged--) {
        size_t at = body->size;
        add_header(body, log, BLC_RAW_XID, XID_EVENT_SIZE,
                   log->binary.size + BLC_HEADER_SIZE + at + XID_EVENT_SIZE);
        blc_buffer_add_le(body, 1, 8);
        blc_buffer_add_le(body, crc32_gzip_refl(0, (const uint8_t *)body->data + at, body->size - at), 4);
    }
    add_event(log, BLC_RAW_WRITE_ROWS, "Write_rows: table id 1 flags: STMT_END_F");
    print_block(log, start);
}

static void add_transaction(writing *log)
{
    uint64_t sql_mode = log->sql_mode & BLC_MODE_NO_BACKSLASH_ESCAPES;
    sql_mode ^= one_in(log, 12) ? BLC_MODE_NO_BACKSLASH_ESCAPES : 0;
    log->time += one_in(log, 3);
    add_gtid(log);
    if (log->gtid < 3 || one_in(log, 15)) {
        static const char *const definitions[] = {"CREATE TABLE a.r0 (id INT PRIMARY KEY, b LONGBLOB)",
                                                  "CREATE TABLE a.r1 (id INT, c LONGBLOB)", "DROP TABLE a.r1",
                                                  "DROP DATABASE b"};
        add_query(log, blc_bytes_of(definitions[log->gtid < 3 ? log->gtid - 1 : random_below(&log->seed, 4)]),
                  sql_mode);
        return;
    }
    add_query(log, BLC_LITERAL("BEGIN"), sql_mode);
    for (size_t count = 1 + random_below(&log->seed, 2); count > 0; count--)
        one_in(log, 2) ? add_rows(log) : add_statement(log, sql_mode);
    blc_buffer_add_le(&log->body, log->gtid, 8);
    add_event(log, BLC_RAW_XID, "Xid = 1");
    BLC_ADD(&log->text, "COMMIT/*!*/;\n");
}

typedef struct outcome {
    blc_buffer output, messages;
    blc_status status;
    uint64_t trusted_scouts;
} outcome;

static blc_status keep_output(void *context, const void *bytes, size_t size)
{
    blc_buffer_add(&((outcome *)context)->output, (blc_bytes){bytes, size});
    return BLC_OK;
}

static _Thread_local bool is_calling_thread;

static void keep_note(void *context, bool warning, const char *message)
{
    blc_buffer_printf(&((outcome *)context)->messages, "%d %d %s\n", is_calling_thread, warning, message);
}

static outcome convert(blc_bytes input, const char *format, size_t jobs, size_t chunk_size)
{
    outcome result = {0};
    char count[8];
    int fd = memfd_create("log", 0);
    blc_run *run = blc_run_new();
    assert_int_equal(pwrite(fd, input.data, input.size, 0), input.size);
    (void)snprintf(count, sizeof count, "%zu", jobs);
    assert_int_equal(blc_run_set(run, "format", format), BLC_OK);
    assert_int_equal(blc_run_set(run, "jobs", count), BLC_OK);
    assert_int_equal(blc_run_set(run, "allow", "lossy"), BLC_OK);
    run->options.chunk_size = chunk_size;
    blc_run_write_to(run, keep_output, &result);
    blc_run_on_note(run, keep_note, &result);
    (void)blc_run_read_fd(run, fd, "log");
    if ((result.status = blc_run_finish(run)) != BLC_OK)
        blc_buffer_add_text(&result.messages, blc_run_error(run));
    result.trusted_scouts = run->feeder.trusted_scouts;
    blc_run_free(run);
    assert_int_equal(close(fd), 0);
    return result;
}

static void free_outcome(outcome *result)
{
    blc_buffer_free(&result->output);
    blc_buffer_free(&result->messages);
}

/* Returns the number of chunks that scouts read. */
static uint64_t assert_chunks_change_nothing(uint64_t *seed, blc_bytes input, bool is_sound)
{
    const char *format = random_below(seed, 2) ? "sql" : "json";
    outcome whole = convert(input, format, 1, input.size);
    uint64_t trusted = 0;
    if (is_sound && whole.status != BLC_OK)
        fail_msg("%s", blc_buffer_text(&whole.messages));
    for (int round = 0; round < 6; round++) {
        size_t chunk_size = round == 0 ? 30 + random_below(seed, 200) : 600 + random_below(seed, 9000);
        outcome cut = convert(input, format, 2 + random_below(seed, 4), chunk_size);
        assert_int_equal(cut.status, whole.status);
        assert_string_equal(blc_buffer_text(&cut.messages), blc_buffer_text(&whole.messages));
        assert_same_bytes(blc_buffer_bytes(&cut.output), blc_buffer_bytes(&whole.output));
        trusted += cut.trusted_scouts;
        free_outcome(&cut);
    }
    free_outcome(&whole);
    return trusted;
}

/* SEEDS in the environment asks for more of them. */
static void random_logs(void **state)
{
    const char *asked = getenv("SEEDS");
    uint64_t trusted[2] = {0}, seeds = asked && *asked ? strtoull(asked, NULL, 10) : 12;
    (void)state;
    is_calling_thread = true;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        writing log = {.seed = seed, .time = START_TIME, .sql_mode = 1};
        add_description(&log);
        for (int i = 0; i < TRANSACTIONS; i++)
            add_transaction(&log);
        BLC_ADD(&log.text, "DELIMITER ;\n");
        blc_buffer *forms[] = {&log.binary, &log.text};
        for (size_t i = 0; i < BLC_COUNT(forms); i++) {
            trusted[i] += assert_chunks_change_nothing(&log.seed, blc_buffer_bytes(forms[i]), true);
            forms[i]->data[forms[i]->size / 2 + random_below(&log.seed, forms[i]->size / 2)] ^= 0x10;
            (void)assert_chunks_change_nothing(&log.seed, blc_buffer_bytes(forms[i]), false);
            blc_buffer_free(forms[i]);
        }
        blc_buffer_free(&log.body);
    }
    assert_true(trusted[0] >= seeds && trusted[1] >= seeds); /* else nothing was tested */
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_logs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
