/* Statements whose meaning depends on the account that runs them. A server logs that account beside them. */
#ifndef BLC_SQL_ACCOUNTS_H
#define BLC_SQL_ACCOUNTS_H

#include "sql/statement.h"

/* In UTF-8. One of MariaDB's roles has no host. */
typedef struct blc_account {
    blc_bytes user, host;
} blc_account;

/* Appends the statement with `invoker` spelt out wherever it is meant. False, with nothing appended, if there
 * is no such place, or the dialect's character set may lack the name. */
bool blc_spell_invoker(blc_buffer *out, blc_bytes sql, blc_dialect dialect, bool mariadb,
                       blc_account invoker);

/* The first CURRENT_USER or CURRENT_ROLE that names an account in the statement, or BLC_TOKEN_END. */
blc_token blc_find_current_account(blc_bytes sql, blc_dialect dialect, bool mariadb);

/* Whether it is a CREATE ROLE of MariaDB that makes whoever runs it the role's administrator. */
bool blc_role_lacks_admin(blc_bytes sql, blc_dialect dialect, bool mariadb);

#endif
