/* The summary as one JSON object. Each value is added with the text that comes before it. */
#include "output/summary/summary.h"

#include "base/calendar.h"
#include "base/number.h"
#include "value/json.h"

enum { FORMAT_VERSION = 1 };

static void add_number(blc_buffer *out, const char *before, uint64_t number)
{
    blc_buffer_add_text(out, before);
    blc_buffer_add_unsigned(out, number);
}

static void add_flag(blc_buffer *out, const char *before, bool flag)
{
    blc_buffer_printf(out, "%s%s", before, flag ? "true" : "false");
}

/* Null for a text that is NULL or empty. */
static void add_text(blc_buffer *out, const char *before, const char *text)
{
    blc_buffer_add_text(out, before);
    if (text && text[0])
        blc_json_add_string(out, blc_bytes_of(text));
    else
        BLC_ADD(out, "null");
}

static void add_time(blc_buffer *out, const char *before, uint32_t time)
{
    char text[BLC_NUMBER_SIZE + 1];
    *blc_put_iso_time(text, time) = '\0';
    add_text(out, before, time ? text : NULL);
}

static void add_gtid(blc_buffer *out, const char *before, const blc_gtid *gtid)
{
    char text[BLC_GTID_TEXT_SIZE + 1];
    *(gtid->kind == BLC_GTID_NONE ? text : blc_put_gtid(text, gtid)) = '\0';
    add_text(out, before, text);
}

static void start_item(blc_buffer *out, bool first)
{
    blc_buffer_add_text(out, first ? "{" : ",{");
}

static void add_tallies(blc_buffer *out, const blc_tally *tallies)
{
    for (size_t kind = 0; kind < BLC_TALLY_KINDS; kind++) {
        blc_buffer_printf(out, ",\"%s\":{", blc_tally_names[kind]);
        add_number(out, kind == BLC_TALLY_STATEMENT ? "\"count\":" : "\"rows\":", tallies[kind].count);
        add_number(out, ",\"bytes\":", tallies[kind].bytes);
        BLC_ADD(out, "}");
    }
}

static void add_sources(blc_buffer *out, const blc_summary *summary)
{
    BLC_ADD(out, ",\"servers\":[");
    for (size_t i = 0; i < summary->server_count; i++) {
        start_item(out, i == 0);
        add_number(out, "\"server_id\":", summary->servers[i].id);
        add_text(out, ",\"version\":", summary->servers[i].version);
        add_number(out, ",\"transactions\":", summary->servers[i].transactions);
        BLC_ADD(out, "}");
    }
    add_flag(out, "],\"more_servers\":", summary->more_servers);
    BLC_ADD(out, ",\"gtids\":[");
    for (size_t i = 0; i < summary->gtid_count; i++) {
        start_item(out, i == 0);
        add_gtid(out, "\"first\":", &summary->gtids[i].lowest);
        add_gtid(out, ",\"last\":", &summary->gtids[i].highest);
        add_number(out, ",\"transactions\":", summary->gtids[i].transactions);
        BLC_ADD(out, "}");
    }
    add_flag(out, "],\"more_gtids\":", summary->more_gtids);
}

static void add_logs(blc_buffer *out, const blc_summary *summary)
{
    BLC_ADD(out, ",\"files\":[");
    for (size_t i = 0; i < summary->read_log_count; i++) {
        const blc_log_figures *log = &summary->logs[i];
        start_item(out, i == 0);
        add_text(out, "\"file\":", log->log->name);
        add_time(out, ",\"first_commit\":", log->first_time);
        add_time(out, ",\"last_commit\":", log->last_time);
        add_gtid(out, ",\"first_gtid\":", &log->first_gtid);
        add_gtid(out, ",\"last_gtid\":", &log->last_gtid);
        add_number(out, ",\"transactions\":", log->transactions);
        add_number(out, ",\"bytes\":", log->bytes);
        BLC_ADD(out, "}");
    }
    BLC_ADD(out, "]");
}

static void add_tables(blc_buffer *out, const blc_table_figures *tables)
{
    BLC_ADD(out, ",\"tables\":[");
    for (const blc_table_figures *table = tables; table; table = table->hh.next) {
        start_item(out, table == tables);
        add_text(out, "\"db\":", table->database);
        add_text(out, ",\"table\":", table->name);
        add_number(out, ",\"bytes\":", table->bytes);
        add_number(out, ",\"unchanged_bytes\":", table->unchanged_bytes);
        add_tallies(out, table->tallies);
        BLC_ADD(out, "}");
    }
    BLC_ADD(out, "]");
}

static void add_ranking(blc_buffer *out, const char *name, const blc_ranking *ranking)
{
    blc_buffer_printf(out, ",\"%s\":[", name);
    for (size_t i = 0; i < BLC_SUMMARY_RANKED && ranking->scores[i] > 0; i++) {
        const blc_transaction_figures *figures = &ranking->places[i];
        start_item(out, i == 0);
        add_text(out, "\"file\":", figures->info.log->name);
        add_number(out, ",\"pos\":", figures->info.position);
        add_number(out, ",\"end_pos\":", figures->info.end_position);
        add_time(out, ",\"time\":", figures->info.first_time);
        add_gtid(out, ",\"gtid\":", &figures->info.id.gtid);
        add_number(out, ",\"seconds\":", blc_figures_seconds(figures));
        add_number(out, ",\"bytes\":", figures->bytes);
        add_number(out, ",\"rows\":", figures->rows);
        add_number(out, ",\"statements\":", figures->statements);
        add_text(out, ",\"db\":", figures->table ? figures->table->database : NULL);
        add_text(out, ",\"table\":", figures->table ? figures->table->name : NULL);
        BLC_ADD(out, "}");
    }
    BLC_ADD(out, "]");
}

static void add_definitions(blc_buffer *out, const blc_summary *summary)
{
    uint64_t count = summary->definition_count;
    uint64_t first = count > BLC_SUMMARY_DEFINITIONS ? count - BLC_SUMMARY_DEFINITIONS : 0;
    add_number(out, ",\"ddl\":{\"count\":", count);
    BLC_ADD(out, ",\"latest\":[");
    for (uint64_t number = first; number < count; number++) {
        const blc_definition_figures *figures = &summary->definitions[number % BLC_SUMMARY_DEFINITIONS];
        start_item(out, number == first);
        add_text(out, "\"file\":", figures->log->name);
        add_number(out, ",\"pos\":", figures->position);
        add_time(out, ",\"time\":", figures->time);
        add_text(out, ",\"db\":", figures->database);
        add_text(out, ",\"sql\":", figures->sql);
        add_flag(out, ",\"sql_cut\":", figures->cut);
        BLC_ADD(out, "}");
    }
    BLC_ADD(out, "]}");
}

static void add_activity(blc_buffer *out, const blc_activity *activity)
{
    add_number(out, ",\"activity\":{\"seconds\":", activity->width);
    BLC_ADD(out, ",\"buckets\":[");
    for (uint32_t i = 0; i < activity->count; i++) {
        uint32_t time = activity->start + i * activity->width;
        char text[BLC_NUMBER_SIZE + 1];
        *blc_put_iso_time(text, time) = '\0';
        start_item(out, i == 0);
        add_text(out, "\"time\":", text);
        add_number(out, ",\"transactions\":", activity->buckets[i].transactions);
        add_number(out, ",\"rows\":", activity->buckets[i].rows);
        add_number(out, ",\"bytes\":", activity->buckets[i].bytes);
        BLC_ADD(out, "}");
    }
    BLC_ADD(out, "]}");
}

void blc_summary_add_json(blc_buffer *out, const blc_summary *summary)
{
    add_number(out, "{\"version\":", FORMAT_VERSION);
    add_number(out, ",\"logs\":", summary->log_count);
    add_text(out, ",\"first_file\":", summary->first_log ? summary->first_log->name : NULL);
    add_text(out, ",\"last_file\":", summary->last_log ? summary->last_log->name : NULL);
    add_time(out, ",\"first_time\":", summary->first_time);
    add_time(out, ",\"last_time\":", summary->last_time);
    add_number(out, ",\"transactions\":", summary->transactions);
    add_number(out, ",\"bytes\":", summary->bytes);
    add_number(out, ",\"unchanged_bytes\":", summary->unchanged_bytes);
    add_number(out, ",\"rows\":", blc_summary_rows(summary));
    add_number(out, ",\"rolled_back_rows\":", summary->rolled_back_rows);
    add_tallies(out, summary->tallies);
    add_sources(out, summary);
    add_logs(out, summary);
    add_tables(out, summary->tables);
    add_ranking(out, "largest", &summary->largest);
    add_ranking(out, "longest", &summary->longest);
    add_definitions(out, summary);
    add_activity(out, &summary->activity);
    BLC_ADD(out, "}\n");
}
