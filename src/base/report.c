#include "base/report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

/* Leaves room in a message for its place. */
enum { CAUSE_SIZE = BLC_MESSAGE_SIZE / 2 };

static bool ends_in_name(const char *path, const char *name)
{
    size_t size = strlen(path), name_size = strlen(name);
    return blc_bytes_end_with(blc_bytes_of(path), blc_bytes_of(name)) &&
           (size == name_size || strchr("/:", path[size - name_size - 1]));
}

static void compose(char message[BLC_MESSAGE_SIZE], blc_place place, const char *cause)
{
    char raw[BLC_MESSAGE_SIZE];
    if (!place.path)
        (void)snprintf(raw, sizeof raw, "%.1500s", cause);
    else if (place.line)
        (void)snprintf(raw, sizeof raw, "%.500s:%" PRIu64 ": %.1500s", place.path, place.line, cause);
    else if (place.position && place.log && ends_in_name(place.path, place.log))
        (void)snprintf(raw, sizeof raw, "%.500s:%" PRIu64 ": %.1500s", place.path, place.position, cause);
    else if (place.position && place.log)
        (void)snprintf(raw, sizeof raw, "%.500s: %.255s:%" PRIu64 ": %.1200s", place.path, place.log,
                       place.position, cause);
    else if (place.position)
        (void)snprintf(raw, sizeof raw, "%.500s: position %" PRIu64 ": %.1500s", place.path, place.position,
                       cause);
    else
        (void)snprintf(raw, sizeof raw, "%.500s: %.1500s", place.path, cause);
    blc_utf8_mask(message, BLC_MESSAGE_SIZE, blc_bytes_of(raw));
}

static blc_status record(blc_report *report, blc_status status, blc_place place, const char *cause)
{
    compose(report->message, place, cause);
    report->placed = place.path != NULL;
    report->position = place.position;
    return report->status = status;
}

static void tell(blc_report *report, bool warning, blc_place place, const char *cause)
{
    char message[BLC_MESSAGE_SIZE];
    if (!report->on_note)
        return;
    compose(message, place, cause);
    report->on_note(report->note_context, warning, message);
}

#define FORMAT_CAUSE(cause, format)                                                                          \
    do {                                                                                                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        (void)vsnprintf(cause, CAUSE_SIZE, format, arguments);                                               \
        va_end(arguments);                                                                                   \
    } while (0)

blc_status blc_fail(blc_report *report, blc_status status, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    FORMAT_CAUSE(cause, format);
    return record(report, status, BLC_NOWHERE, cause);
}

blc_status blc_fail_at(blc_report *report, blc_status status, blc_place place, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    FORMAT_CAUSE(cause, format);
    return record(report, status, place, cause);
}

blc_status blc_fail_memory(blc_report *report)
{
    return record(report, BLC_NO_MEMORY, BLC_NOWHERE, "out of memory");
}

blc_status blc_fail_errno(blc_report *report, const char *path, const char *action)
{
    char text[128];
    int code = errno;
    blc_status status = code == EPIPE ? BLC_CLOSED : code == ENOMEM ? BLC_NO_MEMORY : BLC_IO;
    return blc_fail_at(report, status, (blc_place){.path = path}, "cannot %s: %s", action,
                       strerror_r(code, text, sizeof text));
}

blc_status blc_locate(blc_report *report, blc_status status, blc_place place)
{
    if (status != BLC_OK && status != BLC_STOPPED && !report->placed)
        record(report, status, place, report->message);
    return status;
}

blc_status blc_adopt_failure(blc_report *report, const blc_report *other)
{
    memcpy(report->message, other->message, sizeof report->message);
    report->placed = other->placed;
    report->position = other->position;
    return report->status = other->status;
}

void blc_note(blc_report *report, blc_place place, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    FORMAT_CAUSE(cause, format);
    tell(report, false, place, cause);
}

static const struct {
    const char *word;
    blc_status status;
} allowances[] = {
    [BLC_ALLOW_GAPS] = {"gaps", BLC_GAP},
    [BLC_ALLOW_TRUNCATED] = {"truncated", BLC_TRUNCATED},
    [BLC_ALLOW_LOSSY] = {"lossy", BLC_LOSSY},
    [BLC_ALLOW_INCOMPLETE_UNDO] = {"incomplete-undo", BLC_REFUSED},
};

blc_status blc_tolerate(blc_report *report, blc_allowance allowance, blc_place place, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    FORMAT_CAUSE(cause, format);
    if (report->allowed & allowance) {
        tell(report, true, place, cause);
        return BLC_OK;
    }
    return blc_fail_at(report, allowances[allowance].status, place, "%.950s (--allow=%s goes on)", cause,
                       allowances[allowance].word);
}
