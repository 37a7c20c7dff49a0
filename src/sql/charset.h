/* The character sets and collations of MySQL and MariaDB. */
#ifndef BLC_SQL_CHARSET_H
#define BLC_SQL_CHARSET_H

#include "base/buffer.h"

typedef enum blc_charset_family {
    BLC_CHARSET_BINARY,
    BLC_CHARSET_UTF8,        /* utf8mb3 and utf8mb4 */
    BLC_CHARSET_SINGLE_BYTE, /* ascii and latin1 among them */
    BLC_CHARSET_MULTI_BYTE,  /* ASCII is one byte, and never a part of another character: ujis, gb2312 */
    BLC_CHARSET_DOUBLE_BYTE, /* a second byte may look like ASCII: big5, gbk, gb18030, sjis, cp932, euckr */
    BLC_CHARSET_WIDE,        /* ASCII is not one byte: ucs2, utf16, utf16le, utf32 */
} blc_charset_family;

typedef struct blc_charset {
    const char *name; /* "utf8mb3", not "utf8", which MariaDB may take for utf8mb4 */
    blc_charset_family family;
    uint8_t max_length;         /* bytes in its longest character */
    uint16_t primary_collation; /* one that every server with this set knows: 45 for utf8mb4 */
    const char *iconv_name;     /* NULL if iconv does not have it */
} blc_charset;

enum {
    BLC_COLLATION_LATIN1 = 8,
    BLC_COLLATION_UTF8MB3 = 33,
    BLC_COLLATION_UTF8MB4 = 45,
    BLC_COLLATION_BINARY = 63,
    BLC_COLLATION_NAME_SIZE = 65,
};

/* Look-ups give NULL, 0 or false for what is unknown. Names ignore case, and utf8 is utf8mb3. The results
 * are constants, so equal character sets have equal addresses. */
const blc_charset *blc_charset_by_name(blc_bytes name);
const blc_charset *blc_charset_by_collation(uint32_t id);
uint32_t blc_collation_by_name(blc_bytes name);
bool blc_collation_name(uint32_t id, char name[BLC_COLLATION_NAME_SIZE]);

/* Whether the server's parser takes the byte for a space or a control, so that two dashes before it start a
 * comment. `charset` may be NULL. */
bool blc_charset_is_blank(const blc_charset *charset, uint8_t byte);

/* Whether the two bytes at `at` are one character (or half of one, in gb18030) of a DOUBLE_BYTE set, as the
 * server's parser sees it. */
bool blc_charset_is_pair(const blc_charset *charset, const uint8_t at[2]);

#endif
