#include "schema/catalog/dump_point.h"

#include "event/log_name.h"

#define MICROSECONDS INT64_C(1000000)

enum { HOUR = 3600, MOST_EAST = 14 * HOUR, MOST_WEST = 12 * HOUR, ZONE_STEP = HOUR / 4 };

static void finalize(void *object)
{
    blc_gtid_set_free(&((blc_dump *)object)->point.gtids);
    blc_gtid_bound_free(&((blc_dump *)object)->gtids);
}

blc_dump *blc_dump_new(const char *path)
{
    blc_dump *dump = blc_object_new(sizeof *dump, finalize);
    if (dump && (dump->point.path = blc_object_copy(dump, blc_bytes_of(path))))
        return dump;
    blc_release(dump);
    return NULL;
}

static int64_t written_at(const struct stat *file)
{
    return file->st_mtim.tv_sec * MICROSECONDS + file->st_mtim.tv_nsec / 1000;
}

void blc_dump_set_time(blc_dump *dump, int64_t first, int64_t last, const struct stat *file, uint64_t size)
{
    /* A file's time may lag the clock by a tick, and a compressor may take a moment to finish. */
    enum { TICK = 1, MOST_DELAY = 5 };
    /* A dump says only when it ended. It is taken to have run no slower than this. */
    enum { SLOWEST_START = 600, SLOWEST_BYTES_A_SECOND = 100000 };
    blc_dump_point *point = &dump->point;
    point->has_time = true;
    point->earliest = last - MOST_EAST;
    point->latest = last + MOST_WEST;
    int64_t written = file ? file->st_mtim.tv_sec : INT64_MIN;
    bool bounds = written >= point->earliest - TICK && written <= point->latest + MOST_DELAY;
    if (bounds) {
        int64_t delay = (written + TICK - point->earliest) % ZONE_STEP - TICK;
        point->latest = written - delay;
        if (delay <= MOST_DELAY)
            point->earliest = point->latest;
    }
    dump->complete = (point->latest + 1) * MICROSECONDS - 1;
    if (bounds && written_at(file) < dump->complete)
        dump->complete = written_at(file);
    int64_t duration =
        (last > first ? last - first : 0) + SLOWEST_START + (int64_t)(size / SLOWEST_BYTES_A_SECOND);
    dump->not_begun = (point->earliest - duration) * MICROSECONDS;
}

void blc_dump_rewind(blc_dump *dump)
{
    const blc_dump_point *point = &dump->point;
    bool placed = point->has_time || point->log_name[0] || point->gtids.count > 0;
    dump->phase = placed ? BLC_AROUND_DUMP : BLC_AFTER_DUMP;
    dump->reached |= !placed;
    blc_gtid_bound_free(&dump->gtids);
}

/* A statement's own time is that of its start, in whole seconds, and a session can set it back. */
void blc_clock_advance(blc_clock *clock, const blc_event *event)
{
    int64_t now = event->time.seconds * MICROSECONDS;
    if (event->kind == BLC_EVENT_LOG_START) {
        clock->transaction = (blc_gtid_event){0};
        clock->in_use = event->log->in_use;
    } else if (event->kind == BLC_EVENT_GTID) {
        memcpy(&clock->transaction, event->data.data, sizeof clock->transaction);
    }
    if (event->kind < BLC_EVENT_LOG_START && clock->transaction.commit_microseconds != 0)
        now = (int64_t)clock->transaction.commit_microseconds;
    /* A relay log's own events have the time of the replica, which is ahead of the changes in it. */
    if (now > clock->microseconds && (event->kind < BLC_EVENT_LOG_START || !event->log->relay))
        clock->microseconds = now;
}

static blc_phase phase_by_position(const blc_dump_point *point, const blc_event *event)
{
    if (!point->log_name[0] || !event->log->name || event->log->relay)
        return BLC_AROUND_DUMP;
    blc_log_name own = blc_log_name_parse(blc_bytes_of(event->log->name));
    blc_log_name dumped = blc_log_name_parse(blc_bytes_of(point->log_name));
    if (!blc_log_names_are_comparable(&own, &dumped))
        return BLC_AROUND_DUMP;
    bool before =
        own.number == dumped.number ? event->position < point->position : own.number < dumped.number;
    return before ? BLC_BEFORE_DUMP : BLC_AFTER_DUMP;
}

static blc_phase phase_of(const blc_dump *dump, const blc_clock *clock, const blc_event *event)
{
    /* Every log has an event at much the same place near its start. */
    enum { LOG_HEAD_SIZE = 512 };
    const blc_dump_point *point = &dump->point;
    const blc_gtid *gtid = &clock->transaction.gtid;
    if (point->gtids.count > 0 && event->kind >= BLC_EVENT_LOG_START)
        return dump->phase; /* a replica's logs may be named like those of the dump's server */
    if (point->gtids.count > 0 && gtid->kind != BLC_GTID_NONE)
        return dump->covers_transaction ? BLC_BEFORE_DUMP : BLC_AFTER_DUMP;
    blc_phase phase = phase_by_position(point, event);
    if (phase != BLC_AROUND_DUMP)
        return phase;
    if (point->has_time && clock->microseconds != 0 && clock->microseconds < dump->not_begun)
        return BLC_BEFORE_DUMP;
    bool at_position =
        !event->log->name && point->position > LOG_HEAD_SIZE && event->position == point->position;
    return at_position || (point->has_time && clock->microseconds > dump->complete) ? BLC_AFTER_DUMP
                                                                                    : BLC_AROUND_DUMP;
}

/* Where the log's last second is also the dump's, the times of the two files tell which was later. */
static bool ends_after(const blc_dump *dump, const blc_clock *clock, const blc_log *log)
{
    struct stat file;
    return dump->point.has_time && clock->microseconds / MICROSECONDS == dump->complete / MICROSECONDS &&
           (stat(log->path, &file) != 0 || written_at(&file) >= dump->complete);
}

static blc_status follow_gtids(blc_dump *dump, const blc_clock *clock, const blc_event *event,
                               blc_report *report)
{
    blc_gtid lacking;
    if (dump->gtids.set.count == 0)
        BLC_TRY(blc_gtid_bound_init(&dump->gtids, &dump->point.gtids, report));
    if (event->kind == BLC_EVENT_GTID)
        dump->covers_transaction = blc_gtid_bound_pass(&dump->gtids, &clock->transaction.gtid);
    return event->kind == BLC_EVENT_PREVIOUS_GTIDS && event->log->mariadb
               ? blc_gtid_bound_take_list(&dump->gtids, event->data, &lacking, report)
               : BLC_OK;
}

blc_status blc_dump_advance(blc_dump *dump, const blc_clock *clock, const blc_event *event,
                            blc_report *report)
{
    if (dump->phase == BLC_AFTER_DUMP)
        return BLC_OK;
    if (dump->point.gtids.count > 0)
        BLC_TRY(follow_gtids(dump, clock, event, report));
    dump->phase = phase_of(dump, clock, event);
    dump->reached |= dump->phase == BLC_AFTER_DUMP;
    if (event->kind >= BLC_EVENT_ROTATE && phase_by_position(&dump->point, event) == BLC_AFTER_DUMP)
        dump->reached = true;
    if (event->kind == BLC_EVENT_LOG_END && dump->phase == BLC_AROUND_DUMP)
        dump->reached |= ends_after(dump, clock, event->log);
    return BLC_OK;
}
