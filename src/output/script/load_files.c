#include "output/script/load_files.h"

#include <errno.h>
#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sql/literal.h"

/* A new string with the directory that the options ask for, which exists; or NULL. */
static char *make_directory(const blc_options *options)
{
    const char *named = options->local_load ? options->local_load : options->output_dir;
    if (named)
        return mkdir(named, S_IRWXU) == 0 || errno == EEXIST ? strdup(named) : NULL;
    if (options->output && !blc_is_written_in_place(options->output))
        return blc_directory_name(options->output);
    char *path;
    if (asprintf(&path, "%s/binlogconv-XXXXXX", blc_temporary_directory()) < 0)
        return NULL;
    if (mkdtemp(path))
        return path;
    free(path);
    return NULL;
}

static blc_status choose_directory(blc_load_files *files, const blc_options *options, blc_report *report)
{
    char *directory = make_directory(options);
    files->directory = directory ? realpath(directory, NULL) : NULL;
    free(directory);
    if (!files->directory)
        return blc_fail_errno(report, options->local_load, "make a directory for the contents of LOAD DATA");
    blc_note(
        report, BLC_NOWHERE,
        "the contents of LOAD DATA are in %s: keep them with the script, and replay it with --local-infile",
        files->directory);
    return BLC_OK;
}

static char *path_for(const blc_load_files *files)
{
    char *path;
    return asprintf(&path, "%s/load-%016" PRIx64 ".data", files->directory, files->checksum) < 0 ? NULL
                                                                                                 : path;
}

static blc_status open_draft(blc_load_files *files, const blc_options *options, blc_report *report)
{
    if (!files->directory)
        BLC_TRY(choose_directory(files, options, report));
    files->checksum = 0;
    files->has_backslash = false;
    char *path = path_for(files);
    blc_status status =
        path ? blc_draft_open(&files->draft, path, S_IRUSR | S_IWUSR, report) : blc_fail_memory(report);
    free(path);
    return status;
}

blc_status blc_load_add_block(blc_load_files *files, const blc_options *options, const blc_event *block,
                              blc_report *report)
{
    if (block->flags & BLC_CUT) {
        blc_draft_discard(&files->draft);
        return BLC_OK;
    }
    if (!files->draft.path)
        BLC_TRY(open_draft(files, options, report));
    files->has_backslash |= blc_bytes_contain(block->data, BLC_LITERAL("\\"));
    files->checksum = crc64_ecma_refl(files->checksum, block->data.data, block->data.size);
    return blc_write_all(files->draft.fd, block->data, files->directory, report);
}

static blc_status publish(blc_load_files *files, blc_dialect dialect, blc_buffer *sql, blc_report *report)
{
    char *path = path_for(files);
    if (!path)
        return blc_fail_memory(report);
    BLC_ADD(sql, "'");
    for (const char *at = path; *at; at++) {
        if (*at == '\'' || (*at == '\\' && !(dialect.sql_mode & BLC_MODE_NO_BACKSLASH_ESCAPES)))
            blc_buffer_add_byte(sql, (uint8_t)*at);
        blc_buffer_add_byte(sql, (uint8_t)*at);
    }
    BLC_ADD(sql, "'");
    free(files->draft.path);
    files->draft.path = path;
    return blc_draft_publish(&files->draft, report);
}

/* Text names a file that mysqlbinlog left in its temporary directory. */
static void look_for_file(const blc_event *statement, blc_token name, blc_report *report)
{
    blc_buffer path = {0};
    blc_token_value(name, statement->session->dialect, &path);
    if (access(blc_buffer_text(&path), F_OK) != 0)
        blc_note(report, blc_event_place(statement),
                 "LOAD DATA reads %s, which is not on this machine; the text lacks its contents, the binary "
                 "log has them",
                 blc_buffer_text(&path));
    blc_buffer_free(&path);
}

static void add_hex_string(blc_buffer *sql, blc_token string, blc_dialect dialect)
{
    blc_buffer value = {0};
    blc_token_value(string, dialect, &value);
    blc_add_hex_literal(sql, blc_buffer_bytes(&value));
    sql->failed |= value.failed;
    blc_buffer_free(&value);
}

/* Appends what follows the name of the file. Servers write the separators with backslash escapes in any mode,
 * and the SET clause as the user did. */
static blc_status add_clauses(blc_buffer *sql, const blc_event *statement, blc_tokenizer tokenizer,
                              bool may_hold_backslash, blc_report *report)
{
    enum { REWRITES_LOADS = 50140 };
    const uint8_t *copied = tokenizer.next;
    uint32_t version = statement->log->version;
    bool respell = tokenizer.dialect.sql_mode & BLC_MODE_NO_BACKSLASH_ESCAPES &&
                   (version == 0 || version >= REWRITES_LOADS);
    tokenizer.dialect.sql_mode &= ~(uint32_t)BLC_MODE_NO_BACKSLASH_ESCAPES;
    for (blc_token word; respell && (word = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END &&
                         word.kind != BLC_TOKEN_STRING;) {
        if (!blc_sql_accept(&tokenizer, "BY"))
            continue;
        blc_token separator = blc_sql_next(&tokenizer);
        if (blc_token_is(word, "ESCAPED") && blc_bytes_equal(separator.text, BLC_LITERAL("'\\\\'")) &&
            may_hold_backslash)
            BLC_TRY(blc_tolerate(report, BLC_ALLOW_LOSSY, blc_event_place(statement),
                                 "LOAD DATA ran under NO_BACKSLASH_ESCAPES, and the log does not say whether "
                                 "a backslash in its file was an escape"));
        if (separator.kind == BLC_TOKEN_STRING && blc_bytes_contain(separator.text, BLC_LITERAL("\\"))) {
            blc_buffer_add(sql, blc_bytes_between(copied, separator.text.data));
            add_hex_string(sql, separator, tokenizer.dialect);
            copied = tokenizer.next;
        }
    }
    blc_buffer_add(sql, blc_bytes_between(copied, tokenizer.end));
    return BLC_OK;
}

blc_status blc_load_name_file(blc_load_files *files, const blc_options *options, const blc_event *statement,
                              blc_buffer *sql, blc_report *report)
{
    blc_tokenizer tokenizer = blc_tokenizer_over(statement->data, statement->session->dialect);
    blc_token name;
    do
        name = blc_sql_next(&tokenizer);
    while (name.kind != BLC_TOKEN_END && name.kind != BLC_TOKEN_STRING);
    if (statement->log->from_text || name.text.size != 2) {
        if (name.kind == BLC_TOKEN_STRING)
            look_for_file(statement, name, report);
        blc_buffer_add(sql, blc_bytes_between(tokenizer.start, tokenizer.next));
        return add_clauses(sql, statement, tokenizer, true, report);
    }
    if (!files->draft.path) /* the file was empty */
        BLC_TRY(open_draft(files, options, report));
    blc_buffer_add(sql, blc_bytes_between(tokenizer.start, name.text.data));
    BLC_TRY(publish(files, tokenizer.dialect, sql, report));
    return add_clauses(sql, statement, tokenizer, files->has_backslash, report);
}

void blc_load_files_free(blc_load_files *files)
{
    blc_draft_discard(&files->draft);
    free(files->directory);
}
