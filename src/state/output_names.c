#include "state/output_names.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/utf8.h"
#include "event/log_name.h"
#include "input/input.h"
#include "input/listing.h"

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
    [BLC_FORMAT_LIST] = "list",       [BLC_FORMAT_DIFF] = "diff",
    [BLC_FORMAT_CSV] = "csv",
};

/* No path, hidden file, option or control character is left; nor a "~", which numbers a repeated name. */
static void make_stem(char stem[STEM_SIZE + 1], const char *input_name)
{
    blc_utf8_mask(stem, STEM_SIZE + 1, blc_bytes_of(input_name));
    for (char *at = stem; *at; at++)
        if (strchr(at == stem ? "/\\~.-" : "/\\~", *at))
            *at = '_';
}

static blc_used_name *claim_stem(blc_output_names *names, const char *stem)
{
    blc_used_name *name;
    HASH_FIND_STR(names->used, stem, name);
    if (name || !(name = calloc(1, sizeof *name)))
        return name;
    memcpy(name->stem, stem, strlen(stem));
    HASH_ADD_STR(names->used, stem, name);
    if (BLC_HASH_ADDED(name))
        return name;
    free(name);
    return NULL;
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
    blc_used_name *name = names->latest = claim_stem(names, stem);
    if (!name)
        return blc_fail_memory(report);
    path->size = 0;
    blc_buffer_printf(path, "%s/%s", options->output_dir, stem);
    if (++name->uses > 1)
        blc_buffer_printf(path, "~x%06" PRIu64, name->uses);
    blc_buffer_printf(path, ".%s", suffixes[options->format]);
    (void)blc_buffer_text(path);
    return blc_buffer_status(path, report);
}

static bool fails_to_claim(void *names, const char *path)
{
    char stem[STEM_SIZE + 1], *name = blc_log_name_of(path);
    if (!name)
        return true;
    make_stem(stem, name);
    free(name);
    return !claim_stem(names, stem);
}

blc_status blc_output_names_add_unread(blc_output_names *names, blc_strings inputs, blc_report *report)
{
    for (size_t i = 0; i < inputs.count; i++)
        if (blc_input_any_file(inputs.items[i], fails_to_claim, names))
            return blc_fail_memory(report);
    return BLC_OK;
}

bool blc_output_names_is_later(const blc_output_names *names, const blc_options *options, const char *file)
{
    char stem[NAME_MAX + 1];
    const char *suffix = suffixes[options->format];
    size_t size = strlen(file) - strlen(suffix) - 1;
    if (size >= sizeof stem || file[size] != '.' || strcmp(file + size + 1, suffix) != 0)
        return false;
    *blc_put_bytes(stem, (blc_bytes){(const uint8_t *)file, size}) = '\0';
    char *repeat = strstr(stem, "~x");
    uint64_t use = repeat ? strtoull(repeat + 2, NULL, 10) : 1;
    if (repeat)
        *repeat = '\0';
    const blc_used_name *name, *latest = names->latest;
    HASH_FIND_STR(names->used, stem, name);
    if (name)
        return use > name->uses;
    return latest && blc_log_names_are_alike(stem, latest->stem) &&
           blc_log_names_compare(stem, latest->stem) > 0;
}

void blc_output_names_free(blc_output_names *names)
{
    BLC_HASH_FREE(names->used, free);
}
