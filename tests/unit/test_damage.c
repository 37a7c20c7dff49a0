/* Every cut and every flipped bit of real logs. JSON has a line for each change and nothing else, so a right
 * result for a damaged log is the start of the result for the whole one. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/utf8.h"
#include "binary/format.h"
#include "conversion.h"

enum { MAGIC_SIZE = 4 };

static const char *const logs[] = {
    "mysql57/rows.bin",       "mysql84/rows.bin",       "mariadb/rows.bin",
    "mysql84/statements.bin", "mariadb/statements.bin",
};

static blc_status convert(const blob *log, size_t size, size_t piece, blob *output)
{
    blc_run *run = blc_run_new();
    assert_non_null(run);
    assert_int_equal(blc_run_set(run, "format", "json"), BLC_OK);
    assert_int_equal(blc_run_set(run, "jobs", "1"), BLC_OK);
    output->size = 0;
    blc_run_write_to(run, add_to_blob, output);
    blc_status status = blc_run_push_start(run, "bin.000001");
    for (size_t at = 0; status == BLC_OK && at < size; at += piece)
        status = blc_run_push(run, log->bytes + at, piece < size - at ? piece : size - at);
    if (status == BLC_OK)
        (void)blc_run_push_end(run);
    status = blc_run_finish(run);
    if (status != BLC_OK) {
        assert_in_range(status, BLC_TRUNCATED, BLC_REFUSED);
        assert_non_null(strstr(blc_run_error(run), "bin.000001:"));
    }
    assert_true(output->size == 0 || output->bytes[output->size - 1] == '\n');
    blc_run_free(run);
    return status;
}

static uint8_t *byte_at(blob *log, size_t offset)
{
    return (uint8_t *)log->bytes + offset;
}

static void load(const char *name, blob *log, blob *whole)
{
    read_testdata(log, name);
    assert_int_equal(convert(log, log->size, log->size, whole), BLC_OK);
    assert_true(whole->size > 0);
}

/* Whether an event starts at `offset` that comes only between transactions. */
static bool is_between_transactions(blob *log, size_t offset)
{
    static const uint8_t types[] = {BLC_RAW_PREVIOUS_GTIDS, BLC_RAW_GTID_LIST,    BLC_RAW_CHECKPOINT,
                                    BLC_RAW_ANONYMOUS_GTID, BLC_RAW_MARIADB_GTID, BLC_RAW_ROTATE};
    size_t at = MAGIC_SIZE;
    while (at < offset)
        at += blc_header_size(byte_at(log, at));
    return at == offset && memchr(types, *byte_at(log, at + BLC_HEADER_TYPE), sizeof types);
}

static void test_any_size_of_read_gives_the_same(void **state)
{
    (void)state;
    static blob log, whole, output;
    for (size_t i = 0; i < BLC_COUNT(logs); i++) {
        load(logs[i], &log, &whole);
        for (size_t piece = 1; piece <= 200; piece++) {
            assert_int_equal(convert(&log, log.size, piece, &output), BLC_OK);
            assert_true(blobs_equal(&output, &whole));
        }
    }
}

static void test_a_cut_passes_only_between_transactions(void **state)
{
    (void)state;
    static blob log, whole, output;
    for (size_t i = 0; i < BLC_COUNT(logs); i++) {
        load(logs[i], &log, &whole);
        size_t delivered = 0;
        for (size_t size = MAGIC_SIZE; size < log.size; size++) {
            bool between = is_between_transactions(&log, size);
            assert_int_equal(convert(&log, size, size, &output), between ? BLC_OK : BLC_TRUNCATED);
            assert_true(blob_starts_with(&whole, &output));
            assert_true(between ? output.size >= delivered : output.size == delivered);
            delivered = output.size;
        }
        assert_int_equal(delivered, whole.size);
    }
}

static void test_a_log_in_use_may_end_anywhere(void **state)
{
    (void)state;
    static blob log, whole, output;
    load("mysql84/rows.bin", &log, &whole);
    *byte_at(&log, MAGIC_SIZE + BLC_HEADER_FLAGS) |= BLC_RAW_IN_USE;
    for (size_t size = MAGIC_SIZE + blc_header_size(byte_at(&log, MAGIC_SIZE)); size < log.size; size++) {
        assert_int_equal(convert(&log, size, size, &output), BLC_OK);
        assert_true(blob_starts_with(&whole, &output));
    }
}

/* The logs are marked as in use, where damage could most easily pass for an end. */
static void test_every_flipped_bit_is_noticed(void **state)
{
    (void)state;
    static blob log, whole, output;
    for (size_t i = 0; i < BLC_COUNT(logs); i += 2) {
        load(logs[i], &log, &whole);
        size_t in_use_bit = (MAGIC_SIZE + BLC_HEADER_FLAGS) * (size_t)8;
        *byte_at(&log, in_use_bit / 8) |= BLC_RAW_IN_USE;
        for (size_t bit = 0; bit < log.size * 8; bit++) {
            *byte_at(&log, bit / 8) ^= (uint8_t)(1 << bit % 8);
            if ((convert(&log, log.size, log.size, &output) == BLC_OK) != (bit == in_use_bit))
                fail_msg("%s: bit %zu of byte %zu", logs[i], bit % 8, bit / 8);
            assert_true(blob_starts_with(&whole, &output));
            *byte_at(&log, bit / 8) ^= (uint8_t)(1 << bit % 8);
        }
    }
}

/* Makes the log what binlog_checksum=NONE would have given. */
static void remove_checksums(blob *log)
{
    size_t to = MAGIC_SIZE + blc_header_size(byte_at(log, MAGIC_SIZE));
    memset(byte_at(log, to - BLC_CHECKSUM_SIZE - 1), 0, 1 + BLC_CHECKSUM_SIZE);
    for (size_t from = to, size; from < log->size; from += size + BLC_CHECKSUM_SIZE, to += size) {
        size = blc_header_size(byte_at(log, from)) - (size_t)BLC_CHECKSUM_SIZE;
        memmove(byte_at(log, to), byte_at(log, from), size);
        blc_store_le(byte_at(log, to + BLC_HEADER_EVENT_SIZE), size, 4);
        blc_store_le(byte_at(log, to + BLC_HEADER_END_POSITION), to + size, 4);
    }
    log->size = to;
}

/* Nothing can show that a value has changed. But a size cannot, and the output stays text. */
static void test_changed_bytes_without_checksums(void **state)
{
    (void)state;
    static const uint8_t changes[] = {0x01, 0x80, 0xff};
    static blob log, whole, output;
    for (size_t i = 0; i < BLC_COUNT(logs); i++) {
        read_testdata(&log, logs[i]);
        remove_checksums(&log);
        assert_int_equal(convert(&log, log.size, log.size, &whole), BLC_OK);
        for (size_t at = MAGIC_SIZE, event = 0, next = MAGIC_SIZE; at < log.size; at++) {
            if (at == next)
                next += blc_header_size(byte_at(&log, event = at));
            bool is_size = at - event >= BLC_HEADER_EVENT_SIZE && at - event < BLC_HEADER_END_POSITION;
            for (size_t change = 0; change < sizeof changes; change++) {
                *byte_at(&log, at) ^= changes[change];
                blc_status status = convert(&log, log.size, log.size, &output);
                assert_true(blc_is_utf8((blc_bytes){byte_at(&output, 0), output.size}));
                assert_true(!is_size || (status != BLC_OK && blob_starts_with(&whole, &output)));
                *byte_at(&log, at) ^= changes[change];
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_size_of_read_gives_the_same),
        cmocka_unit_test(test_a_cut_passes_only_between_transactions),
        cmocka_unit_test(test_a_log_in_use_may_end_anywhere),
        cmocka_unit_test(test_every_flipped_bit_is_noticed),
        cmocka_unit_test(test_changed_bytes_without_checksums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
