/* MySQL's encryption of a log, which is one run of AES-256-CTR after a header that no position counts.
 *
 * The header is the magic number, a version (1), and fields that each start with a code: the id of a key in
 * the keyring, the file's own password encrypted with that key, and the IV for that. The SHA-512 of the
 * password gives the file's key and the first half of its counter. */
#ifndef BLC_INPUT_FILE_CIPHER_H
#define BLC_INPUT_FILE_CIPHER_H

#include "input/keyring.h"

enum {
    BLC_FILE_HEADER_SIZE = 512,
    BLC_FILE_START_SIZE = BLC_FILE_HEADER_SIZE + 4, /* with the plain magic number, which proves a key */
};

typedef struct blc_file_cipher blc_file_cipher;

/* NULL if memory ran out. */
blc_file_cipher *blc_file_cipher_new(void);
void blc_file_cipher_free(blc_file_cipher *cipher);

/* Finds the key of the file that starts so. A failure has no place. */
blc_status blc_file_cipher_start(blc_file_cipher *cipher, const uint8_t start[BLC_FILE_START_SIZE],
                                 const blc_keyring *keyring, blc_report *report);

/* Decrypts the bytes at this position of the log. False if libcrypto failed. */
bool blc_file_cipher_apply(blc_file_cipher *cipher, uint64_t position, blc_bytes encrypted, uint8_t *plain);

#endif
