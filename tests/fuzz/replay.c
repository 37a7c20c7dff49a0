/* Gives each fuzz target the inputs in its folder under corpus/, without a fuzzer. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "targets.h"

static void replay(const char *name, void (*target)(blc_bytes input))
{
    static uint8_t input[1 << 16];
    char pattern[4096];
    const char *top = getenv("abs_top_srcdir");
    (void)snprintf(pattern, sizeof pattern, "%s/tests/fuzz/corpus/%s/*", top ? top : ".", name);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "rb");
        assert_non_null(file);
        size_t size = fread(input, 1, sizeof input, file);
        assert_true(feof(file));
        assert_int_equal(fclose(file), 0);
        print_message("%s\n", found.gl_pathv[i]);
        target((blc_bytes){input, size});
    }
    globfree(&found);
}

#define REPLAY(name)                                                                                         \
    static void test_##name(void **state)                                                                    \
    {                                                                                                        \
        (void)state;                                                                                         \
        replay(#name, fuzz_##name);                                                                          \
    }

REPLAY(events)
REPLAY(text)
REPLAY(json)
REPLAY(ddl)
REPLAY(input)
REPLAY(keyring)
REPLAY(decrypt)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_events),  cmocka_unit_test(test_text),  cmocka_unit_test(test_json),
        cmocka_unit_test(test_ddl),     cmocka_unit_test(test_input), cmocka_unit_test(test_keyring),
        cmocka_unit_test(test_decrypt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
