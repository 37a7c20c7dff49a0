/* Global transaction ids of both servers, and sets of them. */
#ifndef BLC_EVENT_GTID_H
#define BLC_EVENT_GTID_H

#include "base/buffer.h"
#include "base/cursor.h"

enum { BLC_UUID_SIZE = 16, BLC_GTID_TAG_SIZE = 32, BLC_GTID_TEXT_SIZE = 128 };

typedef enum blc_gtid_kind { BLC_GTID_NONE, BLC_GTID_MYSQL, BLC_GTID_MARIADB } blc_gtid_kind;

typedef struct blc_gtid {
    uint64_t number;
    uint32_t domain, server_id;      /* MariaDB */
    uint8_t uuid[BLC_UUID_SIZE];     /* MySQL */
    char tag[BLC_GTID_TAG_SIZE + 1]; /* MySQL 8.3 and later; "" if there is none */
    uint8_t kind;                    /* a blc_gtid_kind; BLC_GTID_NONE also for an anonymous transaction */
} blc_gtid;

/* UUID:7, UUID:tag:7 or 0-1-7. It may write BLC_GTID_TEXT_SIZE bytes. */
char *blc_put_gtid(char *to, const blc_gtid *gtid);

typedef struct blc_gtid_text {
    char text[BLC_GTID_TEXT_SIZE + 1];
} blc_gtid_text;

/* The same as a string, for an argument of printf. */
blc_gtid_text blc_spell_gtid(const blc_gtid *gtid);

bool blc_gtid_equal(const blc_gtid *a, const blc_gtid *b);

/* The reverse of blc_put_gtid; false for any other text. */
bool blc_gtid_parse(blc_gtid *gtid, blc_bytes text);

/* Reads the next GTID of a MariaDB list, such as "0-2-9,0-1-7". A log's list has the last GTID of each server
 * in each domain, and the domain's latest after its others. False at the end, or at other text. */
bool blc_gtid_list_next(blc_cursor *list, blc_gtid *gtid);

/* Of MySQL. */
static inline bool blc_gtid_number_is_valid(uint64_t number)
{
    return number >= 1 && number <= INT64_MAX;
}

/* Whether a tag is one that a server accepts. */
bool blc_gtid_tag_is_valid(blc_bytes tag);

/* Ranges of numbers for each source: a UUID with its tag, or a MariaDB domain. All zero is empty. */
typedef struct blc_gtid_set {
    struct blc_gtid_source *sources;
    size_t count, capacity;
} blc_gtid_set;

void blc_gtid_set_free(blc_gtid_set *set);

/* Adds the numbers from `first` to gtid->number. False if memory ran out. Quick at the end of a range. */
bool blc_gtid_set_add_range(blc_gtid_set *set, const blc_gtid *gtid, uint64_t first);

/* For a set that follows the log: adds a MySQL GTID, or makes a MariaDB GTID the position of its domain
 * whatever its number. False if memory ran out. */
bool blc_gtid_set_advance(blc_gtid_set *set, const blc_gtid *gtid);

/* Adds all of `other`. False if memory ran out. */
bool blc_gtid_set_add_set(blc_gtid_set *set, const blc_gtid_set *other);

/* Of the source at `index`, below set->count: its highest GTID, or the position of its domain. */
const blc_gtid *blc_gtid_set_last(const blc_gtid_set *set, size_t index);

/* Whether the set has the GTID's source. *index is where that is or belongs. */
bool blc_gtid_set_find(const blc_gtid_set *set, const blc_gtid *gtid, size_t *index);

/* By number alone. Where MariaDB's log order counts, see gtid_bound.h. */
bool blc_gtid_set_contains(const blc_gtid_set *set, const blc_gtid *gtid);

/* Whether `set` has a GTID that `other` lacks. *found is then the first; of MariaDB's, the last of its
 * domain. */
bool blc_gtid_set_exceeds(const blc_gtid_set *set, const blc_gtid_set *other, blc_gtid *found);

/* Adds a set as a server prints it, with any white space: MySQL's "UUID:1-5:7:tag:1,UUID:3", or MariaDB's
 * "0-1-7,1-2-9", where each GTID stands for all of its domain up to it. Bad text is BLC_USAGE. */
blc_status blc_gtid_set_parse(blc_gtid_set *set, blc_bytes text, blc_report *report);

/* Appends text that blc_gtid_set_parse reads, on one line. */
void blc_gtid_set_print(const blc_gtid_set *set, blc_buffer *out);

/* Appends a set of MySQL's as its replication protocol has it. */
void blc_gtid_set_encode(const blc_gtid_set *set, blc_buffer *out);

#endif
