#include "select/rewrite/lineage.h"

#include <stdlib.h>

#include "base/hash.h"
#include "event/rows.h"

typedef enum tie_kind {
    SOURCE,  /* its columns are those of the same name in `other` */
    RENAMED, /* `column` and `new_column` are one */
    FED,     /* a trigger or a query reads `column` of `other`, and writes this table */
    MATCHED, /* a pattern has matched its `column` */
} tie_kind;

typedef struct tie {
    struct tie *next;
    tie_kind kind;
    struct blc_kin *other;
    const char *column, *new_column;
} tie;

typedef struct blc_kin {
    UT_hash_handle hh;
    blc_qualified name;
    tie *ties;
    blc_buffer written; /* the columns whose values have gone out, each with a NUL */
    bool may_match;     /* a pattern may match a column of it */
    bool has_short_name, in_family;
} kin;

/* Both parts in lower case, each with a NUL. */
static blc_bytes fold(blc_lineage *self, const char *first, const char *second)
{
    self->key.size = 0;
    char *to = blc_buffer_reserve(&self->key, strlen(first) + strlen(second) + 2);
    if (to)
        blc_buffer_commit(&self->key,
                          BLC_PUT(blc_put_folded(BLC_PUT(blc_put_folded(to, first), "\0"), second), "\0"));
    return blc_buffer_bytes(&self->key);
}

static blc_status match(blc_lineage *self, blc_patterns *patterns, blc_qualified table, const char *column,
                        bool *matched)
{
    const char *parts[] = {table.database, ".", table.name, ".", column};
    self->name.size = 0;
    for (size_t i = 0; i < BLC_COUNT(parts); i++)
        blc_buffer_add_text(&self->name, parts[i]);
    BLC_TRY(blc_buffer_status(&self->name, self->report));
    BLC_TRY(blc_buffer_status(&self->key, self->report));
    return blc_patterns_match(patterns, blc_buffer_bytes(&self->name), matched, self->report);
}

static kin *find(blc_lineage *self, blc_qualified table)
{
    kin *found = NULL;
    if (self->tables) {
        blc_bytes key = fold(self, table.database, table.name);
        HASH_FIND(hh, self->tables, key.data, key.size, found);
    }
    return found;
}

static blc_status claim(blc_lineage *self, blc_qualified table, kin **claimed)
{
    if ((*claimed = find(self, table)))
        return BLC_OK;
    blc_bytes key = fold(self, table.database, table.name);
    const char *names = self->key.failed ? NULL : blc_object_copy(self->memory, key);
    kin *added = *claimed = names ? blc_object_allocate(self->memory, 1, sizeof *added) : NULL;
    if (added)
        HASH_ADD_KEYPTR(hh, self->tables, names, key.size, added);
    if (!added || !BLC_HASH_ADDED(added))
        return blc_fail_memory(self->report);
    added->name = (blc_qualified){names, names + strlen(names) + 1};
    return match(self, &self->prefixes, table, "", &added->may_match);
}

static bool is_same(const char *a, const char *b)
{
    return a && b ? blc_names_match(a, b) : a == b;
}

static const char *copy_name(blc_lineage *self, const char *name, bool *failed)
{
    const char *copy = name ? blc_object_copy(self->memory, blc_bytes_of(name)) : NULL;
    *failed |= name && !copy;
    return copy;
}

static blc_status add_tie(blc_lineage *self, kin *table, tie wanted)
{
    for (const tie *old = table->ties; old; old = old->next)
        if (old->kind == wanted.kind && old->other == wanted.other && is_same(old->column, wanted.column) &&
            is_same(old->new_column, wanted.new_column))
            return BLC_OK;
    tie *added = blc_object_allocate(self->memory, 1, sizeof *added);
    bool failed = !added;
    wanted.column = copy_name(self, wanted.column, &failed);
    wanted.new_column = copy_name(self, wanted.new_column, &failed);
    if (failed)
        return blc_fail_memory(self->report);
    wanted.next = table->ties;
    *added = wanted;
    table->ties = added;
    self->generation++;
    return BLC_OK;
}

/* The log does not have the default database of an original statement. So a table that matters is also known
 * by its name alone. */
static blc_status claim_with_short_name(blc_lineage *self, blc_qualified table, kin **claimed)
{
    kin *short_name;
    if ((*claimed = find(self, table)) && (*claimed)->has_short_name)
        return BLC_OK;
    BLC_TRY(claim(self, table, claimed));
    BLC_TRY(claim(self, (blc_qualified){"", table.name}, &short_name));
    (*claimed)->has_short_name = true;
    return add_tie(self, short_name, (tie){.kind = SOURCE, *claimed});
}

static bool add_to_family(blc_lineage *self, kin *table)
{
    if (table->in_family)
        return true;
    if (!BLC_ARRAY_GROW(self->family, self->family_count, self->family_capacity))
        return false;
    self->family[self->family_count++] = table;
    return table->in_family = true;
}

/* The table and all that its columns may come from. What feeds it counts only for the `column` that it reads.
 */
static blc_status gather_family(blc_lineage *self, kin *table, const char *column)
{
    while (self->family_count > 0)
        self->family[--self->family_count]->in_family = false;
    bool sound = !table || add_to_family(self, table);
    for (size_t i = 0; i < self->family_count; i++)
        for (const tie *at = self->family[i]->ties; at; at = at->next)
            if (at->kind == SOURCE || (at->kind == FED && (!column || blc_names_match(column, at->column))))
                sound &= add_to_family(self, at->other);
    return sound ? BLC_OK : blc_fail_memory(self->report);
}

static bool add_alias(blc_lineage *self, const char *column)
{
    for (size_t i = 0; i < self->alias_count; i++)
        if (blc_names_match(self->aliases[i], column))
            return true;
    if (!BLC_ARRAY_GROW(self->aliases, self->alias_count, self->alias_capacity))
        return false;
    self->aliases[self->alias_count++] = column;
    return true;
}

static blc_status gather_aliases(blc_lineage *self, const char *column)
{
    self->alias_count = 0;
    bool sound = add_alias(self, column);
    for (size_t done = 0; done < self->alias_count; done++) {
        for (size_t i = 0; i < self->family_count; i++) {
            for (const tie *at = self->family[i]->ties; at; at = at->next) {
                if (at->kind == RENAMED && blc_names_match(at->column, self->aliases[done]))
                    sound &= add_alias(self, at->new_column);
                else if (at->kind == RENAMED && blc_names_match(at->new_column, self->aliases[done]))
                    sound &= add_alias(self, at->column);
            }
        }
    }
    return sound ? BLC_OK : blc_fail_memory(self->report);
}

blc_status blc_lineage_judge(blc_lineage *self, blc_qualified table, const char *column,
                             blc_omission *omission)
{
    bool matched;
    BLC_TRY(match(self, &self->columns, table, column, &matched));
    *omission = matched ? BLC_MATCHED : BLC_KEPT;
    kin *own = matched ? NULL : find(self, table);
    if (!own)
        return BLC_OK;
    BLC_TRY(gather_family(self, own, column));
    BLC_TRY(gather_aliases(self, column));
    for (size_t i = 0; !matched && i < self->family_count; i++) {
        const kin *relative = self->family[i];
        for (size_t k = 0; !matched && k < self->alias_count; k++) {
            if (relative->may_match)
                BLC_TRY(match(self, &self->columns, relative->name, self->aliases[k], &matched));
            if (!*relative->name.database && relative != self->any)
                for (const tie *at = relative->ties; at; at = at->next)
                    matched |= at->kind == MATCHED && blc_names_match(at->column, self->aliases[k]);
            matched |=
                relative == self->any && blc_dictionary_get(&self->matched, fold(self, "", self->aliases[k]));
        }
    }
    *omission = matched ? BLC_INHERITED : BLC_KEPT;
    return BLC_OK;
}

blc_status blc_lineage_may_omit(blc_lineage *self, blc_qualified table, bool *may)
{
    BLC_TRY(match(self, &self->prefixes, table, "", may));
    BLC_TRY(gather_family(self, *may ? NULL : find(self, table), NULL));
    for (size_t i = 0; i < self->family_count; i++)
        *may |= self->family[i]->may_match || self->family[i] == self->any;
    return BLC_OK;
}

blc_status blc_lineage_note_query(blc_lineage *self, blc_qualified source, const char *column,
                                  blc_qualified target)
{
    kin *from = find(self, source), *to;
    blc_omission omission = BLC_KEPT;
    if (from && column)
        BLC_TRY(blc_lineage_judge(self, source, column, &omission));
    if (!from || (column && omission == BLC_KEPT))
        return BLC_OK;
    BLC_TRY(claim_with_short_name(self, target, &to));
    if (column)
        return add_tie(self, to, (tie){.kind = FED, from, column});
    BLC_TRY(gather_family(self, from, NULL));
    for (size_t i = 0; i < self->family_count; i++)
        for (const tie *at = self->family[i]->ties; at; at = at->next)
            if (at->kind == MATCHED)
                BLC_TRY(add_tie(self, to, (tie){.kind = FED, from, at->column}));
    return BLC_OK;
}

blc_status blc_lineage_find_namesake(blc_lineage *self, const blc_table *table, const char **namesake)
{
    *namesake = NULL;
    for (size_t i = 0; !*namesake && i < table->column_count; i++) {
        const char *column = table->columns[i].name;
        blc_omission omission;
        if (!column || !blc_dictionary_get(&self->matched, fold(self, "", column)))
            continue;
        BLC_TRY(blc_lineage_judge(self, (blc_qualified){table->database, table->name}, column, &omission));
        *namesake = omission == BLC_KEPT ? column : NULL;
    }
    return BLC_OK;
}

blc_status blc_lineage_check_feeders(blc_lineage *self, blc_qualified table)
{
    const kin *own = find(self, table);
    for (const tie *at = own ? own->ties : NULL; at; at = at->next) {
        blc_omission omission = BLC_KEPT;
        if (at->kind == FED)
            BLC_TRY(blc_lineage_judge(self, at->other->name, at->column, &omission));
        if (omission != BLC_KEPT)
            return blc_fail(self->report, BLC_REFUSED,
                            "a trigger or a query reads the omitted column %s%s%s.%s and writes %s.%s: give "
                            "--omit-column "
                            "the columns that it fills there, or leave that table out with --exclude-table",
                            at->other->name.database, *at->other->name.database ? "." : "",
                            at->other->name.name, at->column, table.database, table.name);
    }
    return BLC_OK;
}

blc_status blc_lineage_note_written(blc_lineage *self, const blc_table *table, const uint8_t *omitted)
{
    kin *own;
    BLC_TRY(claim(self, (blc_qualified){table->database, table->name}, &own));
    own->written.size = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        if (name && !(omitted && blc_bit(omitted, i)))
            blc_buffer_add(&own->written, (blc_bytes){(const uint8_t *)name, strlen(name) + 1});
    }
    return blc_buffer_status(&own->written, self->report);
}

static blc_status check_written(blc_lineage *self, const kin *table)
{
    for (size_t at = 0; at < table->written.size; at += strlen(table->written.data + at) + 1) {
        blc_omission omission;
        BLC_TRY(blc_lineage_judge(self, table->name, table->written.data + at, &omission));
        if (omission != BLC_KEPT)
            return blc_fail(
                self->report, BLC_REFUSED,
                "this rename shows that %s.%s.%s is an omitted column, and its values are already "
                "written: discard the output, and give --omit-column that name too, or name the logs as "
                "files",
                table->name.database, table->name.name, table->written.data + at);
    }
    return BLC_OK;
}

/* A dump that names no database has the columns of whichever one a pattern starts with. */
static blc_status match_in_any_database(blc_lineage *self, blc_qualified table, const char *column,
                                        bool *matched)
{
    for (size_t i = 0; !*matched && i < self->columns.count; i++) {
        char database[BLC_NAME_SIZE] = "";
        const char *source = self->columns.items[i].source;
        size_t size = strcspn(source, "\\.");
        memcpy(database, source, size < sizeof database ? size : 0);
        BLC_TRY(match(self, &self->columns, (blc_qualified){database, table.name}, column, matched));
    }
    return BLC_OK;
}

static blc_status hear_of_column(blc_lineage *self, blc_qualified table, const char *column)
{
    bool matched;
    BLC_TRY(match(self, &self->columns, table, column, &matched));
    if (!*table.database)
        BLC_TRY(match_in_any_database(self, table, column, &matched));
    if (!matched)
        return BLC_OK;
    kin *own;
    BLC_TRY(claim_with_short_name(self, table, &own));
    BLC_TRY(add_tie(self, own, (tie){.kind = MATCHED, .column = column}));
    return blc_dictionary_put(&self->matched, fold(self, "", column), true) ? BLC_OK
                                                                            : blc_fail_memory(self->report);
}

static blc_status hear(void *context, const blc_news *news)
{
    blc_lineage *self = context;
    kin *table, *other = NULL;
    if (news->kind == BLC_NEWS_COLUMN)
        return hear_of_column(self, news->table, news->column);
    BLC_TRY(claim(self, news->table, &table));
    if (news->other.name)
        BLC_TRY(claim_with_short_name(self, news->other, &other));
    self->may_match_later |= other && other->may_match;
    switch (news->kind) {
    case BLC_NEWS_RENAMED_COLUMN:
        BLC_TRY(hear_of_column(self, news->table, news->column));
        BLC_TRY(add_tie(self, table, (tie){.kind = RENAMED, .column = news->column, news->new_column}));
        BLC_TRY(add_tie(self, self->any, (tie){.kind = RENAMED, .column = news->column, news->new_column}));
        return check_written(self, table);
    case BLC_NEWS_RENAMED_TABLE:
        BLC_TRY(add_tie(self, other, (tie){.kind = SOURCE, table}));
        BLC_TRY(add_tie(self, table, (tie){.kind = SOURCE, other}));
        return check_written(self, table);
    case BLC_NEWS_COPIED_TABLE:
        return add_tie(self, other, (tie){.kind = SOURCE, table});
    case BLC_NEWS_TRIGGER:
        return add_tie(self, other, (tie){.kind = FED, table, news->column});
    case BLC_NEWS_QUERY_TABLE:
        return add_tie(self, table, (tie){.kind = SOURCE, self->any});
    case BLC_NEWS_COLUMN:
        break;
    }
    return BLC_OK;
}

blc_status blc_lineage_open(blc_lineage *self, const blc_options *options, blc_report *report)
{
    self->report = report;
    BLC_TRY(blc_patterns_compile(&self->columns, "--omit-column", options->omit_columns,
                                 BLC_PATTERN_WHOLE | BLC_PATTERN_CASELESS, report));
    BLC_TRY(blc_patterns_compile(&self->prefixes, "--omit-column", options->omit_columns,
                                 BLC_PATTERN_PREFIX | BLC_PATTERN_CASELESS, report));
    if (options->omit_columns.count == 0 || !options->catalog)
        return BLC_OK;
    if (!(self->memory = blc_object_new(sizeof *self->memory, NULL)))
        return blc_fail_memory(report);
    BLC_TRY(claim(self, (blc_qualified){"", ""}, &self->any));
    return blc_catalog_watch(options->catalog, (blc_watcher){hear, self});
}

static void free_kin(kin *table)
{
    blc_buffer_free(&table->written);
}

void blc_lineage_free(blc_lineage *self)
{
    blc_patterns_free(&self->columns);
    blc_patterns_free(&self->prefixes);
    BLC_HASH_FREE(self->tables, free_kin);
    blc_release(self->memory);
    free(self->family);
    free(self->aliases);
    blc_dictionary_free(&self->matched);
    blc_buffer_free(&self->name);
    blc_buffer_free(&self->key);
}
