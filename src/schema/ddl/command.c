#include "schema/ddl/command.h"

static blc_qualified read_name(blc_ddl *ddl, blc_command *command, const char *default_database)
{
    blc_qualified name = blc_ddl_table_name(ddl, default_database);
    BLC_APPEND(ddl->space, command->names, name);
    return name;
}

/* MariaDB's limit on waiting for a lock. */
static void skip_wait(blc_ddl *ddl)
{
    if (!blc_ddl_accept(ddl, "WAIT")) {
        blc_ddl_accept(ddl, "NOWAIT");
        return;
    }
    blc_ddl_take(ddl);
    if (blc_ddl_accept_symbol(ddl, '.'))
        blc_ddl_take(ddl);
}

static bool accept_database(blc_ddl *ddl)
{
    return blc_ddl_accept(ddl, "DATABASE") || blc_ddl_accept(ddl, "SCHEMA");
}

static bool accept_table(blc_ddl *ddl)
{
    return blc_ddl_accept(ddl, "TABLE") || blc_ddl_accept(ddl, "TABLES");
}

static void read_database(blc_ddl *ddl, blc_verb verb, blc_command *command)
{
    static const char *const options[] = {"DEFAULT", "CHARACTER", "CHAR", "CHARSET", "COLLATE", "READ", NULL};
    command->verb = verb;
    command->conditional = blc_ddl_accept_condition(ddl);
    bool unnamed = verb == BLC_ALTER_DATABASE && blc_ddl_at_any(ddl, options);
    blc_qualified name = {unnamed ? ddl->database : blc_ddl_name(ddl), ""};
    ddl->lost_table = ddl->problem != NULL;
    BLC_APPEND(ddl->space, command->names, name);
    while (!blc_ddl_at_end(ddl))
        if (!blc_ddl_accept_charset(ddl, &command->definition.charset))
            blc_ddl_skip(ddl);
}

static void read_create_table(blc_ddl *ddl, blc_command *command)
{
    command->conditional = blc_ddl_accept_condition(ddl);
    blc_qualified name = read_name(ddl, command, ddl->database);
    if (blc_ddl_at_symbol(ddl, '(') && blc_token_is(blc_ddl_peek(ddl), "LIKE"))
        blc_ddl_take(ddl);
    if (blc_ddl_accept(ddl, "LIKE")) {
        command->verb = BLC_CREATE_LIKE;
        read_name(ddl, command, ddl->database);
        return;
    }
    /* A foreign key's parent is looked for in the child's database. */
    ddl->database = name.database;
    command->verb = BLC_CREATE_TABLE;
    command->definition = blc_definition_read(ddl);
}

static void read_create_sequence(blc_ddl *ddl, blc_command *command)
{
    static const char columns[] =
        "(next_not_cached_value bigint(21) NOT NULL, minimum_value bigint(21) NOT NULL,"
        " maximum_value bigint(21) NOT NULL, start_value bigint(21) NOT NULL, increment bigint(21) NOT NULL,"
        " cache_size bigint(21) unsigned NOT NULL, cycle_option tinyint(1) unsigned NOT NULL,"
        " cycle_count bigint(21) NOT NULL) SEQUENCE=1";
    command->verb = BLC_CREATE_TABLE;
    command->conditional = blc_ddl_accept_condition(ddl);
    read_name(ddl, command, ddl->database);
    command->definition = blc_definition_parse(ddl->space, BLC_LITERAL(columns), "");
}

static void read_create_index(blc_ddl *ddl, blc_key key, blc_command *command)
{
    command->verb = BLC_ALTER_TABLE;
    key.if_absent = blc_ddl_accept_condition(ddl);
    key.name = blc_ddl_name(ddl);
    while (!blc_ddl_at_end(ddl) && !blc_ddl_accept(ddl, "ON"))
        key.hashed |= blc_token_is(blc_ddl_take(ddl), "HASH");
    read_name(ddl, command, ddl->database);
    if (command->replaces)
        BLC_APPEND(ddl->space, command->alteration.drops, ((blc_drop){BLC_DROP_KEY, key.name, true}));
    blc_definition_read_key(ddl, key, &command->alteration.added);
}

static void read_create_trigger(blc_ddl *ddl, blc_command *command)
{
    command->verb = BLC_CREATE_TRIGGER;
    command->conditional = blc_ddl_accept_condition(ddl);
    blc_qualified trigger = blc_ddl_table_name(ddl, ddl->database);
    while (!blc_ddl_at_end(ddl) && !blc_ddl_accept(ddl, "ON")) {
        blc_token word = blc_ddl_take(ddl);
        command->operations |= (unsigned)blc_token_is(word, "INSERT") << BLC_OP_INSERT |
                               (unsigned)blc_token_is(word, "UPDATE") << BLC_OP_UPDATE |
                               (unsigned)blc_token_is(word, "DELETE") << BLC_OP_DELETE;
    }
    blc_qualified table = blc_ddl_table_name(ddl, trigger.database);
    BLC_APPEND(ddl->space, command->names, ((blc_qualified){table.database, trigger.name}));
    BLC_APPEND(ddl->space, command->names, table);
}

static void skip_definer(blc_ddl *ddl)
{
    static const char *const objects[] = {"TRIGGER", "VIEW",    "PROCEDURE", "FUNCTION",
                                          "EVENT",   "PACKAGE", NULL};
    if (!blc_ddl_accept(ddl, "DEFINER"))
        return;
    blc_ddl_accept_symbol(ddl, '=');
    do
        blc_ddl_take(ddl);
    while (!blc_ddl_at_end(ddl) && !blc_ddl_at_any(ddl, objects));
}

static void read_create(blc_ddl *ddl, blc_command *command)
{
    command->replaces = blc_ddl_accept_pair(ddl, "OR", "REPLACE");
    command->temporary = blc_ddl_accept(ddl, "TEMPORARY");
    skip_definer(ddl);
    if (!blc_ddl_accept(ddl, "ONLINE") && !blc_ddl_accept(ddl, "OFFLINE"))
        blc_ddl_accept(ddl, "VECTOR");
    blc_key key = {.kind = blc_ddl_accept(ddl, "UNIQUE")     ? BLC_KEY_UNIQUE
                           : blc_ddl_accept(ddl, "FULLTEXT") ? BLC_KEY_FULLTEXT
                           : blc_ddl_accept(ddl, "SPATIAL")  ? BLC_KEY_SPATIAL
                                                             : BLC_KEY_PLAIN};
    if (blc_ddl_accept(ddl, "TABLE"))
        read_create_table(ddl, command);
    else if (blc_ddl_accept(ddl, "INDEX"))
        read_create_index(ddl, key, command);
    else if (blc_ddl_accept(ddl, "SEQUENCE"))
        read_create_sequence(ddl, command);
    else if (blc_ddl_accept(ddl, "TRIGGER"))
        read_create_trigger(ddl, command);
    else if (accept_database(ddl))
        read_database(ddl, BLC_CREATE_DATABASE, command);
}

static void read_alter(blc_ddl *ddl, blc_command *command)
{
    while (blc_ddl_accept(ddl, "ONLINE") || blc_ddl_accept(ddl, "OFFLINE") || blc_ddl_accept(ddl, "IGNORE"))
        continue;
    if (accept_database(ddl)) {
        read_database(ddl, BLC_ALTER_DATABASE, command);
    } else if (blc_ddl_accept(ddl, "TABLE")) {
        const char *session_database = ddl->database;
        command->verb = BLC_ALTER_TABLE;
        command->conditional = blc_ddl_accept_condition(ddl);
        ddl->database = read_name(ddl, command, session_database).database;
        skip_wait(ddl);
        blc_alteration_read(ddl, *session_database ? session_database : ddl->database, &command->alteration);
    }
}

static void read_drop_index(blc_ddl *ddl, blc_command *command)
{
    blc_drop drop = {.what = BLC_DROP_KEY, .conditional = blc_ddl_accept_condition(ddl)};
    drop.name = blc_ddl_name(ddl);
    blc_ddl_accept(ddl, "ON");
    command->verb = BLC_ALTER_TABLE;
    read_name(ddl, command, ddl->database);
    BLC_APPEND(ddl->space, command->alteration.drops, drop);
}

static void read_drop(blc_ddl *ddl, blc_command *command)
{
    command->temporary = blc_ddl_accept(ddl, "TEMPORARY");
    if (!blc_ddl_accept(ddl, "ONLINE"))
        blc_ddl_accept(ddl, "OFFLINE");
    bool trigger = blc_ddl_accept(ddl, "TRIGGER");
    if (trigger || accept_table(ddl) || blc_ddl_accept(ddl, "SEQUENCE")) {
        command->verb = trigger ? BLC_DROP_TRIGGER : BLC_DROP_TABLES;
        command->conditional = blc_ddl_accept_condition(ddl);
        do
            read_name(ddl, command, ddl->database);
        while (blc_ddl_accept_symbol(ddl, ','));
    } else if (blc_ddl_accept(ddl, "INDEX")) {
        read_drop_index(ddl, command);
    } else if (accept_database(ddl)) {
        read_database(ddl, BLC_DROP_DATABASE, command);
    }
}

static void read_rename(blc_ddl *ddl, blc_command *command)
{
    command->verb = BLC_RENAME_TABLES;
    command->conditional = blc_ddl_accept_condition(ddl);
    do {
        read_name(ddl, command, ddl->database);
        skip_wait(ddl);
        if (!blc_ddl_accept(ddl, "TO"))
            blc_ddl_unexpected(ddl);
        read_name(ddl, command, ddl->database);
    } while (blc_ddl_accept_symbol(ddl, ','));
}

blc_command blc_command_read(blc_ddl *ddl)
{
    blc_command command = {BLC_DO_NOTHING};
    if (blc_ddl_accept(ddl, "CREATE"))
        read_create(ddl, &command);
    else if (blc_ddl_accept(ddl, "ALTER"))
        read_alter(ddl, &command);
    else if (blc_ddl_accept(ddl, "DROP"))
        read_drop(ddl, &command);
    else if (blc_ddl_accept(ddl, "RENAME") && accept_table(ddl))
        read_rename(ddl, &command);
    if (ddl->space->out_of_memory)
        command.verb = BLC_DO_NOTHING;
    return command;
}
