#include "state/output_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/utf8.h"

/* Leaves room in the 255 bytes of a file name for a number and a suffix. */
enum { STEM_SIZE = 200 };

typedef struct blc_used_name {
    UT_hash_handle hh;
    uint64_t uses;
    char stem[STEM_SIZE + 1];
} blc_used_name;

static const char *const suffixes[] = {
    [BLC_FORMAT_OSP] = "osp",         [BLC_FORMAT_SQL] = "sql",
    [BLC_FORMAT_JSON] = "jsonl",      [BLC_FORMAT_TH2] = "th2.jsonl",
    [BLC_FORMAT_SUMMARY] = "summary", [BLC_FORMAT_SUMMARY_JSON] = "summary.json",
};

/* No path, hidden file, option or control character is left; nor a "~", which numbers a repeated name. */
static void make_stem(char stem[STEM_SIZE + 1], const char *input_name)
{
    blc_utf8_mask(stem, STEM_SIZE + 1, blc_bytes_of(input_name));
    for (char *at = stem; *at; at++)
        if (strchr(at == stem ? "/\\~.-" : "/\\~", *at))
            *at = '_';
}

blc_status blc_output_names_next(blc_output_names *names, const blc_options *options, const char *input_name,
                                 blc_buffer *path, blc_report *report)
{
    char stem[STEM_SIZE + 1];
    names->count++;
    if (input_name && *input_name)
        make_stem(stem, input_name);
    else
        (void)snprintf(stem, sizeof stem, "input.%06" PRIu64, names->count);

    blc_used_name *name;
    HASH_FIND_STR(names->used, stem, name);
    if (!name) {
        if (!(name = calloc(1, sizeof *name)))
            return blc_fail_memory(report);
        memcpy(name->stem, stem, strlen(stem));
        HASH_ADD_STR(names->used, stem, name);
        if (!BLC_HASH_ADDED(name)) {
            free(name);
            return blc_fail_memory(report);
        }
    }
    path->size = 0;
    blc_buffer_printf(path, "%s/%s", options->output_dir, stem);
    if (++name->uses > 1)
        blc_buffer_printf(path, "~x%06" PRIu64, name->uses);
    blc_buffer_printf(path, ".%s", suffixes[options->format]);
    (void)blc_buffer_text(path);
    return blc_buffer_status(path, report);
}

void blc_output_names_free(blc_output_names *names)
{
    BLC_HASH_FREE(names->used, free);
}
