/* Reading a text in parts: where it may be cut, and what the assembler carries across a cut. */
#include "text/lines/assembler.h"

enum { CHECKSUMS, ENDING, TOOL, KNOWS_ZONE, ZONE_OFFSET, REWRITES_DATABASES, DOUBTS_SPACING };

static bool follows_commit(blc_bytes before)
{
    before.size -= blc_bytes_end_with(before, BLC_LITERAL("\r"));
    return blc_bytes_end_with(before, BLC_LITERAL("\nCOMMIT/*!*/;"));
}

/* A cut is before a `# at` line with a whole header below it: that of a GTID, or any after a COMMIT. */
size_t blc_assembler_find_cut(blc_bytes text, uint64_t position)
{
    const blc_bytes mark = BLC_LITERAL("\n# at ");
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = text.data; (at = memmem(at, (size_t)(end - at), mark.data, mark.size)); at++) {
        blc_cursor lines = blc_cursor_over(blc_bytes_between(at + 1, end));
        blc_headers headers = {0};
        blc_bytes tail;
        (void)blc_cursor_until(&lines, '\n');
        blc_bytes header = blc_cursor_until(&lines, '\n');
        if (lines.left > 0 && blc_headers_read(&headers, header, 1, &tail) &&
            (follows_commit(blc_bytes_between(text.data, at)) ||
             blc_bytes_start_with(tail, BLC_LITERAL("GTID")) ||
             blc_bytes_start_with(tail, BLC_LITERAL("Anonymous_GTID"))))
            return (size_t)(at + 1 - text.data);
    }
    (void)position;
    return text.size;
}

blc_bookmark blc_assembler_mark(const blc_assembler *self)
{
    const blc_text_logs *logs = &self->logs;
    const blc_headers *headers = &logs->headers;
    bool is_plain = logs->announced && !logs->log->relay && !self->garbled && !self->short_form &&
                    !self->cut && blc_decoder_is_light(logs->decoder);
    return (blc_bookmark){
        .log = is_plain ? logs->log : NULL,
        .between = self->expected == BLC_EXPECT_ANYTHING && !self->in_transaction && !self->in_alter_phase &&
                   self->context_start.line == 0 && self->commands.context.size == 0 &&
                   headers->first == headers->count && !headers->in_payload &&
                   !blc_headers_lack_end(headers) && !logs->ends_in_gtid &&
                   !blc_row_events_wait(&self->row_events) && blc_decoder_is_between(logs->decoder),
        .position = logs->end_position,
        .line = self->lexer.line,
        .habits = {[ENDING] = self->lexer.ending,
                   [TOOL] = logs->tool,
                   [CHECKSUMS] = blc_decoder_checksums(logs->decoder),
                   [KNOWS_ZONE] = headers->knows_zone,
                   [ZONE_OFFSET] = headers->zone_offset,
                   [REWRITES_DATABASES] = self->rewrites_databases,
                   [DOUBTS_SPACING] = self->doubts_spacing},
    };
}

void blc_assembler_jump(blc_assembler *self, const blc_bookmark *to)
{
    blc_text_logs *logs = &self->logs;
    if (!logs->log) {
        logs->log = blc_retain(to->log);
        logs->path = to->log->path;
        logs->announced = true;
    }
    blc_decoder_jump(logs->decoder, to->log, (blc_checksums)to->habits[CHECKSUMS]);
    logs->end_position = to->position;
    logs->tool = (blc_tool)to->habits[TOOL];
    logs->headers.knows_zone = to->habits[KNOWS_ZONE];
    logs->headers.zone_offset = to->habits[ZONE_OFFSET];
    self->lexer.line = to->line;
    self->lexer.ending = (blc_ending)to->habits[ENDING];
    self->rewrites_databases = to->habits[REWRITES_DATABASES];
    self->doubts_spacing = to->habits[DOUBTS_SPACING];
    self->use_line = 0;
}

void blc_assembler_notice_ddl(blc_assembler *self)
{
    blc_verbose_notice_ddl(self->verbose);
    blc_decoder_notice_ddl(self->logs.decoder);
}
