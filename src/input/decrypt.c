/* Follows the events, because only the end of one can be the start of encryption or of another log. Whatever
 * is wrong with them is left for the decoder to find. */
#include "input/decrypt.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#include "base/crc32.h"
#include "input/event_cipher.h"
#include "input/file_cipher.h"
#include "input/framing.h"

enum {
    MAGIC_SIZE = 4,
    DESCRIPTION = 15,
    LARGEST_DESCRIPTION = 1024,

    /* MariaDB's last plain event has a scheme (1), the key's version (4) and a nonce. */
    START_ENCRYPTION = 164,
    NONCE_AT = BLC_FRAME_HEADER + 5,
    START_SIZE = NONCE_AT + BLC_NONCE_SIZE,
    MAY_IGNORE = 0x80,

    ROOM = BLC_CIPHER_BATCH,
};

typedef enum phase {
    BEFORE_LOG,
    PLAIN,
    WHOLE_FILE,   /* MySQL */
    KEY_UNPROVEN, /* MariaDB, before its first encrypted event */
    EACH_EVENT,
    LOST, /* an event has an impossible size */
} phase;

typedef struct decryptor {
    blc_stream stream;
    const blc_keyring *keyring;
    blc_file_cipher *file_cipher;
    blc_event_cipher *event_cipher;
    uint8_t nonce[BLC_NONCE_SIZE];

    phase phase;
    uint64_t position;               /* in the log, of `next` */
    uint32_t event_size, event_left; /* of the event that `next` is in */

    uint8_t *next, *end; /* the part of `input` that is still to be worked on */
    bool ended;          /* nothing comes after that */
    blc_bytes ready;     /* plain, and not yet given */

    size_t piece_count;
    blc_event_piece pieces[ROOM / BLC_FRAME_HEADER + 2];
    uint8_t input[ROOM + BLC_CIPHER_BLOCK], output[ROOM + BLC_CIPHER_BLOCK];
} decryptor;

static blc_bytes waiting(const decryptor *self)
{
    return blc_bytes_between(self->next, self->end);
}

static void give(decryptor *self, const uint8_t *plain, size_t size)
{
    self->ready = (blc_bytes){plain, size};
    self->next += size;
    self->position += size;
}

/* Either magic number is also a time in September 2028, so the bytes after it decide. */
BLC_INLINE bool starts_log(const uint8_t *header)
{
    blc_bytes magic = {header, MAGIC_SIZE};
    if (BLC_UNLIKELY(blc_bytes_equal(magic, BLC_ENCRYPTED_MAGIC)))
        return header[MAGIC_SIZE] == 1 && header[MAGIC_SIZE + 1] == 1;
    return BLC_UNLIKELY(blc_bytes_equal(magic, BLC_PLAIN_MAGIC)) &&
           header[MAGIC_SIZE + BLC_FRAME_TYPE] == DESCRIPTION &&
           blc_frame_size(header + MAGIC_SIZE) <= LARGEST_DESCRIPTION;
}

BLC_INLINE bool starts_encryption(const uint8_t *header)
{
    uint32_t size = blc_frame_size(header);
    return header[BLC_FRAME_TYPE] == START_ENCRYPTION && !(header[BLC_FRAME_FLAGS] & MAY_IGNORE) &&
           (size == START_SIZE || size == START_SIZE + BLC_CRC32_SIZE) && !starts_log(header);
}

/* How much of an event can be decrypted, with `size` of its bytes from `offset` on at hand but not all. */
static size_t whole_blocks(size_t offset, size_t size)
{
    size_t lead = offset == 0 ? BLC_CIPHER_LEAD : 0, blocks = (size - lead) / BLC_CIPHER_BLOCK;
    return blocks > 0 ? lead + blocks * BLC_CIPHER_BLOCK : 0;
}

/* Steps over the waiting events up to the end of the phase, and returns their size. `readable` is the same
 * bytes in a form that shows the size of each. */
static size_t follow_events(decryptor *self, const uint8_t *readable)
{
    const size_t size = waiting(self).size;
    const phase current = self->phase;
    uint32_t event_size = self->event_size, left = self->event_left;
    size_t at = 0, count = 0;
    while (at < size) {
        if (BLC_LIKELY(left == 0)) {
            if (size - at < BLC_FRAME_HEADER || (current == PLAIN && starts_encryption(readable + at)))
                break;
            event_size = blc_frame_size(readable + at);
            if (BLC_UNLIKELY(event_size < BLC_FRAME_HEADER) && current == WHOLE_FILE)
                event_size = UINT32_MAX; /* the cipher does not depend on it */
            if (BLC_UNLIKELY(starts_log(self->next + at) || event_size < BLC_FRAME_HEADER)) {
                self->phase = starts_log(self->next + at) ? BEFORE_LOG : LOST;
                break;
            }
            left = event_size;
        }
        uint32_t offset = event_size - left;
        size_t part = BLC_LIKELY(left <= size - at) ? left
                      : current == EACH_EVENT       ? whole_blocks(offset, size - at)
                                                    : size - at;
        if (part == 0)
            break;
        if (current == EACH_EVENT)
            self->pieces[count++] = (blc_event_piece){self->next + at, (uint32_t)part, offset, event_size,
                                                      (uint32_t)(self->position + at - offset)};
        at += part;
        left -= (uint32_t)part;
    }
    self->event_size = event_size;
    self->event_left = left;
    self->piece_count = count;
    return at;
}

static blc_status enter_log(decryptor *self, blc_report *report)
{
    blc_bytes start = waiting(self);
    bool encrypted = blc_bytes_start_with(start, BLC_ENCRYPTED_MAGIC);
    if (start.size < (encrypted ? BLC_FILE_START_SIZE : MAGIC_SIZE))
        return encrypted && self->ended
                   ? blc_fail(report, BLC_TRUNCATED, "the log ends inside its encryption header")
                   : BLC_OK;
    if (encrypted) {
        BLC_TRY(blc_file_cipher_start(self->file_cipher, start.data, self->keyring, report));
        self->next += BLC_FILE_HEADER_SIZE;
    }
    self->phase = encrypted ? WHOLE_FILE : PLAIN;
    self->position = 0;
    give(self, BLC_PLAIN_MAGIC.data, MAGIC_SIZE);
    return BLC_OK;
}

/* Marks the event as a server does that decrypts the log for a client. */
static blc_status start_encryption(decryptor *self, blc_report *report)
{
    enum { SCHEME = 1 };
    uint8_t *event = self->next;
    size_t size = blc_frame_size(event);
    if (waiting(self).size < size)
        return BLC_OK;
    if (size > START_SIZE && !blc_ends_in_crc32((blc_bytes){event, size})) {
        self->phase = LOST;
        return BLC_OK;
    }
    if (event[BLC_FRAME_HEADER] != SCHEME)
        return blc_fail(report, BLC_UNSUPPORTED,
                        "the log is encrypted in scheme %u, and only scheme 1 is known",
                        event[BLC_FRAME_HEADER]);
    memcpy(self->nonce, event + NONCE_AT, BLC_NONCE_SIZE);
    event[BLC_FRAME_FLAGS] |= MAY_IGNORE;
    if (size > START_SIZE)
        blc_store_le(event + START_SIZE, crc32_gzip_refl(0, event, START_SIZE), BLC_CRC32_SIZE);
    self->phase = KEY_UNPROVEN;
    give(self, event, size);
    return BLC_OK;
}

/* In a relay log an event has the end that its source gave it, or none. */
static bool is_decrypted(const blc_event_piece *piece)
{
    uint32_t end = (uint32_t)blc_load_le(piece->data + BLC_FRAME_END, 4);
    return end == piece->event_position + piece->event_size || end == 0 ||
           end == MAGIC_SIZE + piece->event_size ||
           (piece->size == piece->event_size && blc_ends_in_crc32((blc_bytes){piece->data, piece->size}));
}

/* The log says neither which mode it is in nor whether a key is right, so each is tried on its first event.
 */
static blc_status prove_key(decryptor *self, blc_report *report)
{
    blc_bytes event = waiting(self);
    if (event.size < BLC_FRAME_HEADER)
        return BLC_OK;
    uint32_t size = blc_frame_size(event.data);
    if (size < BLC_FRAME_HEADER || starts_log(event.data)) {
        self->phase = starts_log(event.data) ? BEFORE_LOG : LOST;
        return BLC_OK;
    }
    if (event.size < size && event.size < ROOM)
        return BLC_OK;
    const blc_key_entry *key = blc_key_find(self->keyring->keys, BLC_MARIADB_KEY_ID);
    if (!key)
        return blc_fail(
            report, BLC_UNSUPPORTED,
            "the log needs MariaDB's key 1, which the keyring lacks; give --keyring the file that "
            "its server's file_key_management_filename names");
    blc_event_piece trial = {self->output, size <= ROOM ? size : (uint32_t)whole_blocks(0, ROOM), 0, size,
                             (uint32_t)self->position};
    for (; key; key = blc_key_find(key->next, BLC_MARIADB_KEY_ID)) {
        for (blc_cipher_mode mode = 0; mode < BLC_CIPHER_MODE_COUNT; mode++) {
            memcpy(trial.data, event.data, trial.size);
            if (!blc_event_cipher_start(self->event_cipher, key, mode, self->nonce) ||
                !blc_event_cipher_apply(self->event_cipher, &trial, 1))
                return blc_fail_memory(report);
            if (is_decrypted(&trial)) {
                self->phase = EACH_EVENT;
                return BLC_OK;
            }
        }
    }
    return blc_fail(report, BLC_UNSUPPORTED,
                    "key 1 in the keyring is not the one that encrypted this log; add a --keyring that its "
                    "server had when it wrote the log");
}

/* Gives bytes or changes the phase, unless it needs more input. */
static blc_status step(decryptor *self, blc_report *report)
{
    blc_bytes bytes = waiting(self);
    switch (self->phase) {
    case BEFORE_LOG:
        return enter_log(self, report);
    case PLAIN:
        if (self->event_left == 0 && bytes.size >= BLC_FRAME_HEADER && starts_encryption(bytes.data))
            return start_encryption(self, report);
        give(self, bytes.data, follow_events(self, bytes.data));
        break;
    case WHOLE_FILE:
        if (!blc_file_cipher_apply(self->file_cipher, self->position, bytes, self->output))
            return blc_fail_memory(report);
        give(self, self->output, follow_events(self, self->output));
        break;
    case KEY_UNPROVEN:
        return prove_key(self, report);
    case EACH_EVENT:
        give(self, bytes.data, follow_events(self, bytes.data));
        if (!blc_event_cipher_apply(self->event_cipher, self->pieces, self->piece_count))
            return blc_fail_memory(report);
        break;
    case LOST:
        give(self, bytes.data, bytes.size);
        break;
    }
    return BLC_OK;
}

/* The input ends inside an event. What cannot be decrypted must show that, and not pass for a header. */
static void give_last_bytes(decryptor *self)
{
    size_t size = waiting(self).size;
    give(self, self->next, size < BLC_FRAME_HEADER ? size : BLC_FRAME_HEADER - 1);
    self->next = self->end;
}

static blc_status refill(decryptor *self)
{
    size_t kept = waiting(self).size, got;
    self->next = memmove(self->input, self->next, kept);
    self->end = self->next + kept;
    BLC_TRY(blc_stream_read(self->stream.compressed, self->end, ROOM - kept, &got));
    self->end += got;
    self->ended = got == 0;
    return BLC_OK;
}

static blc_status read_decrypted(blc_stream *stream, uint8_t *to, size_t room, size_t *got)
{
    decryptor *self = (decryptor *)stream;
    *got = 0;
    while (self->ready.size == 0) {
        phase before = self->phase;
        blc_status status = step(self, stream->reading->report);
        if (status != BLC_OK)
            return blc_locate(stream->reading->report, status, (blc_place){.path = stream->path});
        if (self->ready.size > 0 || self->phase != before)
            continue;
        if (!self->ended)
            BLC_TRY(refill(self));
        else if (self->next < self->end)
            give_last_bytes(self);
        else
            return BLC_OK;
    }
    *got = room < self->ready.size ? room : self->ready.size;
    memcpy(to, self->ready.data, *got);
    self->ready = (blc_bytes){self->ready.data + *got, self->ready.size - *got};
    return BLC_OK;
}

static void free_decryptor(blc_stream *stream)
{
    decryptor *self = (decryptor *)stream;
    blc_file_cipher_free(self->file_cipher);
    blc_event_cipher_free(self->event_cipher);
    free(self);
}

blc_status blc_decrypt(blc_stream *stored, const blc_keyring *keyring, blc_stream **plain)
{
    blc_bytes head = blc_stream_head(stored);
    *plain = NULL;
    if (!blc_bytes_start_with(head, BLC_PLAIN_MAGIC) && !blc_bytes_start_with(head, BLC_ENCRYPTED_MAGIC))
        return BLC_OK;
    decryptor *self = calloc(1, sizeof *self);
    if (!self)
        return blc_fail_memory(stored->reading->report);
    self->stream = (blc_stream){.read = read_decrypted,
                                .free = free_decryptor,
                                .reading = stored->reading,
                                .path = stored->path,
                                .compressed = stored,
                                .live = stored->live};
    self->keyring = keyring;
    self->next = self->end = self->input;
    self->file_cipher = blc_file_cipher_new();
    self->event_cipher = blc_event_cipher_new();
    if (!self->file_cipher || !self->event_cipher) {
        free_decryptor(&self->stream);
        return blc_fail_memory(stored->reading->report);
    }
    *plain = &self->stream;
    return BLC_OK;
}
