/* MariaDB's encryption of a log, which starts afresh for each event.
 *
 * An event's IV is the log's nonce (12) and the event's position (4). Its time takes the place of its size,
 * and all after its first four bytes is encrypted. What then stands in the place of the size moves to the
 * front, and the size is put back. In CBC mode a last part of a block is XORed with the encrypted IV.
 *
 * Starting a cipher costs more than decrypting a usual event. So the blocks of many events go through bare
 * AES in one call, and are chained or counted here. */
#ifndef BLC_INPUT_EVENT_CIPHER_H
#define BLC_INPUT_EVENT_CIPHER_H

#include "input/keyring.h"

enum {
    BLC_CIPHER_BLOCK = 16,
    BLC_CIPHER_LEAD = 4, /* the bytes of an event before its first block */
    BLC_NONCE_SIZE = 12,
    BLC_CIPHER_BATCH = 64 << 10, /* the most bytes of events in one batch */
};

typedef enum blc_cipher_mode { BLC_CIPHER_CBC, BLC_CIPHER_CTR, BLC_CIPHER_MODE_COUNT } blc_cipher_mode;

/* An event, or a part of one that ends with a block. Only the first and last of a batch may be parts. */
typedef struct blc_event_piece {
    uint8_t *data; /* BLC_CIPHER_BLOCK more bytes after it are read, and written back unchanged */
    uint32_t size;
    uint32_t offset;                     /* in its event */
    uint32_t event_size, event_position; /* the position wraps round */
} blc_event_piece;

typedef struct blc_event_cipher blc_event_cipher;

/* NULL if memory ran out. */
blc_event_cipher *blc_event_cipher_new(void);
void blc_event_cipher_free(blc_event_cipher *cipher);

/* These are false if libcrypto failed. */
bool blc_event_cipher_start(blc_event_cipher *cipher, const blc_key_entry *key, blc_cipher_mode mode,
                            const uint8_t nonce[BLC_NONCE_SIZE]);

/* Decrypts a batch in place. */
bool blc_event_cipher_apply(blc_event_cipher *cipher, const blc_event_piece *pieces, size_t count);

#endif
