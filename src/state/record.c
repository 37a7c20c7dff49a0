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

#define LINE_START "binlogconv-done 1 "

enum { FIELD_SIZE = 16 + 1, LINE_SIZE = sizeof LINE_START - 1 + 3 * FIELD_SIZE, BLOCK_SIZE = 128 << 10 };

static int compare_outcomes(const void *left, const void *right)
{
    const blc_outcome *a = left, *b = right;
    return (a->causes > b->causes) - (a->causes < b->causes);
}

static blc_status read_lines(blc_ledger *ledger, FILE *file, blc_report *report)
{
    char line[LINE_SIZE + 1];
    while (fgets(line, sizeof line, file)) {
        ledger->torn = !strchr(line, '\n');
        if (strlen(line) != LINE_SIZE || !blc_bytes_start_with(blc_bytes_of(line), BLC_LITERAL(LINE_START)))
            continue;
        if (!BLC_ARRAY_GROW(ledger->outcomes, ledger->count, ledger->capacity))
            return blc_fail_memory(report);
        blc_outcome *outcome = &ledger->outcomes[ledger->count++];
        char *next = line + strlen(LINE_START);
        outcome->causes = strtoull(next, &next, 16);
        outcome->size = strtoull(next, &next, 16);
        outcome->sum = strtoull(next, &next, 16);
    }
    if (ledger->count > 1)
        qsort(ledger->outcomes, ledger->count, sizeof *ledger->outcomes, compare_outcomes);
    return ferror(file) ? blc_fail_errno(report, ledger->path, "read") : BLC_OK;
}

blc_status blc_ledger_open(blc_ledger *ledger, const char *directory, blc_report *report)
{
    char *path;
    if (asprintf(&path, "%s/" BLC_LEDGER_NAME, directory) < 0)
        return blc_fail_memory(report);
    *ledger = (blc_ledger){
        .path = path,
        .fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR),
    };
    FILE *file = ledger->fd >= 0 ? fopen(path, "re") : NULL;
    if (!file)
        return blc_fail_errno(report, path, "open");
    blc_status status = read_lines(ledger, file, report);
    (void)fclose(file);

    /* Every run holds a shared lock, so one that gets the lock to itself is alone. */
    if (flock(ledger->fd, LOCK_EX | LOCK_NB) == 0)
        blc_remove_drafts(directory, BLC_ANY_PROCESS);
    (void)flock(ledger->fd, LOCK_SH);
    return status;
}

static const blc_outcome *find(const blc_ledger *ledger, uint64_t causes)
{
    const blc_outcome key = {.causes = causes};
    return ledger->count > 0 ? bsearch(&key, ledger->outcomes, ledger->count, sizeof key, compare_outcomes)
                             : NULL;
}

static bool has_sum(int fd, uint64_t wanted)
{
    uint8_t *block = malloc(BLOCK_SIZE);
    uint64_t sum = 0;
    ssize_t size = -1;
    while (block && (size = read(fd, block, BLOCK_SIZE)) > 0)
        sum = blc_sum_bytes(sum, (blc_bytes){block, (size_t)size});
    free(block);
    return size == 0 && sum == wanted;
}

bool blc_ledger_confirms(const blc_ledger *ledger, uint64_t causes, const char *path)
{
    struct stat file;
    const blc_outcome *known = find(ledger, causes);
    if (!known || lstat(path, &file) != 0 || !S_ISREG(file.st_mode) || (uint64_t)file.st_size != known->size)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool same = has_sum(fd, known->sum);
    (void)close(fd);
    return same;
}

blc_status blc_ledger_add(blc_ledger *ledger, blc_outcome outcome, blc_report *report)
{
    const blc_outcome *known = find(ledger, outcome.causes);
    if (known && known->size == outcome.size && known->sum == outcome.sum)
        return BLC_OK;
    char line[1 + LINE_SIZE + 1];
    (void)snprintf(line, sizeof line, "%s" LINE_START "%016" PRIx64 " %016" PRIx64 " %016" PRIx64 "\n",
                   ledger->torn ? "\n" : "", outcome.causes, outcome.size, outcome.sum);
    ledger->torn = false;
    return blc_write_all(ledger->fd, blc_bytes_of(line), ledger->path, report);
}

void blc_ledger_close(blc_ledger *ledger)
{
    if (ledger->path && ledger->fd >= 0)
        (void)close(ledger->fd);
    free(ledger->path);
    free(ledger->outcomes);
    *ledger = (blc_ledger){0};
}
