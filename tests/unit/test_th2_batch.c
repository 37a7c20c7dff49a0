#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/encoding.h"
#include "relay/th2/batch.h"

/* The layout of th2's transport protocol, written out by hand for one small message. */
static void gives_the_reference_batch(void **state)
{
    static const char digits[] = "3277000000"
                                 "3366000000"
                                 "2861000000"
                                 "295c000000"
                                 "1457000000"
                                 "0a2f000000"
                                 "670100000061"
                                 "680100000001"
                                 "69080000000700000000000000"
                                 "6a00000000"
                                 "6b0c000000010000000000000002000000"
                                 "0b0e000000"
                                 "0203000000706f73"
                                 "020100000034"
                                 "0c040000006a736f6e"
                                 "15020000007b7d"
                                 "650100000062"
                                 "660100000067";
    blc_buffer batch = {0}, expected = {0};
    (void)state;
    assert_true(blc_hex_decode(&expected, BLC_LITERAL(digits)));
    th2_batch_add(&batch, &(th2_message){"a", 7, 1, 2, (const char *[]){"pos", "4"}, 1, BLC_LITERAL("{}")});
    th2_batch_close(&batch, "b", "g");
    assert_int_equal(expected.size, 124);
    assert_int_equal(batch.size, expected.size);
    assert_memory_equal(batch.data, expected.data, expected.size);
    blc_buffer_free(&batch);
    blc_buffer_free(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_the_reference_batch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
