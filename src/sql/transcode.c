#include "sql/transcode.h"

#include <iconv.h>
#include <stdlib.h>

#include "base/utf8.h"

enum {
    NONE = 0xffff,  /* in place of a code point: not a character, or not certain */
    MAX_GROWTH = 3, /* no byte of any set gives more bytes of UTF-8 than this */
};

typedef struct code_page {
    char name[10];
    bool round_trips;
    uint16_t codes[256];
} code_page;

static const code_page code_pages[] = {
#define CODE_PAGE(name, round_trips, ...) {#name, round_trips, {__VA_ARGS__}},
#include "sql/code_pages.inc"
#undef CODE_PAGE
};

/* Characters, by their bytes as a big-endian number, on which iconv and the servers disagree. */
typedef struct patch {
    uint32_t first, last;
    uint16_t code; /* the servers' */
} patch;

typedef struct multi_byte_set {
    char name[8];
    bool round_trips;
    patch patches[16]; /* ascending, up to one whose `first` is 0 */
} multi_byte_set;

/* Found by comparing every character with glibc; tests/replay/test_charsets.py does that again. */
static const multi_byte_set multi_byte_sets[] = {
    {"big5",
     true,
     {{0x80, 0x80, NONE},
      {0xa145, 0xa145, 0x2022},
      {0xa14e, 0xa14e, 0xff64},
      {0xa15a, 0xa15a, NONE},
      {0xa1c2, 0xa1c5, NONE},
      {0xa1e3, 0xa1e3, 0x223c},
      {0xa1f2, 0xa1f3, NONE},
      {0xa1fe, 0xa240, NONE},
      {0xa241, 0xa241, 0xff0f},
      {0xa242, 0xa242, 0xff3c},
      {0xa244, 0xa247, NONE},
      {0xa2cc, 0xa2ce, NONE},
      {0xa3e1, 0xa3e1, NONE},
      {0xc6a1, 0xc8fe, NONE},
      {0xf9dd, 0xf9fe, NONE}}},
    {"cp932", false, {{0}}},
    {"eucjpms", false, {{0x80, 0x9f, NONE}}},
    {"euckr", true, {{0}}},
    /* These were given other code points by later editions of the standard. */
    {"gb18030",
     true,
     {{0xa6d9, 0xa6df, NONE},
      {0xa6ec, 0xa6f3, NONE},
      {0xfe51, 0xfea0, NONE},
      {0x82359037, 0x82359134, NONE},
      {0x84318236, 0x84318335, NONE}}},
    {"gb2312", true, {{0}}},
    {"gbk", true, {{0x80, 0x80, NONE}}},
    {"sjis", false, {{0x815f, 0x815f, '\\'}}},
    {"ujis", false, {{0x80, 0x9f, NONE}, {0xa1c0, 0xa1c0, '\\'}, {0x8fa2b7, 0x8fa2b7, '~'}}},
};

typedef struct blc_conversion {
    struct blc_conversion *next;
    const blc_charset *charset;
    const code_page *page;
    const multi_byte_set *multi_byte;
    bool keeps_ascii;
    iconv_t handle;
    /* By a character's one or two bytes: 0 until it is met, then its UTF-8 below the size of that. */
    uint32_t known[];
} blc_conversion;

#define NO_HANDLE ((iconv_t)-1)

static const code_page *find_code_page(const blc_charset *charset)
{
    for (size_t i = 0; i < BLC_COUNT(code_pages); i++)
        if (strcmp(code_pages[i].name, charset->name) == 0)
            return &code_pages[i];
    return NULL;
}

static const multi_byte_set *find_multi_byte_set(const blc_charset *charset)
{
    for (size_t i = 0; i < BLC_COUNT(multi_byte_sets); i++)
        if (strcmp(multi_byte_sets[i].name, charset->name) == 0)
            return &multi_byte_sets[i];
    return NULL;
}

bool blc_charset_round_trips(const blc_charset *charset)
{
    if (!charset)
        return false;
    if (charset->family == BLC_CHARSET_SINGLE_BYTE)
        return find_code_page(charset)->round_trips;
    if (charset->family == BLC_CHARSET_MULTI_BYTE || charset->family == BLC_CHARSET_DOUBLE_BYTE)
        return find_multi_byte_set(charset)->round_trips;
    return true;
}

void blc_transcoder_free(blc_transcoder *transcoder)
{
    while (transcoder->conversions) {
        blc_conversion *conversion = transcoder->conversions;
        transcoder->conversions = conversion->next;
        if (conversion->handle != NO_HANDLE)
            iconv_close(conversion->handle);
        free(conversion);
    }
}

static blc_conversion *find_conversion(blc_transcoder *transcoder, const blc_charset *charset)
{
    blc_conversion *conversion = transcoder->conversions;
    while (conversion && conversion->charset != charset)
        conversion = conversion->next;
    if (conversion)
        return conversion;

    const code_page *page = find_code_page(charset);
    const multi_byte_set *multi_byte = find_multi_byte_set(charset);
    size_t codes = page ? 1 << 8 : multi_byte ? 1 << 16 : 0;
    if (!(conversion = calloc(1, sizeof *conversion + codes * sizeof *conversion->known)))
        return NULL;
    *conversion = (blc_conversion){
        .next = transcoder->conversions,
        .charset = charset,
        .page = page,
        .multi_byte = multi_byte,
        .keeps_ascii = charset->family != BLC_CHARSET_WIDE,
        .handle = page ? NO_HANDLE : iconv_open("UTF-8", charset->iconv_name),
    };
    for (size_t byte = 0; page && byte < 0x80; byte++)
        conversion->keeps_ascii &= page->codes[byte] == 0;
    return transcoder->conversions = conversion;
}

/* The put functions return NULL for bytes that they cannot convert. */
static char *put_code(char *to, uint16_t code)
{
    return code == NONE ? NULL : blc_put_code_point(to, code);
}

static char *put_by_iconv(char *to, iconv_t handle, blc_bytes text)
{
    if (text.size == 0)
        return to;
    char *from = (char *)(uintptr_t)text.data; /* iconv lacks the const */
    size_t room = text.size * MAX_GROWTH;
    return handle != NO_HANDLE && iconv(handle, &from, &text.size, &to, &room) == 0 ? to : NULL;
}

/* Of the character that starts with a byte above ASCII, if it is well formed. */
static size_t character_length(const blc_charset *charset, const uint8_t *at, size_t left)
{
    if (charset->family == BLC_CHARSET_MULTI_BYTE) {
        size_t length = at[0] == 0x8f ? 3 : at[0] == 0x8e || at[0] > 0xa0 ? 2 : 1;
        return length <= left ? length : 1;
    }
    if (left < 2 || !blc_charset_is_pair(charset, at))
        return 1;
    return at[1] <= '9' && left >= 4 ? 4 : 2;
}

/* iconv does not get ASCII, which its Shift JIS would change, nor what is patched. */
static char *put_character(char *to, const blc_conversion *conversion, blc_bytes character)
{
    uint32_t code = (uint32_t)blc_load_be(character.data, character.size);
    if (conversion->page)
        return put_code(to, conversion->page->codes[code] ? conversion->page->codes[code] : (uint16_t)code);
    if (code < 0x80)
        return put_code(to, (uint16_t)code);
    const patch *range = conversion->multi_byte->patches;
    while (range->first && range->last < code)
        range++;
    return range->first && code >= range->first ? put_code(to, range->code)
                                                : put_by_iconv(to, conversion->handle, character);
}

BLC_OUTLINE char *put_new_character(char *to, blc_conversion *conversion, blc_bytes character)
{
    char *end = put_character(to, conversion, character);
    size_t size = end ? (size_t)(end - to) : 0;
    if (character.size <= 2 && size < sizeof *conversion->known)
        conversion->known[blc_load_be(character.data, character.size)] =
            (uint32_t)(blc_load_le((const uint8_t *)to, size) | size << 24);
    return end;
}

BLC_INLINE char *put_known(char *to, uint32_t known)
{
    blc_store_le((uint8_t *)to, known, sizeof known);
    return to + (known >> 24);
}

static char *put_single_bytes(char *to, blc_conversion *conversion, blc_bytes text)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < text.size; at++) {
        uint32_t known = conversion->known[text.data[at]];
        if (BLC_LIKELY(known))
            to = put_known(to, known);
        else if (!(to = put_new_character(to, conversion, (blc_bytes){text.data + at, 1})))
            break;
    }
    return to;
}

/* Two bytes that once were a character always are. */
static char *put_multi_bytes(char *to, blc_conversion *conversion, blc_bytes text)
{
    for (size_t at = 0, length; to && at < text.size; at += length) {
        const uint8_t *from = text.data + at;
        uint32_t known = *from >= 0x80 && text.size - at >= 2 ? conversion->known[blc_load_be(from, 2)] : 0;
        length = known ? 2 : *from < 0x80 ? 1 : character_length(conversion->charset, from, text.size - at);
        if (length == 1)
            known = conversion->known[*from];
        to = BLC_LIKELY(known) ? put_known(to, known)
                               : put_new_character(to, conversion, (blc_bytes){from, length});
    }
    return to;
}

static bool fits_utf8mb3(blc_bytes utf8)
{
    for (size_t at = 0; at < utf8.size; at++)
        if (utf8.data[at] >= 0xf0)
            return false;
    return true;
}

bool blc_transcode(blc_transcoder *transcoder, const blc_charset *charset, blc_bytes text,
                   blc_buffer *scratch, blc_bytes *utf8)
{
    *utf8 = text;
    if (charset && charset->family == BLC_CHARSET_UTF8 && charset->max_length == 3)
        return blc_is_ascii(text) || (blc_is_utf8(text) && fits_utf8mb3(text));
    if (!charset || charset->family == BLC_CHARSET_UTF8 || charset->family == BLC_CHARSET_BINARY)
        return blc_is_utf8(text);

    blc_conversion *conversion = find_conversion(transcoder, charset);
    if (!conversion) {
        scratch->failed = true;
        return false;
    }
    if (text.size == 0 || (conversion->keeps_ascii && blc_is_ascii(text)))
        return true;

    scratch->size = 0;
    char *to = blc_buffer_reserve(scratch, text.size * MAX_GROWTH);
    if (to)
        to = conversion->page         ? put_single_bytes(to, conversion, text)
             : conversion->multi_byte ? put_multi_bytes(to, conversion, text)
                                      : put_by_iconv(to, conversion->handle, text);
    if (!to)
        return false;
    blc_buffer_commit(scratch, to);
    *utf8 = blc_buffer_bytes(scratch);
    return true;
}
