#include "base/pattern.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct blc_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    uint32_t match_options;
    const uint8_t *subject;
};

enum { REASON_SIZE = 160 };

blc_status blc_pattern_new(blc_pattern **pattern, const char *source, unsigned flags, blc_report *report)
{
    uint32_t options = PCRE2_DOTALL | (flags & BLC_PATTERN_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0) |
                       (flags & BLC_PATTERN_PREFIX ? PCRE2_ANCHORED : 0) |
                       (flags & BLC_PATTERN_CASELESS ? PCRE2_CASELESS : 0) |
                       (flags & BLC_PATTERN_BYTES ? 0 : PCRE2_MATCH_INVALID_UTF);
    int code;
    size_t offset;
    blc_pattern *made = calloc(1, sizeof *made);
    if (!made)
        return blc_fail_memory(report);
    made->code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, options, &code, &offset, NULL);
    if (!made->code && code != PCRE2_ERROR_HEAP_FAILED) {
        PCRE2_UCHAR reason[REASON_SIZE];
        (void)pcre2_get_error_message(code, reason, sizeof reason);
        free(made);
        return blc_fail(report, BLC_USAGE, "bad pattern '%s': %s at offset %zu", source, reason, offset);
    }
    if (!made->code || !(made->match = pcre2_match_data_create_from_pattern(made->code, NULL))) {
        blc_pattern_free(made);
        return blc_fail_memory(report);
    }
    (void)pcre2_jit_compile(made->code, PCRE2_JIT_COMPLETE); /* without it, the interpreter runs */
    made->match_options = flags & BLC_PATTERN_PREFIX ? PCRE2_PARTIAL_HARD : 0;
    *pattern = made;
    return BLC_OK;
}

void blc_pattern_free(blc_pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

blc_status blc_pattern_match(blc_pattern *pattern, blc_bytes subject, bool *matched, blc_report *report)
{
    pattern->subject = subject.data ? subject.data : (const uint8_t *)"";
    int result = pcre2_match(pattern->code, pattern->subject, subject.size, 0, pattern->match_options,
                             pattern->match, NULL);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = pcre2_match(pattern->code, pattern->subject, subject.size, 0,
                             pattern->match_options | PCRE2_NO_JIT, pattern->match, NULL);
    *matched = result >= 0 || result == PCRE2_ERROR_PARTIAL;
    if (*matched || result == PCRE2_ERROR_NOMATCH)
        return BLC_OK;
    PCRE2_UCHAR reason[REASON_SIZE];
    (void)pcre2_get_error_message(result, reason, sizeof reason);
    return blc_fail(report, BLC_LIMIT, "cannot match the pattern: %s", reason);
}

blc_bytes blc_pattern_group(const blc_pattern *pattern, unsigned group)
{
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(pattern->match) + (size_t)group * 2;
    if (span[0] == PCRE2_UNSET)
        return BLC_LITERAL("");
    return blc_bytes_between(pattern->subject + span[0], pattern->subject + span[1]);
}
