/* Whole conversions of the files in testdata/, for tests that run thousands. Include it after cmocka.h. */
#ifndef BLC_TESTS_CONVERSION_H
#define BLC_TESTS_CONVERSION_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binlogconv.h"

/* It needs no allocation, so that a test can make those fail. */
typedef struct blob {
    size_t size;
    char bytes[1 << 15];
} blob;

static inline const char *testdata_path(char path[PATH_MAX], const char *name)
{
    const char *top = getenv("abs_top_srcdir");
    (void)snprintf(path, PATH_MAX, "%s/testdata/%s", top ? top : ".", name);
    return path;
}

static inline void read_testdata(blob *contents, const char *name)
{
    char path[PATH_MAX];
    FILE *file = fopen(testdata_path(path, name), "rb");
    assert_non_null(file);
    contents->size = fread(contents->bytes, 1, sizeof contents->bytes, file);
    assert_true(feof(file));
    assert_int_equal(fclose(file), 0);
}

static inline blc_status add_to_blob(void *context, const void *bytes, size_t size)
{
    blob *output = context;
    assert_true(size < sizeof output->bytes - output->size);
    memcpy(output->bytes + output->size, bytes, size);
    output->size += size;
    output->bytes[output->size] = '\0';
    return BLC_OK;
}

static inline bool blob_starts_with(const blob *whole, const blob *start)
{
    return start->size <= whole->size && memcmp(whole->bytes, start->bytes, start->size) == 0;
}

static inline bool blobs_equal(const blob *a, const blob *b)
{
    return a->size == b->size && blob_starts_with(a, b);
}

#endif
