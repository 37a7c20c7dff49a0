/* A client that is compiled with the header of release 1.0.0, and so has that release's structs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../../testdata/release-1.0.0/binlogconv.h"

/* Its own include of binlogconv.h now does nothing. */
#include "conversion.h"

enum { FENCE = 0x5a5a5a5a };

typedef struct fenced_state {
    blc_state state;
    uint64_t fence;
} fenced_state;

static blc_status add_id(void *sum, blc_change *change)
{
    struct {
        blc_value value;
        uint64_t fence;
    } id = {.fence = FENCE};
    assert_int_equal(blc_change_after(change, 0, &id.value), BLC_OK);
    assert_int_equal(id.value.kind, BLC_VALUE_UNSIGNED);
    assert_int_equal(id.fence, FENCE);
    *(uint64_t *)sum += id.value.natural;
    return BLC_OK;
}

static void the_library_stays_within_the_old_structs(void **state)
{
    char path[PATH_MAX];
    uint64_t sum = 0;
    blc_state_store file;
    fenced_state loaded = {.fence = FENCE}, last = {.fence = FENCE};
    blc_run *run = blc_run_new();
    (void)state;
    assert_int_equal(blc_run_state_file(run, testdata_path(path, "release-1.0.0/state"), &file), BLC_OK);
    assert_int_equal(file.load(file.context, &loaded.state), BLC_OK);
    assert_string_equal(loaded.state.delivered.log_name, "bin.000002");
    assert_int_equal(loaded.fence, FENCE);

    blc_run_keep_state(run, (blc_state_store){file.load, NULL, file.context}, 0);
    assert_int_equal(blc_run_on_table(run, "shop", "orders", add_id, &sum), BLC_OK);
    assert_int_equal(blc_run_read(run, (const char *[]){testdata_path(path, "release-1.0.0/logs")}, 1),
                     BLC_OK);
    assert_int_equal(blc_run_state(run, &last.state), BLC_OK);
    assert_string_equal(last.state.delivered.log_name, "bin.000003");
    assert_int_equal(last.fence, FENCE);
    assert_int_equal(blc_run_counters(run)->rows, 2);
    assert_int_equal(sum, 2 + 4000000000);
    assert_int_equal(blc_run_finish(run), BLC_OK);
    blc_run_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_library_stays_within_the_old_structs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
