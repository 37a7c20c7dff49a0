#include "state/record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/checksum.h"
#include "base/file.h"

#define LINE_START "binlogconv-done "

enum {
    FIELD_COUNT = sizeof(blc_outcome) / sizeof(uint64_t),
    FIELD_SIZE = 1 + 16,
    HEAD_SIZE = sizeof LINE_START, /* with the version */
    LINE_SIZE = HEAD_SIZE + FIELD_COUNT * FIELD_SIZE + 1,
    BLOCK_SIZE = 128 << 10,
};

static int compare_sizes(const void *left, const void *right)
{
    const blc_outcome *a = left, *b = right;
    return (a->size > b->size) - (a->size < b->size);
}

static bool parse_line(const char *line, blc_outcome *outcome)
{
    uint64_t fields[FIELD_COUNT] = {0};
    size_t count = blc_bytes_start_with(blc_bytes_of(line), BLC_LITERAL(LINE_START "2 "))   ? FIELD_COUNT
                   : blc_bytes_start_with(blc_bytes_of(line), BLC_LITERAL(LINE_START "1 ")) ? 3
                                                                                            : 0;
    if (count == 0 || strlen(line) != HEAD_SIZE + count * FIELD_SIZE + 1)
        return false;
    for (size_t i = 0; i < count; i++)
        fields[i] = strtoull(line + HEAD_SIZE + i * FIELD_SIZE, NULL, 16);
    memcpy(outcome, fields, sizeof fields);
    return true;
}

static blc_status read_lines(blc_dir_record *record, FILE *file, blc_report *report)
{
    char line[LINE_SIZE + 1];
    while (fgets(line, sizeof line, file)) {
        record->torn = !strchr(line, '\n');
        if (!BLC_ARRAY_GROW(record->outcomes, record->count, record->capacity))
            return blc_fail_memory(report);
        record->count += parse_line(line, &record->outcomes[record->count]);
    }
    if (record->count > 1)
        qsort(record->outcomes, record->count, sizeof *record->outcomes, compare_sizes);
    return ferror(file) ? blc_fail_errno(report, record->path, "read") : BLC_OK;
}

blc_status blc_dir_record_open(blc_dir_record *record, const char *directory, blc_report *report)
{
    char *path;
    if (asprintf(&path, "%s/" BLC_RECORD_NAME, directory) < 0)
        return blc_fail_memory(report);
    *record = (blc_dir_record){
        .path = path,
        .fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR),
    };
    FILE *file = record->fd >= 0 ? fopen(path, "re") : NULL;
    if (!file)
        return blc_fail_errno(report, path, "open");
    blc_status status = read_lines(record, file, report);
    (void)fclose(file);

    /* Every run holds a shared lock, so one that gets the lock to itself is alone. */
    if (flock(record->fd, LOCK_EX | LOCK_NB) == 0)
        blc_remove_drafts(directory, BLC_ANY_PROCESS);
    (void)flock(record->fd, LOCK_SH);
    return status;
}

/* The index of the first outcome of that size, or the number of outcomes. */
static size_t first_of_size(const blc_dir_record *record, uint64_t size)
{
    const blc_outcome key = {.size = size};
    const blc_outcome *found =
        record->count > 0 ? bsearch(&key, record->outcomes, record->count, sizeof key, compare_sizes) : NULL;
    while (found && found > record->outcomes && found[-1].size == size)
        found--;
    return found ? (size_t)(found - record->outcomes) : record->count;
}

static bool sum_file(const char *path, uint64_t *sum)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    uint8_t *block = malloc(BLOCK_SIZE);
    ssize_t size = -1;
    while (block && (size = read(fd, block, BLOCK_SIZE)) > 0)
        *sum = blc_sum_bytes(*sum, (blc_bytes){block, (size_t)size});
    free(block);
    (void)close(fd);
    return size == 0;
}

/* How well an outcome stands for the wanted one: 0 if not at all. */
static int likeness(const blc_outcome *known, const blc_outcome *wanted)
{
    if (wanted->causes != 0 && known->causes == wanted->causes)
        return 4;
    if (known->log != wanted->log)
        return 0;
    return 1 + (known->options == wanted->options) + (known->own_causes == wanted->own_causes);
}

const blc_outcome *blc_dir_record_find(const blc_dir_record *record, const blc_outcome *wanted,
                                       const char *path)
{
    struct stat file;
    uint64_t sum = 0;
    if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    size_t at = first_of_size(record, (uint64_t)file.st_size);
    if (at == record->count || !sum_file(path, &sum))
        return NULL;
    const blc_outcome *best = NULL;
    for (; at < record->count && record->outcomes[at].size == (uint64_t)file.st_size; at++) {
        const blc_outcome *known = &record->outcomes[at];
        if (known->sum == sum && likeness(known, wanted) > (best ? likeness(best, wanted) : 0))
            best = known;
    }
    return best;
}

blc_status blc_dir_record_add(blc_dir_record *record, const blc_outcome *outcome, blc_report *report)
{
    for (size_t at = first_of_size(record, outcome->size);
         at < record->count && record->outcomes[at].size == outcome->size; at++)
        if (memcmp(&record->outcomes[at], outcome, sizeof *outcome) == 0)
            return BLC_OK;
    uint64_t fields[FIELD_COUNT];
    memcpy(fields, outcome, sizeof fields);
    blc_buffer line = {0};
    blc_buffer_add_text(&line, record->torn ? "\n" LINE_START "2" : LINE_START "2");
    for (size_t i = 0; i < FIELD_COUNT; i++)
        blc_buffer_printf(&line, " %016" PRIx64, fields[i]);
    BLC_ADD(&line, "\n");
    record->torn = false;
    blc_status status = line.failed
                            ? blc_fail_memory(report)
                            : blc_write_all(record->fd, blc_buffer_bytes(&line), record->path, report);
    blc_buffer_free(&line);
    return status;
}

void blc_dir_record_close(blc_dir_record *record)
{
    if (record->path && record->fd >= 0)
        (void)close(record->fd);
    free(record->path);
    free(record->outcomes);
    *record = (blc_dir_record){0};
}
