/* From the name of a backup to its files: one dump, or the directory of mydumper, of MySQL Shell or of a
 * physical backup. The files of rows are never opened. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "input/listing.h"
#include "schema/catalog/state.h"
#include "schema/dump/hints.h"
#include "schema/dump/load.h"
#include "schema/dump/manifest.h"

/* The files of one kind are read before those of the next. */
typedef enum part { DATABASE, TABLE, VIEW, PROGRAMS, PART_COUNT } part;

typedef struct member {
    char *name; /* without a compressor's suffix */
    const char *stored_name;
    part part; /* PART_COUNT if it is not read */
} member;

/* The name of a database, and what the names of its files start with. */
typedef struct alias {
    blc_bytes prefix;
    char database[BLC_NAME_SIZE];
} alias;

typedef struct backup {
    blc_catalog *catalog;
    blc_dump *dump;
    const char *path;
    bool needs_point, is_shell;

    struct dirent **items;
    member *members;
    size_t count;
    alias *aliases;
    size_t alias_count, alias_capacity;
    char member_path[PATH_MAX];
} backup;

static blc_status refuse(const backup *self, blc_status status, const char *message)
{
    return blc_fail_at(self->catalog->report, status, (blc_place){.path = self->path}, "%s", message);
}

static const char *path_of(backup *self, const member *file)
{
    (void)snprintf(self->member_path, sizeof self->member_path, "%s%s%s", self->path,
                   *blc_base_name(self->path) ? "/" : "", file->stored_name);
    return self->member_path;
}

static const member *find_member(const backup *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->members[i].name, name) == 0)
            return &self->members[i];
    return NULL;
}

static bool ends_in(const char *name, const char *suffix)
{
    return blc_bytes_end_with(blc_bytes_of(name), blc_bytes_of(suffix));
}

/* DB-schema-create.sql and DB.TABLE-schema.sql; a view has such a table too, until its own file replaces it.
 */
static part part_for_mydumper(const char *name)
{
    return ends_in(name, "-schema-create.sql")                                          ? DATABASE
           : ends_in(name, "-schema.sql") || ends_in(name, "-schema-sequence.sql")      ? TABLE
           : ends_in(name, "-schema-view.sql")                                          ? VIEW
           : ends_in(name, "-schema-triggers.sql") || ends_in(name, "-schema-post.sql") ? PROGRAMS
                                                                                        : PART_COUNT;
}

/* DB.sql, and DB@NAME.sql for a table or a view. Those that start with @ are about the whole dump. */
static part part_for_shell(const char *name)
{
    return name[0] == '@' || !ends_in(name, ".sql") || ends_in(name, ".pre.sql") ? PART_COUNT
           : !strchr(name, '@')                                                  ? DATABASE
           : ends_in(name, ".triggers.sql")                                      ? PROGRAMS
                                                                                 : TABLE;
}

static blc_status add_alias(backup *self, const member *file, const char *database)
{
    if (!BLC_ARRAY_GROW(self->aliases, self->alias_count, self->alias_capacity))
        return blc_fail_memory(self->catalog->report);
    alias *added = &self->aliases[self->alias_count++];
    added->prefix = blc_bytes_of(file->name);
    added->prefix.size -= strlen(self->is_shell ? ".sql" : "-schema-create.sql");
    blc_hint_set(added->database, blc_bytes_of(database));
    /* Both tools can leave tables out, and the files do not show that. */
    blc_entry *entry = blc_store_find(&self->catalog->store, blc_database_address(database));
    if (entry)
        entry->complete = false;
    return BLC_OK;
}

static int compare_aliases(const void *left, const void *right)
{
    blc_bytes a = ((const alias *)left)->prefix, b = ((const alias *)right)->prefix;
    return a.size == b.size ? memcmp(a.data, b.data, a.size) : a.size < b.size ? -1 : 1;
}

/* The database whose files have this name up to `end`, or NULL. */
static const alias *find_alias(const backup *self, const char *name, const char *end)
{
    blc_cursor rest = blc_cursor_over(blc_bytes_of(end));
    bool may_end = self->is_shell ? BLC_ACCEPT(&rest, "@")
                                  : BLC_ACCEPT(&rest, ".") || BLC_ACCEPT(&rest, "-schema-triggers.") ||
                                        BLC_ACCEPT(&rest, "-schema-post.");
    if (!may_end || self->alias_count == 0)
        return NULL;
    alias wanted = {.prefix = {(const uint8_t *)name, (size_t)(end - name)}};
    return bsearch(&wanted, self->aliases, self->alias_count, sizeof wanted, compare_aliases);
}

static blc_status find_database(backup *self, const member *file, char database[BLC_NAME_SIZE])
{
    const alias *found = NULL;
    for (const char *end = file->name; *end; end++) {
        const alias *each = find_alias(self, file->name, end);
        if (!each)
            continue;
        if (found)
            return blc_fail_at(
                self->catalog->report, BLC_REFUSED, (blc_place){.path = path_of(self, file)},
                "its name fits both the database %s and %s; put the files of each in a directory of "
                "their own, and give each with --schema",
                found->database, each->database);
        found = each;
    }
    if (found)
        memcpy(database, found->database, BLC_NAME_SIZE);
    else if (!self->is_shell) /* MySQL Shell also names it in a comment */
        (void)blc_hint_in_path(file->name, database);
    return BLC_OK;
}

static blc_status load_member(backup *self, const member *file, bool *defines)
{
    /* mydumper has no DELIMITER: inside a routine it puts a blank after a semicolon that ends a line. */
    blc_dump_file sql = {.jobs = 1,
                         .delimiter = file->part == PROGRAMS && !self->is_shell ? ";\n" : NULL,
                         .server_written = true};
    if (file->part != DATABASE)
        BLC_TRY(find_database(self, file, sql.database));
    sql.path = path_of(self, file);
    BLC_TRY(blc_dump_file_load(self->catalog, self->dump, &sql));
    *defines |= sql.defines;
    return file->part == DATABASE ? add_alias(self, file, sql.database) : BLC_OK;
}

static blc_status load_definitions(backup *self)
{
    bool defines = false;
    for (size_t i = 0; i < self->count; i++)
        self->members[i].part = (self->is_shell ? part_for_shell : part_for_mydumper)(self->members[i].name);
    for (part current = 0; current < PART_COUNT; current++) {
        if (current == TABLE && self->alias_count > 1)
            qsort(self->aliases, self->alias_count, sizeof *self->aliases, compare_aliases);
        for (size_t i = 0; i < self->count; i++)
            if (self->members[i].part == current)
                BLC_TRY(load_member(self, &self->members[i], &defines));
    }
    return defines || self->needs_point
               ? BLC_OK
               : refuse(
                     self, BLC_CORRUPT,
                     "this directory has no table definitions as mydumper or MySQL Shell write them; to read "
                     "other files, give each with --schema");
}

static blc_status read_manifest(backup *self, const member *file, blc_buffer *text, blc_manifest *manifest)
{
    BLC_TRY(blc_read_file(path_of(self, file), text, self->catalog->report));
    text->size = blc_drop_byte_order_mark((uint8_t *)text->data, text->size);
    if (!self->is_shell)
        blc_manifest_read_mydumper(manifest, blc_buffer_bytes(text));
    else if (!blc_manifest_read_shell(manifest, blc_buffer_bytes(text)))
        return blc_fail_at(self->catalog->report, BLC_TRUNCATED, (blc_place){.path = self->member_path},
                           "the file is cut short; use another copy of the dump");
    return BLC_OK;
}

/* `last` is the file that the tool wrote when it finished. */
static blc_status place_dump(backup *self, const blc_manifest *manifest, const member *last)
{
    blc_report *report = self->catalog->report;
    struct stat file;
    if (manifest->ended != 0)
        blc_dump_set_time(self->dump, manifest->begun ? manifest->begun : manifest->ended, manifest->ended,
                          last && stat(path_of(self, last), &file) == 0 ? &file : NULL, 0);
    if (self->needs_point && manifest->ended == 0)
        return refuse(self, BLC_TRUNCATED,
                      "this is no finished dump of mydumper or MySQL Shell, and no physical backup with an "
                      "xtrabackup_binlog_info or mariadb_backup_binlog_info");
    if (self->needs_point && manifest->inconsistent)
        return refuse(
            self, BLC_REFUSED,
            "MySQL Shell says that this dump is not consistent, so no position is where all its tables "
            "end; use another dump");
    blc_status status =
        manifest->inconsistent ? BLC_OK : blc_manifest_place(manifest, &self->dump->point, report);
    return status == BLC_OK ? status : blc_locate(report, status, (blc_place){.path = self->path});
}

static blc_status load_moment(backup *self)
{
    const member *first = find_member(self, self->is_shell ? "@.json" : "metadata");
    const member *last = self->is_shell ? find_member(self, "@.done.json") : first;
    blc_buffer first_text = {0}, last_text = {0};
    blc_manifest manifest = {0};
    blc_status status = first ? read_manifest(self, first, &first_text, &manifest) : BLC_OK;
    if (status == BLC_OK && last && last != first)
        status = read_manifest(self, last, &last_text, &manifest);
    if (status == BLC_OK)
        status = place_dump(self, &manifest, last);
    blc_buffer_free(&first_text);
    blc_buffer_free(&last_text);
    return status;
}

static blc_status load_file(backup *self, const char *path, unsigned jobs)
{
    blc_dump_file file = {.path = path, .jobs = jobs};
    file.server_written = blc_hint_in_path(path, file.database);
    BLC_TRY(blc_dump_file_load(self->catalog, self->dump, &file));
    if (file.is_physical && !self->needs_point)
        return refuse(
            self, BLC_REFUSED,
            "a physical backup has no definitions that can be read; give it with --from-dump, and give "
            "--schema a dump made with mysqldump --no-data");
    if (!file.defines && !file.is_physical && ends_in(path, "_binlog_info"))
        return blc_fail_at(self->catalog->report, BLC_CORRUPT, (blc_place){.path = path},
                           "this file has no log and position; look for binlog_pos in the backup's other "
                           "files, and give it with --start-position");
    if (!file.defines && !file.is_physical && file.residue)
        return blc_fail_at(
            self->catalog->report, BLC_CORRUPT, (blc_place){.path = path},
            "this file has no CREATE TABLE that can be read, and has %s; save it again without them",
            file.residue);
    return file.defines || file.is_physical
               ? BLC_OK
               : refuse(self, BLC_CORRUPT,
                        "this file has no CREATE TABLE; give a mysqldump or mariadb-dump file, such as one "
                        "made with --no-data, or the whole directory of a dump by mydumper or MySQL Shell");
}

static blc_status load_members(backup *self)
{
    const member *physical = find_member(self, "mariadb_backup_binlog_info");
    if (physical || (physical = find_member(self, "xtrabackup_binlog_info")))
        return load_file(self, path_of(self, physical), 1);
    self->is_shell = find_member(self, "@.json") != NULL;
    BLC_TRY(load_moment(self));
    return load_definitions(self);
}

static int compare_items(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static blc_status load_directory(backup *self)
{
    int count = scandir(self->path, &self->items, NULL, compare_items);
    if (count < 0)
        return blc_fail_errno(self->catalog->report, self->path, "read");
    bool listed = (self->members = calloc((size_t)count + 1, sizeof *self->members));
    for (; listed && self->count < (size_t)count; self->count++) {
        const char *stored_name = self->items[self->count]->d_name;
        self->members[self->count] = (member){blc_log_name_of(stored_name), stored_name, PART_COUNT};
        listed = self->members[self->count].name != NULL;
    }
    blc_status status = listed ? load_members(self) : blc_fail_memory(self->catalog->report);
    for (size_t i = 0; i < self->count; i++)
        free(self->members[i].name);
    for (int i = 0; i < count; i++)
        free(self->items[i]);
    free(self->items);
    free(self->members);
    free(self->aliases);
    return status;
}

blc_status blc_catalog_load(blc_catalog *catalog, const char *path, unsigned jobs,
                            const blc_dump_point **point)
{
    backup self = {catalog, blc_catalog_add_dump(catalog, path), path, .needs_point = point != NULL};
    struct stat facts;
    if (!self.dump)
        return blc_fail_memory(catalog->report);
    if (point)
        *point = &self.dump->point;
    BLC_TRY(stat(path, &facts) == 0 && S_ISDIR(facts.st_mode) ? load_directory(&self)
                                                              : load_file(&self, path, jobs));
    blc_catalog_rewind(catalog);
    return BLC_OK;
}
