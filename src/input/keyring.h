/* The keys of encrypted logs, from the files in which servers keep them. No message shows a key, and all
 * memory that has held one is wiped. */
#ifndef BLC_INPUT_KEYRING_H
#define BLC_INPUT_KEYRING_H

#include <sys/types.h>

#include "base/bytes.h"
#include "base/report.h"

enum { BLC_LONGEST_KEY = 32, BLC_LONGEST_KEY_ID = 255 };

/* MariaDB encrypts every log with the key of this number. */
#define BLC_MARIADB_KEY_ID BLC_LITERAL("1")

typedef struct blc_key_entry {
    struct blc_key_entry *next;
    char id[BLC_LONGEST_KEY_ID + 1];
    size_t size; /* 16, 24 or 32 */
    uint8_t secret[BLC_LONGEST_KEY];
} blc_key_entry;

/* All zero is empty. Only keys that a log can name are kept. Several may have the same id. */
typedef struct blc_keyring {
    blc_key_entry *keys;
    bool is_given;      /* a file has been read, even if it had no such key */
    mode_t hidden_from; /* the permissions that one of the files lacks */
} blc_keyring;

/* Adds the keys of a file of MySQL's keyring_file plugin or component_keyring_file, or of MariaDB's
 * file_key_management. `password_path` is for one of the last kind that is encrypted, and may be NULL. */
blc_status blc_keyring_load(blc_keyring *keyring, const char *path, const char *password_path,
                            blc_report *report);

/* The same for the contents of those files. password.data is NULL if there is none. */
blc_status blc_keyring_add(blc_keyring *keyring, blc_bytes contents, blc_bytes password, const char *path,
                           blc_report *report);

/* The first key from `first` on that has this id, or NULL. */
const blc_key_entry *blc_key_find(const blc_key_entry *first, blc_bytes id);

void blc_keyring_free(blc_keyring *keyring);

#endif
