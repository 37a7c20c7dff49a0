#include "event/gtid_bound.h"

#include <stdlib.h>

typedef struct blc_domain_progress {
    bool seen;    /* the input has had a transaction of the domain */
    bool overdue; /* and one with the bound's number or a higher one */
    bool passed;
} domain_progress;

static blc_status start(blc_gtid_bound *bound, blc_report *report)
{
    bound->domains = calloc(bound->set.count + 1, sizeof *bound->domains);
    return bound->domains ? BLC_OK : blc_fail_memory(report);
}

blc_status blc_gtid_bound_init(blc_gtid_bound *bound, const blc_gtid_set *set, blc_report *report)
{
    *bound = (blc_gtid_bound){0};
    return blc_gtid_set_add_set(&bound->set, set) ? start(bound, report) : blc_fail_memory(report);
}

blc_status blc_gtid_bound_parse(blc_gtid_bound *bound, const char *const *texts, size_t count,
                                blc_report *report)
{
    *bound = (blc_gtid_bound){0};
    for (size_t i = 0; i < count; i++)
        BLC_TRY(blc_gtid_set_parse(&bound->set, blc_bytes_of(texts[i]), report));
    return start(bound, report);
}

void blc_gtid_bound_free(blc_gtid_bound *bound)
{
    blc_gtid_set_free(&bound->set);
    free(bound->domains);
    *bound = (blc_gtid_bound){0};
}

static bool covers_in_domain(const blc_gtid_bound *bound, size_t index, const blc_gtid *gtid)
{
    const blc_gtid *last = blc_gtid_set_last(&bound->set, index);
    const domain_progress *domain = &bound->domains[index];
    /* Where an input starts with no list, numbers are all there is to go by. */
    bool by_number = gtid->server_id == last->server_id || (!bound->listed && !domain->seen);
    return !domain->passed && (!by_number || gtid->number <= last->number);
}

bool blc_gtid_bound_covers(const blc_gtid_bound *bound, const blc_gtid *gtid)
{
    size_t index;
    if (gtid->kind != BLC_GTID_MARIADB)
        return blc_gtid_set_contains(&bound->set, gtid);
    return blc_gtid_set_find(&bound->set, gtid, &index) && covers_in_domain(bound, index, gtid);
}

bool blc_gtid_bound_pass(blc_gtid_bound *bound, const blc_gtid *gtid)
{
    size_t index;
    if (gtid->kind != BLC_GTID_MARIADB || !blc_gtid_set_find(&bound->set, gtid, &index))
        return blc_gtid_set_contains(&bound->set, gtid);
    const blc_gtid *last = blc_gtid_set_last(&bound->set, index);
    domain_progress *domain = &bound->domains[index];
    bool covered = covers_in_domain(bound, index, gtid);
    domain->seen = true;
    domain->overdue |= gtid->number >= last->number;
    domain->passed = !covered || (gtid->server_id == last->server_id && gtid->number == last->number);
    return covered;
}

static blc_status take_mysql_list(const blc_gtid_bound *bound, blc_bytes list, blc_gtid *lacking,
                                  blc_report *report)
{
    blc_gtid_set previous = {0};
    blc_status status = blc_gtid_set_parse(&previous, list, report);
    if (status == BLC_OK)
        (void)blc_gtid_set_exceeds(&previous, &bound->set, lacking);
    blc_gtid_set_free(&previous);
    return status == BLC_USAGE ? report->status = BLC_CORRUPT : status;
}

blc_status blc_gtid_bound_take_list(blc_gtid_bound *bound, blc_bytes list, blc_gtid *lacking,
                                    blc_report *report)
{
    blc_cursor cursor = blc_cursor_over(list);
    blc_gtid gtid;
    *lacking = (blc_gtid){0};
    bound->listed = true;
    /* The list is a summary of the earlier logs, so it is followed like them. */
    while (blc_gtid_list_next(&cursor, &gtid))
        if (!blc_gtid_bound_pass(bound, &gtid))
            *lacking = gtid;
    return cursor.left == 0 ? BLC_OK : take_mysql_list(bound, list, lacking, report);
}

bool blc_gtid_bound_is_overdue(const blc_gtid_bound *bound, blc_gtid *awaited)
{
    for (size_t i = 0; i < bound->set.count; i++) {
        if (bound->domains[i].overdue && !bound->domains[i].passed) {
            *awaited = *blc_gtid_set_last(&bound->set, i);
            return true;
        }
    }
    return false;
}
