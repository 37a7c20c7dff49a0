/* The summary for a person. Names from the log come last on their lines, where their width moves nothing. */
#include "output/summary/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/calendar.h"
#include "event/place.h"
#include "output/readable/words.h"

enum {
    SHOWN_SOURCES = 3,
    SHOWN_TALLIES = 8,
    SHOWN_TRANSACTIONS = 3,
    SHOWN_DEFINITIONS = 5,
    SHOWN_SQL = 56, /* characters */
    CHART_HEIGHT = 4,
    SHARE_WIDTH = 10,
    EIGHTHS = 8,
    DAY = 86400,
};

typedef struct screen {
    blc_buffer *out;
    const blc_summary *summary;
    const char *bold, *dim, *accent, *alert, *plain; /* terminal attributes, or "" */
    bool one_day;
} screen;

/* Returned by value, so that one can be an argument of printf. */
typedef struct phrase {
    char text[48];
} phrase;

static phrase spell_count(uint64_t count)
{
    phrase result;
    *blc_put_count(result.text, count) = '\0';
    return result;
}

static phrase spell_things(uint64_t count, const char *noun)
{
    phrase result;
    snprintf(result.text, sizeof result.text, "%.26s %s%s", spell_count(count).text, noun,
             count == 1 ? "" : "s");
    return result;
}

static phrase spell_bytes(uint64_t bytes)
{
    phrase result;
    const char *unit = "KMGTPE";
    double tenths = (double)bytes * 10 / 1024;
    for (; tenths >= 9999.5; unit++)
        tenths /= 1024;
    unsigned rounded = (unsigned)(tenths + 0.5);
    if (bytes < 1024)
        snprintf(result.text, sizeof result.text, "%" PRIu64 " B", bytes);
    else
        snprintf(result.text, sizeof result.text, "%u.%u %ciB", rounded / 10, rounded % 10, *unit);
    return result;
}

/* In its two largest units. */
static phrase spell_duration(uint32_t seconds)
{
    static const struct {
        uint32_t seconds;
        char name[4];
    } units[] = {{DAY, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    size_t unit = 0;
    while (units[unit].seconds > 1 && seconds < units[unit].seconds)
        unit++;
    uint32_t whole = seconds / units[unit].seconds;
    uint32_t rest = units[unit].seconds > 1 ? seconds % units[unit].seconds / units[unit + 1].seconds : 0;
    phrase result;
    if (rest > 0)
        snprintf(result.text, sizeof result.text, "%" PRIu32 " %s %" PRIu32 " %s", whole, units[unit].name,
                 rest, units[unit + 1].name);
    else
        snprintf(result.text, sizeof result.text, "%" PRIu32 " %s", whole, units[unit].name);
    return result;
}

static phrase spell_time(uint32_t time, bool with_date)
{
    enum { DATE_SIZE = 10, CLOCK_SIZE = 8 };
    char iso[BLC_NUMBER_SIZE];
    blc_put_iso_time(iso, time);
    phrase result;
    snprintf(result.text, sizeof result.text, "%.*s%s%.*s", with_date ? DATE_SIZE : 0, iso,
             with_date ? " " : "", CLOCK_SIZE, iso + DATE_SIZE + 1);
    return result;
}

static phrase spell_moment(const screen *self, uint32_t time)
{
    return spell_time(time, !self->one_day);
}

/* The share of `scale`, rounded. */
static unsigned scaled(uint64_t part, uint64_t whole, unsigned scale)
{
    return whole == 0 ? 0 : part >= whole ? scale : (unsigned)((double)part / (double)whole * scale + 0.5);
}

static void add_label(const screen *self, const char *label)
{
    blc_buffer_printf(self->out, "%s%-10s%s", self->bold, label, self->plain);
}

static void add_title(const screen *self, const char *title)
{
    blc_buffer_printf(self->out, "\n%s%s%s", self->bold, title, self->plain);
}

static void add_log(const screen *self, const blc_log *log)
{
    blc_buffer_add_masked(self->out, blc_bytes_of(log->name ? log->name : log->path));
}

static void add_table(const screen *self, const blc_table_figures *table)
{
    blc_buffer_add_masked(self->out, blc_bytes_of(table->database));
    blc_buffer_add_text(self->out, table->database[0] ? "." : "");
    blc_buffer_add_masked(self->out, blc_bytes_of(table->name));
}

static void add_more(const screen *self, size_t count, bool overflowed)
{
    if (count > SHOWN_SOURCES)
        blc_buffer_printf(self->out, " and %s%zu more", overflowed ? "over " : "", count - SHOWN_SOURCES);
    BLC_ADD(self->out, "\n");
}

static void add_servers(const screen *self)
{
    const blc_summary *summary = self->summary;
    add_label(self, "Servers");
    for (size_t i = 0; i < summary->server_count && i < SHOWN_SOURCES; i++) {
        const blc_server_figures *server = &summary->servers[i];
        blc_buffer_printf(self->out, "%sid %" PRIu32, i ? ", " : "", server->id);
        if (server->version[0]) {
            BLC_ADD(self->out, " (");
            blc_buffer_add_masked(self->out, blc_bytes_of(server->version));
            BLC_ADD(self->out, ")");
        }
    }
    add_more(self, summary->server_count, summary->more_servers);
}

static void add_gtid_range(const screen *self, const blc_gtid *first, const blc_gtid *last)
{
    char text[BLC_GTID_TEXT_SIZE + 1];
    bool one_source = blc_gtids_share_source(first, last);
    *blc_put_gtid(text, first) = '\0';
    blc_buffer_add_text(self->out, text);
    *blc_put_gtid(text, last) = '\0';
    if (one_source && last->kind == BLC_GTID_MYSQL && last->number > first->number)
        blc_buffer_printf(self->out, "-%" PRIu64, last->number);
    else if (!one_source || last->number != first->number)
        blc_buffer_printf(self->out, " to %s", text);
}

static void add_gtids(const screen *self)
{
    const blc_summary *summary = self->summary;
    add_label(self, "GTIDs");
    if (summary->gtid_count == 0)
        BLC_ADD(self->out, "none");
    for (size_t i = 0; i < summary->gtid_count && i < SHOWN_SOURCES; i++) {
        const blc_gtid_figures *source = &summary->gtids[i];
        uint64_t span = source->highest.number - source->lowest.number;
        blc_buffer_add_text(self->out, i ? "\n          " : "");
        add_gtid_range(self, &source->lowest, &source->highest);
        if (source->transactions <= span)
            blc_buffer_printf(self->out, " (%s of them)", spell_count(source->transactions).text);
    }
    add_more(self, summary->gtid_count, summary->more_gtids);
}

static void add_changes(const screen *self)
{
    const blc_summary *summary = self->summary;
    const blc_tally *tallies = summary->tallies;
    uint64_t statements = tallies[BLC_TALLY_STATEMENT].count;
    if (blc_summary_rows(summary) + summary->rolled_back_rows > 0 || statements == 0) {
        add_label(self, "Rows");
        blc_buffer_printf(
            self->out, "%s inserted, %s updated, %s deleted", spell_count(tallies[BLC_OP_INSERT].count).text,
            spell_count(tallies[BLC_OP_UPDATE].count).text, spell_count(tallies[BLC_OP_DELETE].count).text);
        if (summary->rolled_back_rows > 0)
            blc_buffer_printf(self->out, ", %s rolled back", spell_count(summary->rolled_back_rows).text);
        BLC_ADD(self->out, "\n");
    }
    if (statements > 0) {
        add_label(self, "Changes");
        blc_buffer_printf(self->out, "%s, logged without rows\n", spell_things(statements, "statement").text);
    }
}

static void add_overview(const screen *self)
{
    const blc_summary *summary = self->summary;
    blc_buffer *out = self->out;
    add_label(self, summary->log_count > 1 ? "Logs" : "Log");
    add_log(self, summary->first_log);
    if (summary->log_count > 1) {
        BLC_ADD(out, " to ");
        add_log(self, summary->last_log);
        blc_buffer_printf(out, " (%s)", spell_things(summary->log_count, "log").text);
    }
    BLC_ADD(out, "\n");
    if (summary->last_time != 0) {
        add_label(self, "Time");
        blc_buffer_printf(out, "%s to %s UTC (%s)\n", spell_time(summary->first_time, true).text,
                          spell_moment(self, summary->last_time).text,
                          spell_duration(summary->last_time - summary->first_time).text);
    }
    add_servers(self);
    add_gtids(self);
    add_label(self, "Size");
    blc_buffer_printf(out, "%s in %s", spell_bytes(summary->bytes).text,
                      spell_things(summary->transactions, "transaction").text);
    if (summary->unchanged_bytes > 0)
        blc_buffer_printf(out, "; %s (%u%%) is unchanged columns", spell_bytes(summary->unchanged_bytes).text,
                          scaled(summary->unchanged_bytes, summary->bytes, 100));
    BLC_ADD(out, "\n");
    add_changes(self);
}

/* One of nine glyphs, from empty to full: `eighths` less those of the cells before. */
static const char *glyph(const char (*glyphs)[4], unsigned eighths, unsigned cell)
{
    unsigned before = cell * EIGHTHS;
    return glyphs[eighths <= before ? 0 : eighths - before > EIGHTHS ? EIGHTHS : eighths - before];
}

static void add_chart_line(const screen *self, unsigned line, unsigned bar_width, uint64_t peak)
{
    static const char glyphs[][4] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const blc_activity *activity = &self->summary->activity;
    blc_buffer *out = self->out;
    blc_buffer_printf(out, "  %s", self->accent);
    size_t inked = out->size;
    for (unsigned x = 0; x < activity->count * bar_width; x++) {
        uint64_t bytes = activity->buckets[x / bar_width].bytes;
        unsigned height = scaled(bytes, peak, CHART_HEIGHT * EIGHTHS);
        bool gap = bar_width > 2 && (x + 1) % bar_width == 0;
        const char *cell = glyph(glyphs, gap ? 0 : height > 0 ? height : bytes > 0, line);
        blc_buffer_add_text(out, cell);
        inked = cell[0] == ' ' ? inked : out->size;
    }
    out->size = inked;
    blc_buffer_printf(out, "%s\n", self->plain);
}

static void add_activity(const screen *self)
{
    const blc_activity *activity = &self->summary->activity;
    if (activity->count < 2)
        return;
    uint32_t peak = 0;
    for (uint32_t i = 1; i < activity->count; i++)
        peak = activity->buckets[i].bytes > activity->buckets[peak].bytes ? i : peak;
    add_title(self, "Activity");
    blc_buffer_printf(self->out, "  bytes in each %s; the peak is %s at %s\n",
                      spell_duration(activity->width).text, spell_bytes(activity->buckets[peak].bytes).text,
                      spell_moment(self, activity->start + peak * activity->width).text);
    unsigned bar_width = BLC_ACTIVITY_BUCKETS / activity->count;
    for (unsigned line = CHART_HEIGHT; line-- > 0;)
        add_chart_line(self, line, bar_width, activity->buckets[peak].bytes);
    phrase first = spell_moment(self, activity->start);
    phrase last = spell_moment(self, activity->start + (activity->count - 1) * activity->width);
    int width = (int)(activity->count * bar_width - (bar_width > 2) - strlen(first.text) - 1);
    blc_buffer_printf(self->out, "  %s%s %*s%s\n", self->dim, first.text, width, last.text, self->plain);
}

typedef struct tally_line {
    const blc_table_figures *table;
    size_t kind;
    uint64_t bytes;
} tally_line;

static void add_tally(const screen *self, tally_line line)
{
    static const char glyphs[][4] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    blc_buffer *out = self->out;
    blc_buffer_printf(out, "  %9s %3u%% %s", spell_bytes(line.bytes).text,
                      scaled(line.bytes, self->summary->bytes, 100), self->accent);
    for (unsigned cell = 0; cell < SHARE_WIDTH; cell++)
        blc_buffer_add_text(
            out, glyph(glyphs, scaled(line.bytes, self->summary->bytes, SHARE_WIDTH * EIGHTHS), cell));
    blc_buffer_printf(out, "%s %13s  %s%-9s%s  %9s  ", self->plain,
                      spell_count(line.table->tallies[line.kind].count).text,
                      line.kind == BLC_OP_DELETE ? self->alert : "", blc_tally_names[line.kind], self->plain,
                      line.kind == BLC_OP_UPDATE ? spell_bytes(line.table->unchanged_bytes).text : "");
    add_table(self, line.table);
    BLC_ADD(out, "\n");
}

static void add_tables(const screen *self)
{
    tally_line lines[SHOWN_TALLIES + 1];
    size_t count = 0;
    uint64_t bytes_left = 0;
    for (const blc_table_figures *table = self->summary->tables; table; table = table->hh.next) {
        for (size_t kind = 0; kind < BLC_TALLY_KINDS; kind++) {
            tally_line line = {table, kind, table->tallies[kind].bytes};
            if (table->tallies[kind].count == 0)
                continue;
            size_t place = count < SHOWN_TALLIES ? count : SHOWN_TALLIES;
            for (; place > 0 && lines[place - 1].bytes < line.bytes; place--)
                lines[place] = lines[place - 1];
            lines[place] = line;
            bytes_left += line.bytes;
            count++;
        }
    }
    if (count == 0)
        return;
    add_title(self, "Tables");
    blc_buffer_printf(self->out, "%s%5s %-15s %13s  %-9s  %9s  %s%s\n", self->dim, "", "", "count", "change",
                      "unchanged", "table", self->plain);
    for (size_t i = 0; i < count && i < SHOWN_TALLIES; i++) {
        add_tally(self, lines[i]);
        bytes_left -= lines[i].bytes;
    }
    if (count > SHOWN_TALLIES)
        blc_buffer_printf(self->out, "  %s%9s %3u%% in %s more, which --format=summary-json lists%s\n",
                          self->dim, spell_bytes(bytes_left).text,
                          scaled(bytes_left, self->summary->bytes, 100),
                          spell_count(count - SHOWN_TALLIES).text, self->plain);
}

static blc_log_place_text spell_place(const blc_log *log, uint64_t position)
{
    return blc_spell_log_place(log->name, position);
}

static int widen(int width, const char *text)
{
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static void add_ranking(const screen *self, const char *title, const blc_ranking *ranking)
{
    int time_width = (int)strlen(spell_moment(self, 0).text), width = sizeof "start" - 1;
    size_t count = 0;
    for (; count < SHOWN_TRANSACTIONS && ranking->scores[count] > 0; count++) {
        const blc_transaction_info *info = &ranking->places[count].info;
        width = widen(width, spell_place(info->log, info->end_position).text);
    }
    if (count == 0)
        return;
    blc_buffer_printf(self->out, "\n%s%-23s%s%s %11s  %-*s  %-*s  %s%s\n", self->bold, title, self->plain,
                      self->dim, "rows", time_width, "began", width, "start", "end", self->plain);
    for (size_t i = 0; i < count; i++) {
        const blc_transaction_figures *figures = &ranking->places[i];
        const blc_transaction_info *info = &figures->info;
        blc_buffer_printf(self->out, "  %9s %11s %11s  %s  %-*s  %-*s", spell_bytes(figures->bytes).text,
                          spell_duration(blc_figures_seconds(figures)).text,
                          figures->rows ? spell_count(figures->rows).text : "-",
                          spell_moment(self, info->first_time).text, width,
                          spell_place(info->log, info->position).text, figures->table ? width : 0,
                          spell_place(info->log, info->end_position).text);
        if (figures->table) {
            BLC_ADD(self->out, "  ");
            add_table(self, figures->table);
        }
        BLC_ADD(self->out, "\n");
    }
}

static void add_logs(const screen *self)
{
    const blc_summary *summary = self->summary;
    if (summary->read_log_count < 2)
        return;
    bool spans_days = false;
    for (size_t i = 0; i < summary->read_log_count; i++)
        spans_days |= summary->logs[i].first_time / DAY != summary->logs[i].last_time / DAY;
    add_title(self, "Each log");
    BLC_ADD(self->out, "  its first and last commit (UTC), transactions, size and GTIDs\n");
    for (size_t i = 0; i < summary->read_log_count; i++) {
        const blc_log_figures *log = &summary->logs[i];
        BLC_ADD(self->out, "  ");
        add_log(self, log->log);
        if (log->last_time != 0)
            blc_buffer_printf(self->out, "  %s to %s", spell_time(log->first_time, true).text,
                              spell_time(log->last_time, spans_days).text);
        if (log->transactions == 0)
            BLC_ADD(self->out, "  no transactions");
        else
            blc_buffer_printf(self->out, " %11s %10s", spell_count(log->transactions).text,
                              spell_bytes(log->bytes).text);
        if (log->first_gtid.kind != BLC_GTID_NONE) {
            BLC_ADD(self->out, "  ");
            add_gtid_range(self, &log->first_gtid, &log->last_gtid);
        }
        BLC_ADD(self->out, "\n");
    }
}

static void add_definition(const screen *self, const blc_definition_figures *figures, int width)
{
    const char *sql = figures->sql;
    int size = 0;
    for (int shown = 0; sql[size] && ((sql[size] & 0xc0) == 0x80 || shown++ < SHOWN_SQL);)
        size++;
    bool destroys = strncasecmp(sql, "DROP ", 5) == 0 || strncasecmp(sql, "TRUNCATE ", 9) == 0;
    blc_buffer_printf(self->out, "  %s  %-*s  ", spell_moment(self, figures->time).text, width,
                      spell_place(figures->log, figures->position).text);
    blc_buffer_printf(self->out, "%s%.*s%s%s\n", destroys ? self->alert : "", size, sql,
                      sql[size] || figures->cut ? "…" : "", self->plain);
}

static void add_definitions(const screen *self)
{
    uint64_t count = self->summary->definition_count;
    uint64_t first = count > SHOWN_DEFINITIONS ? count - SHOWN_DEFINITIONS : 0;
    add_title(self, "DDL");
    if (count == 0)
        BLC_ADD(self->out, "  none\n");
    else
        blc_buffer_printf(self->out, "  %s%s, by time and place\n", first > 0 ? "the last of " : "",
                          spell_things(count, "statement").text);
    int width = 0;
    for (uint64_t number = first; number < count; number++) {
        const blc_definition_figures *figures = &self->summary->definitions[number % BLC_SUMMARY_DEFINITIONS];
        width = widen(width, spell_place(figures->log, figures->position).text);
    }
    for (uint64_t number = first; number < count; number++)
        add_definition(self, &self->summary->definitions[number % BLC_SUMMARY_DEFINITIONS], width);
}

void blc_summary_add_screen(blc_buffer *out, const blc_summary *summary, bool colour)
{
    const screen self = {
        .out = out,
        .summary = summary,
        .bold = colour ? "\033[1m" : "",
        .dim = colour ? "\033[2m" : "",
        .accent = colour ? "\033[36m" : "",
        .alert = colour ? "\033[31m" : "",
        .plain = colour ? "\033[0m" : "",
        .one_day = summary->first_time / DAY == summary->last_time / DAY,
    };
    if (summary->transactions == 0) {
        BLC_ADD(out, "No transactions.\n");
        return;
    }
    add_overview(&self);
    add_logs(&self);
    add_activity(&self);
    add_tables(&self);
    add_ranking(&self, "Largest transactions", &summary->largest);
    add_ranking(&self, "Longest transactions", &summary->longest);
    add_definitions(&self);
}
