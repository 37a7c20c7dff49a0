/* The names in a statement of the log. */
#ifndef BLC_EVENT_NAMES_H
#define BLC_EVENT_NAMES_H

#include "event/event.h"
#include "sql/names.h"

static inline blc_status blc_names_find(blc_names *names, const blc_event *statement, blc_report *report)
{
    return blc_names_scan(names, blc_statement_open(statement->data, statement->session->dialect),
                          statement->statement, statement->session->settings.database, report);
}

#endif
