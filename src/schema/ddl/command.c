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

static void read_database(blc_ddl *ddl, blc_command *command)
{
    blc_qualified name = {command->head.unnamed ? ddl->database : blc_ddl_name(ddl), ""};
    ddl->lost_table = ddl->problem != NULL;
    BLC_APPEND(ddl->space, command->names, name);
    while (!blc_ddl_at_end(ddl))
        if (!blc_ddl_accept_charset(ddl, &command->definition.charset))
            blc_ddl_skip(ddl);
}

static void mark_body(const blc_ddl *ddl, blc_command *command)
{
    if (ddl->token.kind != BLC_TOKEN_END && !ddl->tokenizer.in_version_comment)
        command->body = blc_bytes_between(ddl->token.text.data, ddl->tokenizer.end);
}

static void read_create_table(blc_ddl *ddl, blc_command *command)
{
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
    mark_body(ddl, command);
    command->unread = ddl;
}

void blc_command_read_body(blc_command *command)
{
    if (command->unread)
        command->definition = blc_definition_read(command->unread);
    command->unread = NULL;
}

static void read_create_sequence(blc_ddl *ddl, blc_command *command)
{
    static const char columns[] =
        "(next_not_cached_value bigint(21) NOT NULL, minimum_value bigint(21) NOT NULL,"
        " maximum_value bigint(21) NOT NULL, start_value bigint(21) NOT NULL, increment bigint(21) NOT NULL,"
        " cache_size bigint(21) unsigned NOT NULL, cycle_option tinyint(1) unsigned NOT NULL,"
        " cycle_count bigint(21) NOT NULL) SEQUENCE=1";
    read_name(ddl, command, ddl->database);
    command->definition = blc_definition_parse(ddl->space, BLC_LITERAL(columns), "");
}

static void read_create_index(blc_ddl *ddl, blc_command *command)
{
    blc_token kind = command->head.index_kind;
    blc_key key = {.name = blc_ddl_name(ddl),
                   .kind = blc_token_is(kind, "UNIQUE")     ? BLC_KEY_UNIQUE
                           : blc_token_is(kind, "FULLTEXT") ? BLC_KEY_FULLTEXT
                           : blc_token_is(kind, "SPATIAL")  ? BLC_KEY_SPATIAL
                                                            : BLC_KEY_PLAIN,
                   .if_absent = command->head.conditional};
    while (!blc_ddl_at_end(ddl) && !blc_ddl_accept(ddl, "ON"))
        key.hashed |= blc_token_is(blc_ddl_take(ddl), "HASH");
    read_name(ddl, command, ddl->database);
    if (command->head.replaces)
        BLC_APPEND(ddl->space, command->alteration.drops, ((blc_drop){BLC_DROP_KEY, key.name, true}));
    blc_definition_read_key(ddl, key, &command->alteration.added);
}

static void read_create_trigger(blc_ddl *ddl, blc_command *command)
{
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
    while (!blc_ddl_at_end(ddl) && !blc_ddl_accept(ddl, "ROW"))
        blc_ddl_advance(ddl);
    if (!ddl->verbatim)
        command->uses = blc_uses_read(ddl, table.database, table.database);
}

/* One whose name cannot be read is no reason to doubt any table. */
static void read_programs(blc_ddl *original, blc_command *command)
{
    blc_ddl ddl = *original;
    do
        read_name(&ddl, command, ddl.database);
    while (command->verb == BLC_DROP_PROGRAMS && blc_ddl_accept_symbol(&ddl, ','));
    if (ddl.problem || command->names.count == 0) {
        command->verb = BLC_DO_NOTHING;
    } else if (command->verb == BLC_CREATE_PROGRAM) {
        const char *own = command->names.items[0].database;
        command->uses = blc_uses_read(&ddl, own, command->head.object == BLC_OF_VIEW ? ddl.database : own);
    }
}

static void read_alter_table(blc_ddl *ddl, blc_command *command)
{
    const char *session_database = ddl->database;
    ddl->database = read_name(ddl, command, session_database).database;
    skip_wait(ddl);
    mark_body(ddl, command);
    blc_alteration_read(ddl, *session_database ? session_database : ddl->database, &command->alteration);
}

static void read_drop_index(blc_ddl *ddl, blc_command *command)
{
    blc_drop drop = {BLC_DROP_KEY, blc_ddl_name(ddl), command->head.conditional};
    blc_ddl_accept(ddl, "ON");
    read_name(ddl, command, ddl->database);
    BLC_APPEND(ddl->space, command->alteration.drops, drop);
}

static void read_names(blc_ddl *ddl, blc_command *command)
{
    do {
        read_name(ddl, command, ddl->database);
        if (command->head.verb != BLC_HEAD_RENAME)
            continue;
        skip_wait(ddl);
        if (!blc_ddl_accept(ddl, "TO"))
            blc_ddl_unexpected(ddl);
        read_name(ddl, command, ddl->database);
    } while (blc_ddl_accept_symbol(ddl, ','));
}

static const struct form {
    blc_head_verb verb;
    blc_head_object object;
    blc_verb meaning;
    void (*read)(blc_ddl *ddl, blc_command *command); /* from the first name on */
} forms[] = {
    {BLC_HEAD_CREATE, BLC_OF_TABLE, BLC_CREATE_TABLE, read_create_table},
    {BLC_HEAD_ALTER, BLC_OF_TABLE, BLC_ALTER_TABLE, read_alter_table},
    {BLC_HEAD_DROP, BLC_OF_TABLE, BLC_DROP_TABLES, read_names},
    {BLC_HEAD_RENAME, BLC_OF_TABLE, BLC_RENAME_TABLES, read_names},
    {BLC_HEAD_CREATE, BLC_OF_INDEX, BLC_ALTER_TABLE, read_create_index},
    {BLC_HEAD_DROP, BLC_OF_INDEX, BLC_ALTER_TABLE, read_drop_index},
    {BLC_HEAD_CREATE, BLC_OF_SEQUENCE, BLC_CREATE_TABLE, read_create_sequence},
    {BLC_HEAD_DROP, BLC_OF_SEQUENCE, BLC_DROP_TABLES, read_names},
    {BLC_HEAD_CREATE, BLC_OF_DATABASE, BLC_CREATE_DATABASE, read_database},
    {BLC_HEAD_ALTER, BLC_OF_DATABASE, BLC_ALTER_DATABASE, read_database},
    {BLC_HEAD_DROP, BLC_OF_DATABASE, BLC_DROP_DATABASE, read_database},
    {BLC_HEAD_CREATE, BLC_OF_TRIGGER, BLC_CREATE_TRIGGER, read_create_trigger},
    {BLC_HEAD_DROP, BLC_OF_TRIGGER, BLC_DROP_TRIGGER, read_names},
    {BLC_HEAD_CREATE, BLC_OF_VIEW, BLC_CREATE_PROGRAM, read_programs},
    {BLC_HEAD_ALTER, BLC_OF_VIEW, BLC_CREATE_PROGRAM, read_programs},
    {BLC_HEAD_DROP, BLC_OF_VIEW, BLC_DROP_PROGRAMS, read_programs},
    {BLC_HEAD_CREATE, BLC_OF_FUNCTION, BLC_CREATE_PROGRAM, read_programs},
    {BLC_HEAD_DROP, BLC_OF_FUNCTION, BLC_DROP_PROGRAMS, read_programs},
    {BLC_HEAD_CREATE, BLC_OF_PROCEDURE, BLC_CREATE_PROGRAM, read_programs},
    {BLC_HEAD_DROP, BLC_OF_PROCEDURE, BLC_DROP_PROGRAMS, read_programs},
};

blc_command blc_command_read(blc_ddl *ddl)
{
    blc_command command = {.head = blc_head_read(ddl->token, &ddl->tokenizer)};
    blc_ddl_advance(ddl);
    for (const struct form *form = forms; form < forms + BLC_COUNT(forms); form++) {
        if (form->verb == command.head.verb && form->object == command.head.object) {
            command.verb = form->meaning;
            form->read(ddl, &command);
        }
    }
    if (ddl->space->out_of_memory)
        command.verb = BLC_DO_NOTHING;
    return command;
}
