/* The members of a tar, one after another, through libarchive. */
#ifndef BLC_INPUT_TAR_H
#define BLC_INPUT_TAR_H

#include "input/stream.h"

typedef struct blc_tar blc_tar;

/* Good until the next call on its tar. */
typedef struct blc_member {
    blc_stream stream; /* its path is "TAR:NAME"; it is not to be freed */
    const char *name;  /* as stored, with its directories */
    bool is_file;      /* else it is a link or a device */
    uint64_t offset;   /* of its first header in the tar's stream */
    blc_tar *tar;
} blc_member;

/* Reads `stream` from where it stands, which is at a header, and never past the position `limit`. *tar needs
 * blc_tar_free whatever the status. */
blc_status blc_tar_open(blc_stream *stream, uint64_t limit, blc_tar **tar);

/* The next member that is not a directory. NULL comes after the last, once the rest of the stream has been
 * read and found to be the end mark. */
blc_status blc_tar_next(blc_tar *tar, blc_member **member);

void blc_tar_free(blc_tar *tar);

#endif
