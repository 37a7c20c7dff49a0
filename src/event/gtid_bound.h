/* Tells which transactions lie up to a GTID set or a MariaDB GTID position, while logs are read in order.
 *
 * MySQL's set says so of each GTID. MariaDB's position names the last transaction of each domain, and numbers
 * can go backwards in a domain, as after a local write on a replica. So a transaction is covered until the
 * named one has gone by. As on the server, only the numbers of one server id are taken to rise. */
#ifndef BLC_EVENT_GTID_BOUND_H
#define BLC_EVENT_GTID_BOUND_H

#include "event/gtid.h"

/* All zero covers nothing. */
typedef struct blc_gtid_bound {
    blc_gtid_set set;
    struct blc_domain_progress *domains; /* one for each source of `set` */
    bool listed;                         /* what comes before the input is known */
} blc_gtid_bound;

/* Makes a bound from a copy of `set`. It is to be freed after a failure too. */
blc_status blc_gtid_bound_init(blc_gtid_bound *bound, const blc_gtid_set *set, blc_report *report);
/* The same for the union of sets as text. */
blc_status blc_gtid_bound_parse(blc_gtid_bound *bound, const char *const *texts, size_t count,
                                blc_report *report);
void blc_gtid_bound_free(blc_gtid_bound *bound);

/* Takes what comes before the next transaction: the data of a BLC_EVENT_PREVIOUS_GTIDS, or the position that
 * a server was asked to start after. *lacking is a GTID of that list which the bound does not cover, or has
 * the kind BLC_GTID_NONE. At the start of an input, such a GTID is a gap. Bad text is BLC_CORRUPT. */
blc_status blc_gtid_bound_take_list(blc_gtid_bound *bound, blc_bytes list, blc_gtid *lacking,
                                    blc_report *report);

/* Whether the next transaction, which has this GTID, lies up to the bound. */
bool blc_gtid_bound_covers(const blc_gtid_bound *bound, const blc_gtid *gtid);

/* The same, and moves past that transaction. Call it once for each, in log order. */
bool blc_gtid_bound_pass(blc_gtid_bound *bound, const blc_gtid *gtid);

/* Whether a MariaDB GTID of the bound is still to come although its domain has got to its number; *awaited is
 * then that GTID. If the input ends so, the position may be of another history. */
bool blc_gtid_bound_is_overdue(const blc_gtid_bound *bound, blc_gtid *awaited);

#endif
