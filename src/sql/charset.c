#include "sql/charset.h"

#include <stdio.h>
#include <strings.h>

/* The name, family, longest character, primary collation and iconv name of each set. */
#define CHARSETS(X)                                                                                          \
    X(utf8mb4, UTF8, 4, 45, "UTF-8")                                                                         \
    X(utf8, UTF8, 3, 33, "UTF-8")                                                                            \
    X(latin1, SINGLE_BYTE, 1, 8, "CP1252")                                                                   \
    X(binary, BINARY, 1, 63, NULL)                                                                           \
    X(ascii, SINGLE_BYTE, 1, 11, "ASCII")                                                                    \
    X(armscii8, SINGLE_BYTE, 1, 32, "ARMSCII-8")                                                             \
    X(big5, DOUBLE_BYTE, 2, 1, "BIG5")                                                                       \
    X(cp1250, SINGLE_BYTE, 1, 26, "CP1250")                                                                  \
    X(cp1251, SINGLE_BYTE, 1, 51, "CP1251")                                                                  \
    X(cp1256, SINGLE_BYTE, 1, 57, "CP1256")                                                                  \
    X(cp1257, SINGLE_BYTE, 1, 59, "CP1257")                                                                  \
    X(cp850, SINGLE_BYTE, 1, 4, "CP850")                                                                     \
    X(cp852, SINGLE_BYTE, 1, 40, "CP852")                                                                    \
    X(cp866, SINGLE_BYTE, 1, 36, "CP866")                                                                    \
    X(cp932, DOUBLE_BYTE, 2, 95, "CP932")                                                                    \
    X(dec8, SINGLE_BYTE, 1, 3, "DEC-MCS")                                                                    \
    X(eucjpms, MULTI_BYTE, 3, 97, "EUC-JP-MS")                                                               \
    X(euckr, DOUBLE_BYTE, 2, 19, "CP949")                                                                    \
    X(gb18030, DOUBLE_BYTE, 4, 248, "GB18030")                                                               \
    X(gb2312, MULTI_BYTE, 2, 24, "EUC-CN")                                                                   \
    X(gbk, DOUBLE_BYTE, 2, 28, "GBK")                                                                        \
    X(geostd8, SINGLE_BYTE, 1, 92, NULL)                                                                     \
    X(greek, SINGLE_BYTE, 1, 25, "ISO-8859-7")                                                               \
    X(hebrew, SINGLE_BYTE, 1, 16, "ISO-8859-8")                                                              \
    X(hp8, SINGLE_BYTE, 1, 6, "HP-ROMAN8")                                                                   \
    X(keybcs2, SINGLE_BYTE, 1, 37, NULL)                                                                     \
    X(koi8r, SINGLE_BYTE, 1, 7, "KOI8-R")                                                                    \
    X(koi8u, SINGLE_BYTE, 1, 22, "KOI8-U")                                                                   \
    X(latin2, SINGLE_BYTE, 1, 9, "ISO-8859-2")                                                               \
    X(latin5, SINGLE_BYTE, 1, 30, "ISO-8859-9")                                                              \
    X(latin7, SINGLE_BYTE, 1, 41, "ISO-8859-13")                                                             \
    X(macce, SINGLE_BYTE, 1, 38, "MAC-CENTRALEUROPE")                                                        \
    X(macroman, SINGLE_BYTE, 1, 39, "MACINTOSH")                                                             \
    X(sjis, DOUBLE_BYTE, 2, 13, "SJIS")                                                                      \
    X(swe7, SINGLE_BYTE, 1, 10, "SEN_850200_C")                                                              \
    X(tis620, SINGLE_BYTE, 1, 18, "TIS-620")                                                                 \
    X(ucs2, WIDE, 2, 35, "UCS-2BE")                                                                          \
    X(ujis, MULTI_BYTE, 3, 12, "EUC-JP")                                                                     \
    X(utf16, WIDE, 4, 54, "UTF-16BE")                                                                        \
    X(utf16le, WIDE, 4, 56, "UTF-16LE")                                                                      \
    X(utf32, WIDE, 4, 60, "UTF-32BE")

#define AS_INDEX(name, ...) SET_##name,
enum { NO_SET, CHARSETS(AS_INDEX) SET_COUNT };

#define AS_CHARSET(name, family, ...)                                                                        \
    [SET_##name] = {SET_##name == SET_utf8 ? "utf8mb3" : #name, BLC_CHARSET_##family, __VA_ARGS__},
static const blc_charset charsets[SET_COUNT] = {CHARSETS(AS_CHARSET)};

/* Neither table holds a pointer, so loading the program does not touch them. */
static const uint8_t set_of_collation[] = {
#define COLLATION(id, set, rest) [id] = SET_##set,
#include "sql/collations.inc"
#undef COLLATION
};

static const struct {
    uint16_t id;
    char rest[26]; /* of the name, after that of the set */
} collations[] = {
#define COLLATION(id, set, rest) {id, rest},
#include "sql/collations.inc"
#undef COLLATION
};

/* MariaDB gives each Unicode set a range of 32 ids for collations of its own, and adds to them. */
enum { FIRST_RANGED = 576, RANGE_SIZE = 32 };
static const uint8_t ranged_sets[] = {SET_utf8, SET_utf8mb4, SET_ucs2, SET_utf16, SET_utf16le, SET_utf32};

/* Its UCA 14 ids are 2048 + 256 * set + 8 * language + 4 * nopad + 2 * accents count + case counts. */
enum { FIRST_UCA = 2048, UCA_SET_SIZE = 256, UCA_VARIANTS = 8 };
static const uint8_t uca_sets[] = {SET_utf8, SET_utf8mb4, SET_ucs2, SET_utf16, SET_utf32};
static const char uca_languages[][12] = {
    "",          "_icelandic", "_latvian",    "_romanian",  "_slovenian", "_polish",     "_estonian",
    "_spanish",  "_swedish",   "_turkish",    "_czech",     "_danish",    "_lithuanian", "_slovak",
    "_spanish2", "_roman",     "_persian",    "_esperanto", "_hungarian", "_sinhala",    "_german2",
    "",          "",           "_vietnamese", "_croatian"};

static bool spells(blc_bytes text, const char *name)
{
    return strlen(name) == text.size && strncasecmp((const char *)text.data, name, text.size) == 0;
}

const blc_charset *blc_charset_by_name(blc_bytes name)
{
    for (size_t set = NO_SET + 1; set < SET_COUNT; set++)
        if (spells(name, charsets[set].name))
            return &charsets[set];
    return spells(name, "utf8") ? &charsets[SET_utf8] : NULL;
}

const blc_charset *blc_charset_by_collation(uint32_t id)
{
    unsigned set = id < BLC_COUNT(set_of_collation) ? set_of_collation[id] : NO_SET;
    if (BLC_LIKELY(set != NO_SET))
        return &charsets[set];
    if ((id - FIRST_RANGED) / RANGE_SIZE < BLC_COUNT(ranged_sets))
        return &charsets[ranged_sets[(id - FIRST_RANGED) / RANGE_SIZE]];
    if ((id - FIRST_UCA) / UCA_SET_SIZE < BLC_COUNT(uca_sets))
        return &charsets[uca_sets[(id - FIRST_UCA) / UCA_SET_SIZE]];
    return NULL;
}

bool blc_collation_name(uint32_t id, char name[BLC_COLLATION_NAME_SIZE])
{
    const blc_charset *charset = blc_charset_by_collation(id);
    if (!charset)
        return false;
    if (id >= FIRST_UCA) {
        size_t language = id % UCA_SET_SIZE / UCA_VARIANTS;
        if (language >= BLC_COUNT(uca_languages) || (language > 0 && !uca_languages[language][0]))
            return false;
        snprintf(name, BLC_COLLATION_NAME_SIZE, "%s_uca1400%s%s_a%c_c%c", charset->name,
                 uca_languages[language], id & 4 ? "_nopad" : "", id & 2 ? 's' : 'i', id & 1 ? 's' : 'i');
        return true;
    }
    for (size_t i = 0; i < BLC_COUNT(collations); i++)
        if (collations[i].id == id) {
            snprintf(name, BLC_COLLATION_NAME_SIZE, "%s%s", charset->name, collations[i].rest);
            return true;
        }
    return false;
}

static uint32_t uca_collation(const blc_charset *charset, blc_bytes rest)
{
    char name[BLC_COLLATION_NAME_SIZE];
    for (uint32_t first = FIRST_UCA; blc_charset_by_collation(first); first += UCA_SET_SIZE)
        for (uint32_t id = first; blc_charset_by_collation(id) == charset; id++)
            if (blc_collation_name(id, name) && spells(rest, name + strlen(charset->name)))
                return id;
    return 0;
}

uint32_t blc_collation_by_name(blc_bytes name)
{
    size_t split = 0;
    while (split < name.size && name.data[split] != '_')
        split++;
    const blc_charset *charset = blc_charset_by_name((blc_bytes){name.data, split});
    if (!charset)
        return 0;
    blc_bytes rest = {name.data + split, name.size - split};
    for (size_t i = 0; i < BLC_COUNT(collations); i++)
        if (&charsets[set_of_collation[collations[i].id]] == charset && spells(rest, collations[i].rest))
            return collations[i].id;
    return uca_collation(charset, rest);
}

bool blc_charset_is_blank(const blc_charset *charset, uint8_t byte)
{
    /* From DEL on, for the sets in which that is not DEL alone. */
    static const char *const blanks[SET_COUNT] = {
        [SET_armscii8] = "\x7f\xa0",
        [SET_cp1250] = "\x7f\x80\x81\x83\x88\x90\x98\xa0",
        [SET_cp1251] = "",
        [SET_cp1257] = "",
        [SET_cp850] = "\x7f\xff",
        [SET_cp852] = "\xff",
        [SET_cp866] = "\xff",
        [SET_dec8] = "\x7f\xa0",
        [SET_geostd8] = "\x7f\xa0",
        [SET_greek] = "\x7f\xa0",
        [SET_hebrew] = "\x7f\xa0\xfd\xfe",
        [SET_hp8] = "\x7f\xb1\xb2\xf2\xf3\xf4\xf5\xff",
        [SET_keybcs2] = "\xff",
        [SET_latin1] = "\x7f\xa0",
        [SET_latin2] = "\xa0",
        [SET_latin5] = "\x7f\xa0",
        [SET_latin7] = "\x7f\x81\x83\x88\x8a\x8c\x90\x98\x9a\x9c\x9f\xa0\xa1\xa5",
        [SET_macce] = "",
        [SET_macroman] = "\x80\xcb\xe5",
    };
    ptrdiff_t set = charset ? charset - charsets : NO_SET;
    return byte <= ' ' || (set == SET_hp8 && byte >= 0x80 && byte <= 0xa0) ||
           strchr(blanks[set] ? blanks[set] : "\x7f", byte);
}

static bool within(uint8_t byte, uint8_t low, uint8_t high)
{
    return byte >= low && byte <= high;
}

bool blc_charset_is_pair(const blc_charset *charset, const uint8_t at[2])
{
    uint8_t lead = at[0], trail = at[1];
    switch (charset - charsets) {
    case SET_big5:
        return within(lead, 0xa1, 0xf9) && (within(trail, 0x40, 0x7e) || within(trail, 0xa1, 0xfe));
    case SET_gb18030:
        return within(lead, 0x81, 0xfe) &&
               (within(trail, '0', '9') || within(trail, 0x40, 0x7e) || within(trail, 0x80, 0xfe));
    case SET_gbk:
        return within(lead, 0x81, 0xfe) && (within(trail, 0x40, 0x7e) || within(trail, 0x80, 0xfe));
    case SET_sjis:
    case SET_cp932:
        return (within(lead, 0x81, 0x9f) || within(lead, 0xe0, 0xfc)) &&
               (within(trail, 0x40, 0x7e) || within(trail, 0x80, 0xfc));
    case SET_euckr:
        return within(lead, 0x81, 0xfe) &&
               (within(trail, 'A', 'Z') || within(trail, 'a', 'z') || within(trail, 0x81, 0xfe));
    default:
        return false;
    }
}
