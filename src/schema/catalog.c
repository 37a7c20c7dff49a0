/* A catalog that holds no definitions yet: every table is as its map shows it. */
#include "schema/catalog.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct blc_catalog {
    blc_report *report;
};
blc_catalog *blc_catalog_new(blc_report *report)
{
    blc_catalog *c = malloc(sizeof *c);
    if (c)
        c->report = report;
    return c;
}
void blc_catalog_free(blc_catalog *catalog)
{
    free(catalog);
}
static blc_status refuse(blc_catalog *catalog)
{
    return blc_fail(catalog->report, BLC_UNSUPPORTED, "schemas are not read yet");
}
blc_status blc_catalog_load(blc_catalog *catalog, const char *path, unsigned jobs,
                            const blc_dump_point **point)
{
    return refuse(catalog);
}
blc_status blc_catalog_restore(blc_catalog *catalog, blc_bytes saved, const char *path)
{
    return refuse(catalog);
}
blc_status blc_catalog_save(blc_catalog *catalog, blc_buffer *out)
{
    return refuse(catalog);
}
bool blc_catalog_wants_preview(const blc_catalog *catalog)
{
    return false;
}
blc_status blc_catalog_preview(blc_catalog *catalog, const blc_event *event)
{
    return BLC_STOPPED;
}
void blc_catalog_end_preview(blc_catalog *catalog)
{
}
blc_status blc_catalog_follow(blc_catalog *catalog, const blc_event *event)
{
    return BLC_OK;
}
blc_status blc_catalog_check_undo(blc_catalog *catalog)
{
    return BLC_OK;
}
blc_status blc_catalog_bind(blc_catalog *catalog, blc_event *event)
{
    return BLC_OK;
}
blc_status blc_catalog_describe(blc_catalog *catalog, const blc_event *at, blc_bytes database, blc_bytes name,
                                blc_table **table)
{
    *table = NULL;
    return BLC_OK;
}
