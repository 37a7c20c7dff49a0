#include "seeded.h"

#include "event/spool.h"

enum { LARGEST = BLC_SPOOL_MEMORY + 1000 };

static uint8_t noise[LARGEST + 256];

/* The same event each time for one index. A few are larger than a page. */
static blc_event make_event(blc_log *log, uint64_t index)
{
    uint64_t seed = index;
    return (blc_event){
        .log = log,
        .position = index,
        .data = {noise + index % 256, index % 9000 == 700 ? LARGEST : random_below(&seed, 600)},
        .context = {noise + index % 100, random_below(&seed, 20)},
    };
}

static void check_event(const blc_event *event, blc_log *log, uint64_t index)
{
    blc_event expected = make_event(log, index);
    assert_non_null(event);
    assert_ptr_equal(event->log, log);
    assert_int_equal(event->position, index);
    assert_same_bytes(event->data, expected.data);
    assert_same_bytes(event->context, expected.context);
}

static void events_come_back_in_both_directions(void **state)
{
    (void)state;
    static const uint64_t counts[] = {0, 1, 700, 701, 702, 25000, 3};
    uint64_t seed = 1;
    blc_report report = {0};
    blc_spool spool = {0};
    blc_log *log = blc_log_new("input", NULL);
    fill_randomly(&seed, noise, sizeof noise);

    for (size_t i = 0; i < BLC_COUNT(counts); i++) {
        uint64_t count = counts[i];
        for (uint64_t index = 0; index < count; index++) {
            blc_event event = make_event(log, index);
            assert_int_equal(blc_spool_add(&spool, &event, &report), BLC_OK);
            assert_true(spool.newest.records.size < 2 * LARGEST + 1000);
        }
        assert_int_equal(blc_spool_is_empty(&spool), count == 0);
        assert_int_equal(spool.file_size > 0, count > 701);
        assert_int_equal(log->object.references, 1 + (count > 0));

        blc_spool_reader forwards = blc_spool_read(&spool), backwards = blc_spool_read_backwards(&spool);
        for (uint64_t index = 0; index <= count; index++) {
            blc_event *next, *previous;
            assert_int_equal(blc_spool_next(&forwards, &next, &report), BLC_OK);
            assert_int_equal(blc_spool_previous(&backwards, &previous, &report), BLC_OK);
            if (index < count) {
                check_event(next, log, index);
                check_event(previous, log, count - 1 - index);
            } else {
                assert_true(!next && !previous);
            }
        }
        blc_spool_reader_free(&forwards);
        blc_spool_reader_free(&backwards);
        blc_spool_clear(&spool);
    }
    blc_spool_free(&spool);
    assert_int_equal(log->object.references, 1);
    blc_release(log);
}

static void a_cleared_spool_lets_go_of_all_but_a_few_objects(void **state)
{
    (void)state;
    blc_spool spool = {0};
    blc_report report = {0};
    blc_log *logs[50];
    for (size_t i = 0; i < BLC_COUNT(logs); i++) {
        logs[i] = blc_log_new("input", NULL);
        assert_int_equal(blc_spool_add(&spool, &(blc_event){.log = logs[i]}, &report), BLC_OK);
        assert_int_equal(logs[i]->object.references, 2);
        blc_spool_clear(&spool);
    }
    size_t pinned = 0;
    for (size_t i = 0; i < BLC_COUNT(logs); i++) {
        pinned += logs[i]->object.references - 1;
        blc_release(logs[i]);
    }
    assert_true(pinned <= BLC_RECENT_PINS);
    blc_spool_free(&spool);
}

static void a_missing_directory_is_named(void **state)
{
    (void)state;
    blc_report report = {0};
    blc_spool spool = {0};
    blc_event event = make_event(NULL, 700);
    assert_int_equal(setenv("TMPDIR", "/nonexistent/spool", 1), 0);
    assert_int_equal(blc_spool_add(&spool, &event, &report), BLC_OK);
    assert_int_equal(blc_spool_add(&spool, &event, &report), BLC_IO);
    assert_non_null(strstr(report.message, "/nonexistent/spool"));
    blc_spool_free(&spool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_come_back_in_both_directions),
        cmocka_unit_test(a_cleared_spool_lets_go_of_all_but_a_few_objects),
        cmocka_unit_test(a_missing_directory_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
