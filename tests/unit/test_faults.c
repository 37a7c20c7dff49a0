/* Each allocation and each write of a run fails in turn. The linker's --wrap sends the library's calls here.
 */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "conversion.h"

/* One call fails; or, if `lasting`, all from that one on. */
static struct fault {
    size_t calls, failing; /* counted from 1 */
    bool lasting;
} allocations, writes;

static bool strikes(struct fault *fault, int code)
{
    fault->calls++;
    if (fault->failing == 0 || fault->calls < fault->failing ||
        (fault->calls > fault->failing && !fault->lasting))
        return false;
    errno = code;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker sets these names. */
#define WRAP_ALLOCATOR(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                          \
    void *__wrap_##name parameters;                                                                          \
    void *__wrap_##name parameters                                                                           \
    {                                                                                                        \
        return strikes(&allocations, ENOMEM) ? NULL : __real_##name arguments;                               \
    }

WRAP_ALLOCATOR(malloc, (size_t size), (size))
WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(realloc, (void *old, size_t size), (old, size))
WRAP_ALLOCATOR(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP_ALLOCATOR(strdup, (const char *text), (text))
WRAP_ALLOCATOR(strndup, (const char *text, size_t size), (text, size))

/* No descriptor has this number; what is written to it goes to `written`. */
enum { FAKE_FD = 1 << 20 };
static blob written;
static size_t most_written;

ssize_t __real_write(int fd, const void *bytes, size_t size);
ssize_t __wrap_write(int fd, const void *bytes, size_t size);

ssize_t __wrap_write(int fd, const void *bytes, size_t size)
{
    if (fd != FAKE_FD)
        return __real_write(fd, bytes, size);
    if (strikes(&writes, ENOSPC))
        return -1;
    if (writes.calls % 3 == 0) {
        errno = EINTR;
        return -1;
    }
    size = size < most_written ? size : most_written;
    (void)add_to_blob(&written, bytes, size);
    return (ssize_t)size;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

typedef struct scenario {
    const char *input, *schema;
    const char *options[4][2];
} scenario;

static const scenario scenarios[] = {
    {"mysql84/rows.bin", "mysql84/schema.sql", {{"format", "sql"}, {"check-rows"}, {"annotate"}}},
    {"mysql84/rows.bin", NULL, {{"format", "sql"}}},
    {"mysql84/rows.bin", "mysql84/schema.sql", {{"format", "sql"}, {"undo"}}},
    {"mariadb/rows.txt",
     "mariadb/schema.sql",
     {{"format", "json"}, {"where", "id=1"}, {"table", "shop.o.*"}}},
    {"mysql57/rows.v.txt", "mysql57/schema.sql", {{"format", "th2"}}},
    {"mysql57/statements.bin", NULL, {{"format", "sql"}, {"rewrite-db", "shop->copy"}}},
    {"mysql84/statements.txt", NULL, {{"format", "osp"}, {"merge", "2"}}},
    {"mariadb/rows.bin", "mariadb/schema.sql", {{"format", "sql"}, {"compact"}}},
    {"mariadb/series", NULL, {{"format", "summary"}}},
    {"mysql84/series/bin.index", NULL, {{"format", "json"}, {"skip", "TABLE shop.samples"}}},
};

static blc_status convert(const scenario *plan)
{
    char input[PATH_MAX], schema[PATH_MAX];
    const char *paths[] = {testdata_path(input, plan->input)};
    written.size = 0;
    blc_run *run = blc_run_new();
    if (!run)
        return BLC_NO_MEMORY;
    blc_run_write_to_fd(run, FAKE_FD, "the output", false);
    blc_status status = blc_run_set(run, "jobs", "1");
    if (status == BLC_OK && plan->schema)
        status = blc_run_set(run, "schema", testdata_path(schema, plan->schema));
    for (const char *const(*option)[2] = plan->options; status == BLC_OK && (*option)[0]; option++)
        status = blc_run_set(run, (*option)[0], (*option)[1]);
    if (status == BLC_OK) {
        (void)blc_run_read(run, paths, 1);
        status = blc_run_finish(run);
    }
    if (status != BLC_OK && status != (allocations.failing ? BLC_NO_MEMORY : BLC_IO))
        print_error("%s\n", blc_run_error(run));
    assert_true(status == BLC_OK || blc_run_error(run)[0] != '\0');
    blc_run_free(run);
    return status;
}

/* Converts without a fault, and returns the number of calls that `fault` saw. */
static size_t rehearse(const scenario *plan, const struct fault *fault, blob *expected)
{
    allocations = writes = (struct fault){0};
    assert_int_equal(convert(plan), BLC_OK);
    assert_true(written.size > 0 && fault->calls > 0);
    *expected = written;
    return fault->calls;
}

static void test_a_failed_allocation_is_reported_or_harmless(void **state)
{
    (void)state;
    static blob expected;
    most_written = SIZE_MAX;
    for (size_t i = 0; i < BLC_COUNT(scenarios) * 2; i++) {
        const scenario *plan = &scenarios[i / 2];
        size_t count = rehearse(plan, &allocations, &expected);
        for (size_t failing = 1; failing <= count; failing++) {
            allocations = (struct fault){.failing = failing, .lasting = i % 2};
            blc_status status = convert(plan);
            if (status != BLC_NO_MEMORY && (status != BLC_OK || !blobs_equal(&written, &expected)))
                fail_msg("scenario %zu, allocation %zu: status %d, or other output", i / 2, failing, status);
        }
    }
}

static void test_short_and_interrupted_writes_lose_nothing(void **state)
{
    (void)state;
    static blob expected;
    for (size_t i = 0; i < BLC_COUNT(scenarios); i++) {
        most_written = SIZE_MAX;
        (void)rehearse(&scenarios[i], &writes, &expected);
        most_written = 1;
        assert_int_equal(convert(&scenarios[i]), BLC_OK);
        assert_true(blobs_equal(&written, &expected));
    }
}

/* Also when the next write would work again: the output must not go on after a hole. */
static void test_nothing_follows_a_failed_write(void **state)
{
    (void)state;
    static blob expected;
    most_written = 300;
    for (size_t i = 0; i < BLC_COUNT(scenarios); i++) {
        size_t count = rehearse(&scenarios[i], &writes, &expected);
        for (size_t failing = 1; failing <= count; failing++) {
            writes = (struct fault){.failing = failing};
            assert_int_equal(convert(&scenarios[i]), BLC_IO);
            assert_true(blob_starts_with(&expected, &written));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_failed_allocation_is_reported_or_harmless),
        cmocka_unit_test(test_short_and_interrupted_writes_lose_nothing),
        cmocka_unit_test(test_nothing_follows_a_failed_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
