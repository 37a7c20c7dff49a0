#include "output/load_files.h"

#include <errno.h>
#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A new string with the directory that the options ask for, which exists; or NULL. */
static char *make_directory(const blc_options *options)
{
    struct stat output;
    const char *named = options->local_load ? options->local_load : options->output_dir;
    if (named)
        return mkdir(named, S_IRWXU) == 0 || errno == EEXIST ? strdup(named) : NULL;
    if (options->output && (stat(options->output, &output) != 0 || S_ISREG(output.st_mode)))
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
        blc_buffer_add(sql, statement->data);
        return BLC_OK;
    }
    if (!files->draft.path) /* the file was empty */
        BLC_TRY(open_draft(files, options, report));
    blc_buffer_add(sql, blc_bytes_between(tokenizer.start, name.text.data));
    BLC_TRY(publish(files, tokenizer.dialect, sql, report));
    blc_buffer_add(sql, blc_bytes_between(tokenizer.next, tokenizer.end));
    return BLC_OK;
}

void blc_load_files_free(blc_load_files *files)
{
    blc_draft_discard(&files->draft);
    free(files->directory);
}
