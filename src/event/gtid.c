#include "event/gtid.h"

#include <stdlib.h>

#include "base/encoding.h"
#include "base/number.h"

typedef struct gtid_range {
    uint64_t first, last;
} gtid_range;

/* Sources are sorted. So are their ranges, of which there is at least one, and which never touch. */
typedef struct blc_gtid_source {
    blc_gtid id; /* the GTID with the highest number */
    gtid_range *ranges;
    size_t count, capacity;
} gtid_source;

static char *put_tag(char *to, const blc_gtid *gtid)
{
    return gtid->tag[0] ? blc_put_bytes(BLC_PUT(to, ":"), blc_bytes_of(gtid->tag)) : to;
}

char *blc_put_gtid(char *to, const blc_gtid *gtid)
{
    if (gtid->kind == BLC_GTID_NONE)
        return to;
    if (gtid->kind == BLC_GTID_MARIADB) {
        to = BLC_PUT(blc_put_unsigned(to, gtid->domain), "-");
        to = BLC_PUT(blc_put_unsigned(to, gtid->server_id), "-");
    } else {
        to = BLC_PUT(put_tag(blc_put_uuid(to, gtid->uuid), gtid), ":");
    }
    return blc_put_unsigned(to, gtid->number);
}

blc_gtid_text blc_spell_gtid(const blc_gtid *gtid)
{
    blc_gtid_text spelt;
    *blc_put_gtid(spelt.text, gtid) = '\0';
    return spelt;
}

static size_t tag_length(blc_bytes text)
{
    size_t length = 0;
    for (; length < text.size; length++) {
        int c = text.data[length], lower = c | 0x20;
        if (!(c == '_' || (lower >= 'a' && lower <= 'z') || (length > 0 && c >= '0' && c <= '9')))
            break;
    }
    return length;
}

bool blc_gtid_tag_is_valid(blc_bytes tag)
{
    return tag.size > 0 && tag.size <= BLC_GTID_TAG_SIZE && tag_length(tag) == tag.size;
}

/* Each of these readers leaves the cursor unmoved if it fails. */

static bool read_uuid(blc_cursor *cursor, blc_gtid *gtid)
{
    blc_cursor ahead = *cursor;
    *gtid = (blc_gtid){.kind = BLC_GTID_MYSQL};
    for (size_t i = 0; i < BLC_UUID_SIZE; i++) {
        if ((i == 4 || i == 6 || i == 8 || i == 10) && !BLC_ACCEPT(&ahead, "-"))
            return false;
        int high = blc_hex_digit(blc_cursor_u8(&ahead)), low = blc_hex_digit(blc_cursor_u8(&ahead));
        if (high < 0 || low < 0)
            return false;
        gtid->uuid[i] = (uint8_t)(high << 4 | low);
    }
    *cursor = ahead;
    return true;
}

/* The server keeps tags in lower case. */
static bool read_tag(blc_cursor *cursor, blc_gtid *gtid)
{
    size_t length = tag_length(blc_cursor_rest(cursor));
    if (length == 0 || length > BLC_GTID_TAG_SIZE)
        return false;
    memset(gtid->tag, 0, sizeof gtid->tag);
    for (size_t i = 0; i < length; i++) {
        uint8_t c = blc_cursor_u8(cursor);
        gtid->tag[i] = (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
    }
    return true;
}

static bool read_mysql_number(blc_cursor *cursor, uint64_t least, uint64_t *number)
{
    blc_cursor ahead = *cursor;
    if (!blc_cursor_number(&ahead, number) || *number < least || *number > INT64_MAX)
        return false;
    *cursor = ahead;
    return true;
}

static bool read_mariadb_gtid(blc_cursor *cursor, blc_gtid *gtid)
{
    blc_cursor ahead = *cursor;
    uint64_t domain, server, number;
    if (!blc_cursor_number(&ahead, &domain) || !BLC_ACCEPT(&ahead, "-") ||
        !blc_cursor_number(&ahead, &server) || !BLC_ACCEPT(&ahead, "-") ||
        !blc_cursor_number(&ahead, &number) || domain > UINT32_MAX || server > UINT32_MAX)
        return false;
    *gtid = (blc_gtid){.kind = BLC_GTID_MARIADB,
                       .domain = (uint32_t)domain,
                       .server_id = (uint32_t)server,
                       .number = number};
    *cursor = ahead;
    return true;
}

bool blc_gtid_parse(blc_gtid *gtid, blc_bytes text)
{
    blc_cursor cursor = blc_cursor_over(text);
    if (!read_uuid(&cursor, gtid))
        return read_mariadb_gtid(&cursor, gtid) && cursor.left == 0;
    return BLC_ACCEPT(&cursor, ":") && (!read_tag(&cursor, gtid) || BLC_ACCEPT(&cursor, ":")) &&
           read_mysql_number(&cursor, 1, &gtid->number) && cursor.left == 0;
}

void blc_gtid_set_free(blc_gtid_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->sources[i].ranges);
    free(set->sources);
    *set = (blc_gtid_set){0};
}

static int compare_sources(const blc_gtid *a, const blc_gtid *b)
{
    if (a->kind != b->kind)
        return a->kind - b->kind;
    if (a->kind == BLC_GTID_MARIADB)
        return (a->domain > b->domain) - (a->domain < b->domain);
    int order = memcmp(a->uuid, b->uuid, BLC_UUID_SIZE);
    return order != 0 || (!a->tag[0] && !b->tag[0]) ? order : strcmp(a->tag, b->tag);
}

bool blc_gtid_equal(const blc_gtid *a, const blc_gtid *b)
{
    return a->number == b->number && compare_sources(a, b) == 0 &&
           (a->kind != BLC_GTID_MARIADB || a->server_id == b->server_id);
}

bool blc_gtid_set_find(const blc_gtid_set *set, const blc_gtid *gtid, size_t *index)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        *index = low + (high - low) / 2;
        int order = compare_sources(&set->sources[*index].id, gtid);
        if (order == 0)
            return true;
        if (order < 0)
            low = *index + 1;
        else
            high = *index;
    }
    *index = low;
    return false;
}

/* The index of the first range that does not end before `number`. */
static size_t find_range(const gtid_source *source, uint64_t number)
{
    size_t low = 0, high = source->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (source->ranges[middle].last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The ranges that `added` overlaps or touches are replaced by their union with it. */
static bool add_range(gtid_source *source, gtid_range added)
{
    size_t start = find_range(source, added.first - (added.first > 0)), end = start;
    for (; end < source->count &&
           (source->ranges[end].first <= added.last || source->ranges[end].first - 1 == added.last);
         end++) {
        gtid_range old = source->ranges[end];
        added.first = old.first < added.first ? old.first : added.first;
        added.last = old.last > added.last ? old.last : added.last;
    }
    if (end == start && !BLC_ARRAY_GROW(source->ranges, source->count, source->capacity))
        return false;
    if (end != start + 1) {
        memmove(source->ranges + start + 1, source->ranges + end, (source->count - end) * sizeof added);
        source->count = source->count + 1 - (end - start);
    }
    source->ranges[start] = added;
    return true;
}

bool blc_gtid_set_add_range(blc_gtid_set *set, const blc_gtid *gtid, uint64_t first)
{
    if (gtid->kind == BLC_GTID_NONE || first > gtid->number)
        return true;
    gtid_range range = {first, gtid->number};
    size_t index;
    if (blc_gtid_set_find(set, gtid, &index)) {
        gtid_source *source = &set->sources[index];
        if (gtid->number >= source->id.number)
            source->id = *gtid;
        return add_range(source, range);
    }
    gtid_source source = {.id = *gtid};
    if (!BLC_ARRAY_GROW(set->sources, set->count, set->capacity) || !add_range(&source, range))
        return false;
    memmove(set->sources + index + 1, set->sources + index, (set->count++ - index) * sizeof source);
    set->sources[index] = source;
    return true;
}

bool blc_gtid_set_advance(blc_gtid_set *set, const blc_gtid *gtid)
{
    size_t index;
    if (gtid->kind != BLC_GTID_MARIADB)
        return blc_gtid_set_add_range(set, gtid, gtid->number);
    if (!blc_gtid_set_find(set, gtid, &index))
        return blc_gtid_set_add_range(set, gtid, 0);
    gtid_source *source = &set->sources[index];
    source->id = *gtid;
    source->ranges[0] = (gtid_range){0, gtid->number};
    source->count = 1;
    return true;
}

bool blc_gtid_set_add_set(blc_gtid_set *set, const blc_gtid_set *other)
{
    for (size_t s = 0; s < other->count; s++) {
        const gtid_source *source = &other->sources[s];
        blc_gtid gtid = source->id;
        for (size_t i = 0; i < source->count; i++) {
            gtid.number = source->ranges[i].last;
            if (!blc_gtid_set_add_range(set, &gtid, source->ranges[i].first))
                return false;
        }
    }
    return true;
}

const blc_gtid *blc_gtid_set_last(const blc_gtid_set *set, size_t index)
{
    return &set->sources[index].id;
}

bool blc_gtid_set_contains(const blc_gtid_set *set, const blc_gtid *gtid)
{
    size_t index;
    if (!blc_gtid_set_find(set, gtid, &index))
        return false;
    const gtid_source *source = &set->sources[index];
    index = find_range(source, gtid->number);
    return index < source->count && source->ranges[index].first <= gtid->number;
}

/* Whether `source` lacks a number of `range`. *number is then the first. */
static bool find_lacking(const gtid_source *source, gtid_range range, uint64_t *number)
{
    size_t index = find_range(source, range.first);
    bool has_first = index < source->count && source->ranges[index].first <= range.first;
    *number = has_first ? source->ranges[index].last + 1 : range.first;
    return !has_first || source->ranges[index].last < range.last;
}

bool blc_gtid_set_exceeds(const blc_gtid_set *set, const blc_gtid_set *other, blc_gtid *found)
{
    static const gtid_source none;
    for (size_t s = 0; s < set->count; s++) {
        const gtid_source *source = &set->sources[s];
        size_t index;
        const gtid_source *match =
            blc_gtid_set_find(other, &source->id, &index) ? &other->sources[index] : &none;
        for (size_t i = 0; i < source->count; i++) {
            uint64_t number;
            if (find_lacking(match, source->ranges[i], &number)) {
                *found = source->id;
                found->number = found->kind == BLC_GTID_MARIADB ? found->number : number;
                return true;
            }
        }
    }
    return false;
}

static void skip_space(blc_cursor *cursor)
{
    for (int c; (c = blc_cursor_peek(cursor)) == ' ' || (c >= '\t' && c <= '\r');)
        blc_cursor_skip(cursor, 1);
}

/* Steps over white space, and over `mark` and more white space if it comes next. */
static bool accept_mark(blc_cursor *cursor, uint8_t mark)
{
    skip_space(cursor);
    if (!blc_cursor_accept(cursor, (blc_bytes){&mark, 1}))
        return false;
    skip_space(cursor);
    return true;
}

bool blc_gtid_list_next(blc_cursor *list, blc_gtid *gtid)
{
    (void)accept_mark(list, ',');
    return read_mariadb_gtid(list, gtid);
}

static blc_status fail_syntax(const blc_cursor *cursor, blc_report *report)
{
    static const char forms[] = "write UUID:1-5:7,UUID:3 for MySQL, or 0-1-7 for MariaDB";
    if (cursor->left == 0)
        return blc_fail(report, BLC_USAGE, "the GTID set ends too soon; %s", forms);
    return blc_fail(report, BLC_USAGE, "the GTID set is not valid at '%.*s'; %s",
                    BLC_SHOW(blc_cursor_rest(cursor)), forms);
}

/* What follows a UUID: one range or more, each of which may come after a tag. */
static blc_status parse_ranges(blc_gtid_set *set, blc_cursor *cursor, blc_gtid *gtid, blc_report *report)
{
    if (!accept_mark(cursor, ':'))
        return fail_syntax(cursor, report);
    do {
        uint64_t first;
        if ((read_tag(cursor, gtid) && !accept_mark(cursor, ':')) || !read_mysql_number(cursor, 1, &first))
            return fail_syntax(cursor, report);
        gtid->number = first;
        if (accept_mark(cursor, '-') && !read_mysql_number(cursor, first, &gtid->number))
            return fail_syntax(cursor, report);
        if (!blc_gtid_set_add_range(set, gtid, first))
            return blc_fail_memory(report);
    } while (accept_mark(cursor, ':'));
    return BLC_OK;
}

blc_status blc_gtid_set_parse(blc_gtid_set *set, blc_bytes text, blc_report *report)
{
    blc_cursor cursor = blc_cursor_over(text);
    skip_space(&cursor);
    do {
        blc_gtid gtid;
        if (read_uuid(&cursor, &gtid))
            BLC_TRY(parse_ranges(set, &cursor, &gtid, report));
        else if (read_mariadb_gtid(&cursor, &gtid) && !blc_gtid_set_add_range(set, &gtid, 0))
            return blc_fail_memory(report);
    } while (accept_mark(&cursor, ','));
    return cursor.left == 0 ? BLC_OK : fail_syntax(&cursor, report);
}

static void print_ranges(const gtid_source *source, blc_buffer *out)
{
    for (size_t i = 0; i < source->count; i++) {
        BLC_ADD(out, ":");
        blc_buffer_add_unsigned(out, source->ranges[i].first);
        if (source->ranges[i].last > source->ranges[i].first) {
            BLC_ADD(out, "-");
            blc_buffer_add_unsigned(out, source->ranges[i].last);
        }
    }
}

void blc_gtid_set_print(const blc_gtid_set *set, blc_buffer *out)
{
    for (size_t i = 0; i < set->count; i++) {
        const blc_gtid *id = &set->sources[i].id;
        char *to = blc_buffer_reserve(out, BLC_GTID_TEXT_SIZE + 1);
        if (!to)
            return;
        if (id->kind == BLC_GTID_MARIADB) {
            blc_buffer_commit(out, blc_put_gtid(i > 0 ? BLC_PUT(to, ",") : to, id));
            continue;
        }
        if (i == 0 || memcmp(set->sources[i - 1].id.uuid, id->uuid, BLC_UUID_SIZE) != 0)
            to = blc_put_uuid(i > 0 ? BLC_PUT(to, ",") : to, id->uuid);
        blc_buffer_commit(out, put_tag(to, id));
        print_ranges(&set->sources[i], out);
    }
}

/* A count of sources in eight bytes; with tags, in six between two 1s. Each source is its UUID, with tags
 * twice its tag's length and the tag, a count, and for each range its first number and the one after its
 * last. */
void blc_gtid_set_encode(const blc_gtid_set *set, blc_buffer *out)
{
    bool tagged = false;
    for (size_t i = 0; i < set->count; i++)
        tagged |= set->sources[i].id.tag[0] != '\0';
    blc_buffer_add_le(out, tagged ? 1 | (uint64_t)set->count << 8 | (uint64_t)1 << 56 : set->count, 8);
    for (size_t s = 0; s < set->count; s++) {
        const gtid_source *source = &set->sources[s];
        blc_buffer_add(out, (blc_bytes){source->id.uuid, BLC_UUID_SIZE});
        blc_buffer_add_le(out, 2 * strlen(source->id.tag), tagged);
        blc_buffer_add_text(out, source->id.tag);
        blc_buffer_add_le(out, source->count, 8);
        for (size_t i = 0; i < source->count; i++) {
            blc_buffer_add_le(out, source->ranges[i].first, 8);
            blc_buffer_add_le(out, source->ranges[i].last + 1, 8);
        }
    }
}
