#include "state/protect.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "input/input.h"
#include "state/record.h"

typedef enum sql_file { OTHER_SQL, DUMP, SAVED_SCHEMA } sql_file;

enum { DESCRIPTOR_PATH_SIZE = sizeof "/proc/self/fd/" + 11 };

static bool starts_with_any(blc_bytes line, const char *const *starts)
{
    while (*starts && !blc_bytes_start_with(line, blc_bytes_of(*starts)))
        starts++;
    return *starts != NULL;
}

/* Only the first line counts, since a script of ours may quote anything further down. */
static blc_status tell_sql_file(void *kind, const blc_chunk *chunk)
{
    blc_bytes head = chunk->bytes;
    static const char *const before[] = {
        "Warning: ", "WARNING: ", "mysqldump: ", "mariadb-dump: ", "/*M!999999", "/*!999999", NULL};
    static const char *const dumps[] = {
        "-- MySQL dump ",         "-- MariaDB dump ", "-- MySQLShell dump ", "-- Dump created by MySQL pump",
        "-- phpMyAdmin SQL Dump", "/*!40101 SET @",   "/*!40101 SET NAMES ", NULL};
    blc_cursor lines = blc_cursor_over(head);
    blc_bytes line;
    (void)BLC_ACCEPT(&lines, "\xef\xbb\xbf");
    do
        line = blc_cursor_until(&lines, '\n');
    while (lines.left > 0 && (line.size <= 1 || starts_with_any(line, before)));
    if (blc_bytes_start_with(line, BLC_LITERAL("-- Table definitions for binlogconv")))
        *(sql_file *)kind = SAVED_SCHEMA;
    else if (starts_with_any(line, dumps))
        *(sql_file *)kind = DUMP;
    return BLC_STOPPED;
}

static blc_status open_source(void *context, const blc_source *source)
{
    (void)context;
    (void)source;
    return BLC_OK;
}

static blc_status stop(void *context)
{
    (void)context;
    return BLC_STOPPED;
}

static sql_file sql_file_of(const char *path)
{
    blc_report silent = {0};
    sql_file kind = OTHER_SQL;
    blc_input_sink sink = {
        .open = open_source, .take = tell_sql_file, .stall = stop, .close = stop, .context = &kind};
    (void)blc_input_read_plain(path, (blc_input_options){.jobs = 1, .is_preview = true}, &sink, &silent);
    return kind;
}

static const char *descriptor_path(char path[DESCRIPTOR_PATH_SIZE], int fd)
{
    (void)snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/self/fd/%d", fd);
    return fd < 0 ? NULL : path;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_in(const char *path, const char *directory)
{
    char *parent = blc_directory_name(path);
    bool inside = is_same_file(parent, directory);
    free(parent);
    return inside;
}

/* Whether two outputs, which need not exist yet, would be one regular file. */
static bool collide(const char *a, const char *b)
{
    struct stat file;
    if (!a || !b)
        return false;
    if (stat(a, &file) == 0)
        return S_ISREG(file.st_mode) && is_same_file(a, b);
    char *parent = strcmp(blc_base_name(a), blc_base_name(b)) == 0 ? blc_directory_name(b) : NULL;
    bool same = parent && is_in(a, parent);
    free(parent);
    return same;
}

static bool is_this_file(void *path, const char *input)
{
    return is_same_file(*(const char **)path, input);
}

static bool is_read_as_log(const char *path, blc_strings inputs)
{
    char standard_input[DESCRIPTOR_PATH_SIZE];
    for (size_t i = 0; i < inputs.count; i++) {
        const char *input = inputs.items[i];
        if (strcmp(input, "-") == 0
                ? is_same_file(path, descriptor_path(standard_input, STDIN_FILENO))
                : is_same_file(path, input) || blc_input_any_file(input, is_this_file, &path))
            return true;
    }
    return false;
}

/* A dump may be a directory of files. */
static bool is_part_of_dump(const char *path, const char *dump)
{
    char standard_input[DESCRIPTOR_PATH_SIZE];
    if (dump && strcmp(dump, "-") == 0)
        dump = descriptor_path(standard_input, STDIN_FILENO);
    return is_same_file(path, dump) || is_in(path, dump);
}

static bool is_file_of_keys(const blc_options *options, const char *path)
{
    for (size_t i = 0; i < options->keyrings.count; i++)
        if (is_same_file(path, options->keyrings.items[i]))
            return true;
    return is_same_file(path, options->keyring_password_file);
}

static const char *precious(const blc_options *options, const char *path, bool saves_schema)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return NULL;
    if (blc_input_holds_logs(path))
        return "a binary log, or its text, archive or index";
    if (is_file_of_keys(options, path))
        return "a file of keys";
    sql_file kind = sql_file_of(path);
    if (kind == DUMP)
        return "a dump";
    if (kind == SAVED_SCHEMA && saves_schema)
        return NULL;
    bool is_read = is_part_of_dump(path, options->from_dump);
    for (size_t i = 0; i < options->schemas.count; i++)
        is_read = is_read || is_part_of_dump(path, options->schemas.items[i]);
    return is_read ? "an input" : NULL;
}

const char *blc_precious_to_script(const blc_options *options, const char *path)
{
    return collide(path, options->save_schema) ? "the saved schema" : precious(options, path, false);
}

typedef struct output {
    const char *option, *name;
    const char *path; /* NULL: there is no such output */
    char descriptor[DESCRIPTOR_PATH_SIZE];
} output;

static void set_output(output *to, const char *option, const char *name, int fd)
{
    fd = name ? blc_named_descriptor(name) : fd;
    to->option = option;
    to->name = name;
    to->path = fd >= 0 ? descriptor_path(to->descriptor, fd) : name;
}

static const char *find_victim(const blc_options *options, const output *out, bool saves_schema, int input_fd)
{
    char input[DESCRIPTOR_PATH_SIZE];
    struct stat file;
    if (options->output_dir && strcmp(blc_base_name(out->path), BLC_RECORD_NAME) == 0)
        return "the record of --output-dir";
    if (stat(out->path, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    const char *victim = precious(options, out->path, saves_schema);
    if (!victim && (is_same_file(out->path, descriptor_path(input, input_fd)) ||
                    is_read_as_log(out->path, options->inputs)))
        victim = "an input";
    return victim;
}

blc_status blc_protect_files(const blc_options *options, blc_other_files others, blc_report *report)
{
    enum { SCRIPT, SCHEMA, STATE, OUTPUT_COUNT };
    output outputs[OUTPUT_COUNT];
    set_output(&outputs[SCRIPT], "the output", options->output, options->output_dir ? -1 : others.output_fd);
    set_output(&outputs[SCHEMA], "--save-schema", options->save_schema, -1);
    set_output(&outputs[STATE], "the state", others.state_file, -1);
    for (const output *out = outputs; out < outputs + OUTPUT_COUNT; out++) {
        blc_place place = {.path = out->name};
        const char *victim =
            out->path ? find_victim(options, out, out == &outputs[SCHEMA], others.input_fd) : NULL;
        if (victim)
            return blc_fail_at(report, BLC_USAGE, place, "%s would %s %s; choose another file", out->option,
                               out->path == out->name ? "replace" : "be written into", victim);
        for (const output *before = outputs; before < out; before++)
            if (collide(out->path, before->path))
                return blc_fail_at(report, BLC_USAGE, place,
                                   "%s and %s would go to one file; give each its own", before->option,
                                   out->option);
    }
    return BLC_OK;
}
