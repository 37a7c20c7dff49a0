#include "select/rewrite/rename.h"

#include <stdlib.h>
#include <strings.h>

#include "base/utf8.h"

typedef struct blc_renaming renaming;

/* Copies a name without the spaces around it. */
static bool copy_name(char name[BLC_NAME_SIZE], const char *start, const char *end)
{
    enum { LONGEST_NAME = 64 * 3 };
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    blc_bytes text = {(const uint8_t *)start, (size_t)(end - start)};
    if (text.size == 0 || text.size > LONGEST_NAME || !blc_is_utf8(text))
        return false;
    *blc_put_bytes(name, text) = '\0';
    return true;
}

static renaming *find(const blc_renamer *renamer, const char *name,
                      int (*compare)(const char *, const char *))
{
    for (size_t i = 0; i < renamer->count; i++)
        if (compare(renamer->renamings[i].from, name) == 0)
            return &renamer->renamings[i];
    return NULL;
}

/* The new name, or NULL if the name stays. */
static const char *use(blc_renamer *renamer, const char *name)
{
    renaming *found = find(renamer, name, strcmp);
    if (!found)
        return NULL;
    found->used = true;
    return found->to;
}

blc_status blc_renamer_open(blc_renamer *renamer, const blc_options *options, blc_report *report)
{
    blc_strings rules = options->rewrite_dbs;
    renamer->report = report;
    if (rules.count > 0 && !(renamer->renamings = calloc(rules.count, sizeof *renamer->renamings)))
        return blc_fail_memory(report);
    for (; renamer->count < rules.count; renamer->count++) {
        renaming *added = &renamer->renamings[renamer->count];
        const char *rule = rules.items[renamer->count], *arrow = strstr(rule, "->");
        if (!arrow || !copy_name(added->from, rule, arrow) ||
            !copy_name(added->to, arrow + 2, strchr(rule, '\0')))
            return blc_fail(report, BLC_USAGE,
                            "--rewrite-db: '%s' is not 'OLD->NEW' with two database names; a shell needs the "
                            "quotes",
                            rule);
        if (find(renamer, added->from, strcmp))
            return blc_fail(report, BLC_USAGE, "--rewrite-db: %s is renamed twice", added->from);
    }
    return BLC_OK;
}

void blc_renamer_free(blc_renamer *renamer)
{
    free(renamer->renamings);
    blc_release(renamer->session);
    blc_release(renamer->renamed_session);
    blc_buffer_free(&renamer->name);
    blc_buffer_free(&renamer->sql);
}

static bool rename_part(blc_renamer *renamer, blc_table *owner, const char **database)
{
    const char *name = use(renamer, *database);
    return !name || (*database = blc_object_copy(owner, blc_bytes_of(name)));
}

blc_status blc_rename_table(blc_renamer *renamer, const blc_table *table, blc_table **renamed)
{
    bool changes = find(renamer, table->database, strcmp);
    for (size_t i = 0; i < table->reference_count; i++)
        changes |= find(renamer, table->references[i].database, strcmp) != NULL;
    *renamed = NULL;
    if (!changes)
        return BLC_OK;
    blc_table *copy = blc_table_copy(table);
    blc_reference *references =
        copy ? blc_object_allocate(copy, table->reference_count + 1, sizeof *references) : NULL;
    bool made = references && rename_part(renamer, copy, &copy->database);
    for (size_t i = 0; made && i < table->reference_count; i++) {
        references[i] = copy->references[i];
        made = rename_part(renamer, copy, &references[i].database);
    }
    if (!made) {
        blc_release(copy);
        return blc_fail_memory(renamer->report);
    }
    copy->references = references;
    *renamed = copy;
    return BLC_OK;
}

blc_status blc_rename_default(blc_renamer *renamer, blc_event *statement, bool is_dropped)
{
    const char *name = is_dropped ? "" : use(renamer, statement->session->settings.database);
    if (!name)
        return BLC_OK;
    if (statement->session != renamer->session ||
        strcmp(name, renamer->renamed_session->settings.database) != 0) {
        blc_session *copy = blc_session_new(&statement->session->settings);
        if (!copy)
            return blc_fail_memory(renamer->report);
        *blc_put_bytes(copy->settings.database, blc_bytes_of(name)) = '\0';
        copy->settings.bare_database = false;
        blc_release(renamer->session);
        blc_release(renamer->renamed_session);
        renamer->session = blc_retain(statement->session);
        renamer->renamed_session = copy;
    }
    statement->session = renamer->renamed_session;
    return BLC_OK;
}

static blc_status spell(blc_renamer *renamer, blc_names *names, blc_token token, const char **name)
{
    renamer->name.size = 0;
    BLC_TRY(blc_names_spell(names, token, &renamer->name, renamer->report));
    *name = blc_buffer_text(&renamer->name);
    return blc_buffer_status(&renamer->name, renamer->report);
}

/* Whether the statement has a table, alias or variable that is called like the old database: that name with
 * no dot after it. Without one, the `a` of any a.b is the database, in whatever clause it stands. */
static blc_status has_namesake(blc_renamer *renamer, const blc_event *statement, blc_names *names,
                               const renaming *rule, bool *found)
{
    blc_tokenizer tokenizer = blc_tokenizer_over(statement->data, statement->session->dialect);
    /* A trigger has rows of these names. */
    *found = names->items[0].role == BLC_ROLE_TRIGGER &&
             (strcasecmp(rule->from, "old") == 0 || strcasecmp(rule->from, "new") == 0);
    for (blc_token token; !*found && (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END;) {
        const char *name;
        if ((token.kind != BLC_TOKEN_WORD && token.kind != BLC_TOKEN_NAME) ||
            blc_sql_accept_symbol(&tokenizer, '.'))
            continue;
        BLC_TRY(spell(renamer, names, token, &name));
        *found = strcasecmp(name, rule->from) == 0;
    }
    return BLC_OK;
}

static blc_status add_new_name(blc_renamer *renamer, const blc_event *statement, const renaming *rule)
{
    const blc_charset *charset = statement->session->dialect.charset;
    blc_bytes name = blc_bytes_of(rule->to);
    if (!blc_is_ascii(name) && charset && charset->family != BLC_CHARSET_UTF8 &&
        charset->family != BLC_CHARSET_BINARY)
        return blc_fail(renamer->report, BLC_REFUSED,
                        "--rewrite-db cannot write %s into a statement in %s: choose a name in ASCII",
                        rule->to, charset->name);
    blc_sql_add_name(&renamer->sql, name);
    return BLC_OK;
}

blc_status blc_rename_text(blc_renamer *renamer, blc_event *statement, blc_names *names)
{
    const uint8_t *copied = statement->data.data, *end = copied + statement->data.size;
    renamer->sql.size = 0;
    for (size_t i = 0; i < renamer->count; i++)
        renamer->renamings[i].searched = false;
    for (size_t i = 0; i < names->count; i++) {
        blc_token token = names->items[i].database;
        const char *name;
        if (token.kind == BLC_TOKEN_END)
            continue;
        BLC_TRY(spell(renamer, names, token, &name));
        renaming *exact = find(renamer, name, strcmp),
                 *rule = exact ? exact : find(renamer, name, strcasecmp);
        if (!rule)
            continue;
        if (names->items[i].role == BLC_ROLE_COLUMN) {
            if (!rule->searched)
                BLC_TRY(has_namesake(renamer, statement, names, rule, &rule->has_namesake));
            rule->searched = true;
            if (rule->has_namesake)
                continue;
        }
        if (!exact)
            return blc_fail(renamer->report, BLC_REFUSED,
                            "the statement names the database %.*s, which is %s if its server ignores letter "
                            "case: add a --rewrite-db for that spelling, to %s or to itself",
                            BLC_SHOW(token.text), rule->from, rule->to);
        rule->used = true;
        blc_buffer_add(&renamer->sql, blc_bytes_between(copied, token.text.data));
        BLC_TRY(add_new_name(renamer, statement, rule));
        copied = token.text.data + token.text.size;
    }
    if (copied != statement->data.data) {
        blc_buffer_add(&renamer->sql, blc_bytes_between(copied, end));
        statement->data = blc_buffer_bytes(&renamer->sql);
    }
    return blc_buffer_status(&renamer->sql, renamer->report);
}

void blc_renamer_note_unused(const blc_renamer *renamer)
{
    for (size_t i = 0; i < renamer->count; i++)
        if (!renamer->renamings[i].used)
            blc_note(renamer->report, BLC_NOWHERE,
                     "--rewrite-db matched nothing: no selected change names %s", renamer->renamings[i].from);
}
