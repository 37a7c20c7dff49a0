/* Calls of the functions whose result a statement's text does not decide. */
#ifndef BLC_SQL_CALLS_H
#define BLC_SQL_CALLS_H

#include "sql/statement.h"

/* False for nearly every statement that calls none of the functions below, and quick. */
bool blc_may_call_for_context(blc_bytes sql);

bool blc_calls_connection_id(blc_bytes sql, blc_dialect dialect);

/* The first function, such as USER or UUID, that gives the statement's rows a value which no log holds; or
 * BLC_TOKEN_END. One that a definition keeps for later does not count. */
blc_token blc_find_unlogged_call(blc_bytes sql, blc_statement_kind kind, blc_dialect dialect);

#endif
