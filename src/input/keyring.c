#include "input/keyring.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "base/json_members.h"
#include "input/stream.h"

#define MYSQL_KEY_PREFIX BLC_LITERAL("MySQLReplicationKey_")

enum { LARGEST_FILE = 16 << 20 };

typedef struct key_file {
    blc_keyring *keyring;
    blc_place place;
    blc_report *report;
} key_file;

const blc_key_entry *blc_key_find(const blc_key_entry *first, blc_bytes id)
{
    while (first && !blc_bytes_equal(blc_bytes_of(first->id), id))
        first = first->next;
    return first;
}

static void wipe_and_free(void *memory, size_t size)
{
    if (memory)
        explicit_bzero(memory, size);
    free(memory);
}

void blc_keyring_free(blc_keyring *keyring)
{
    for (blc_key_entry *key = keyring->keys, *next; key; key = next) {
        next = key->next;
        wipe_and_free(key, sizeof *key);
    }
    *keyring = (blc_keyring){0};
}

/* A key whose secret is still to be filled in, or NULL. */
static blc_key_entry *add_key(const key_file *file, blc_bytes id, size_t size)
{
    blc_key_entry *key = calloc(1, sizeof *key);
    if (key) {
        blc_put_bytes(key->id, id);
        key->size = size;
        key->next = file->keyring->keys;
        file->keyring->keys = key;
    }
    return key;
}

static blc_bytes take_hex_digits(blc_cursor *cursor)
{
    size_t count = 0;
    while (count < cursor->left && blc_hex_digit(cursor->next[count]) >= 0)
        count++;
    return blc_cursor_take(cursor, count);
}

static blc_status add_hex_key(const key_file *file, blc_bytes id, blc_bytes digits)
{
    blc_key_entry *key = add_key(file, id, digits.size / 2);
    if (!key)
        return blc_fail_memory(file->report);
    for (size_t i = 0; i < key->size; i++)
        key->secret[i] =
            (uint8_t)(blc_hex_digit(digits.data[2 * i]) * 16 + blc_hex_digit(digits.data[2 * i + 1]));
    return BLC_OK;
}

static bool is_for_mysql_logs(blc_bytes id, size_t key_size)
{
    return blc_bytes_start_with(id, MYSQL_KEY_PREFIX) && id.size <= BLC_LONGEST_KEY_ID &&
           key_size == BLC_LONGEST_KEY;
}

static blc_status fail_cut(const key_file *file)
{
    return blc_fail_at(file->report, BLC_CORRUPT, file->place,
                       "the keyring is cut short or has been changed; use another copy of it");
}

/* After its version, the plugin's file has a record for each key, and then "EOF" and a digest. A record is
 * five numbers of 8 bytes: its own size, and those of the id, type, user and secret that follow. */
static blc_status read_plugin_file(const key_file *file, blc_cursor cursor)
{
    static const char disguise[] = "*305=Ljt0*!@$Hnm(*-9-w;:"; /* the plugin XORs each secret with this */
    enum { NUMBER = 8 };
    while (!BLC_ACCEPT(&cursor, "EOF")) {
        blc_cursor record =
            blc_cursor_over(blc_cursor_take(&cursor, blc_cursor_le(&cursor, NUMBER) - NUMBER));
        uint64_t id_size = blc_cursor_le(&record, NUMBER), type_size = blc_cursor_le(&record, NUMBER);
        uint64_t user_size = blc_cursor_le(&record, NUMBER), secret_size = blc_cursor_le(&record, NUMBER);
        blc_bytes id = blc_cursor_take(&record, id_size);
        blc_cursor_skip(&record, type_size);
        blc_cursor_skip(&record, user_size);
        blc_bytes secret = blc_cursor_take(&record, secret_size);
        if (cursor.overrun || record.overrun)
            return fail_cut(file);
        if (!is_for_mysql_logs(id, secret.size))
            continue;
        blc_key_entry *key = add_key(file, id, secret.size);
        if (!key)
            return blc_fail_memory(file->report);
        for (size_t i = 0; i < key->size; i++)
            key->secret[i] = secret.data[i] ^ (uint8_t)disguise[i % (sizeof disguise - 1)];
    }
    return BLC_OK;
}

/* {"version": "1.0", "elements": [{"user": "", "data_id": "ID", "data_type": "AES", "data": "HEX"}, ...]} */
static blc_status read_component_file(const key_file *file, blc_cursor cursor)
{
    enum { ELEMENT = 2 };
    blc_json_members json = {.rest = cursor};
    blc_bytes id = {0}, digits = {0};
    for (size_t element = 0; blc_json_next_member(&json); element = json.objects) {
        if (json.objects != element)
            id = digits = (blc_bytes){0};
        blc_cursor value = blc_cursor_over(json.value);
        if (blc_json_member_is(&json, ELEMENT, "data_id"))
            id = json.value;
        else if (blc_json_member_is(&json, ELEMENT, "data"))
            digits = take_hex_digits(&value);
        else
            continue;
        if (is_for_mysql_logs(id, digits.size / 2))
            BLC_TRY(add_hex_key(file, id, digits));
    }
    return json.rest.overrun ? fail_cut(file) : BLC_OK;
}

static void skip_space(blc_cursor *cursor)
{
    while (cursor->left > 0 && cursor->next[0] <= ' ')
        blc_cursor_skip(cursor, 1);
}

/* Lines of NUMBER;HEX, where the rest of a line is ignored, and comments. */
static blc_status read_mariadb_file(key_file *file, blc_cursor cursor)
{
    blc_bytes log_key = {0}; /* as for the server, the last one counts */
    bool has_keys = false;
    for (file->place.line = 1; cursor.left > 0; file->place.line++) {
        blc_cursor line = blc_cursor_over(blc_cursor_until(&cursor, '\n'));
        uint64_t number = 0;
        skip_space(&line);
        if (line.left == 0 || BLC_ACCEPT(&line, "#"))
            continue;
        bool numbered = blc_cursor_number(&line, &number) && BLC_ACCEPT(&line, ";");
        if (!numbered && !has_keys)
            break;
        blc_bytes digits = take_hex_digits(&line);
        if (!numbered || (digits.size != 32 && digits.size != 48 && digits.size != 64))
            return blc_fail_at(file->report, BLC_CORRUPT, file->place,
                               "a key must be a number, a semicolon, and 32, 48 or 64 hex digits");
        has_keys = true;
        log_key = number == 1 ? digits : log_key;
    }
    file->place.line = 0;
    if (!has_keys)
        return blc_fail_at(file->report, BLC_CORRUPT, file->place,
                           "not a keyring: give the file that holds the keys of keyring_file, "
                           "component_keyring_file or file_key_management");
    return log_key.size > 0 ? add_hex_key(file, BLC_MARIADB_KEY_ID, log_key) : BLC_OK;
}

/* What `openssl enc -aes-256-cbc -md sha1` writes after "Salted__". `plain` has room for as much. */
static bool unlock(EVP_CIPHER_CTX *cipher, blc_cursor locked, blc_bytes password, uint8_t *plain,
                   size_t *size)
{
    uint8_t key[BLC_LONGEST_KEY], iv[EVP_MAX_IV_LENGTH];
    blc_bytes salt = blc_cursor_take(&locked, PKCS5_SALT_LEN);
    int most = 0, rest = 0;
    bool done = !locked.overrun &&
                EVP_BytesToKey(EVP_aes_256_cbc(), EVP_sha1(), salt.data, password.data, (int)password.size, 1,
                               key, iv) &&
                EVP_DecryptInit_ex(cipher, EVP_aes_256_cbc(), NULL, key, iv) &&
                EVP_DecryptUpdate(cipher, plain, &most, locked.next, (int)locked.left) &&
                EVP_DecryptFinal_ex(cipher, plain + most, &rest);
    explicit_bzero(key, sizeof key);
    *size = (size_t)most + (size_t)rest;
    return done;
}

static blc_status read_locked_file(key_file *file, blc_cursor locked, blc_bytes password)
{
    if (!password.data)
        return blc_fail_at(file->report, BLC_USAGE, file->place,
                           "the key file is encrypted: name the file that holds its password with "
                           "--keyring-password-file");
    size_t room = locked.left + EVP_MAX_BLOCK_LENGTH, size;
    uint8_t *plain = malloc(room);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    blc_status status = !plain || !cipher ? blc_fail_memory(file->report)
                        : unlock(cipher, locked, password, plain, &size)
                            ? read_mariadb_file(file, blc_cursor_over((blc_bytes){plain, size}))
                            : BLC_CORRUPT;
    EVP_CIPHER_CTX_free(cipher);
    wipe_and_free(plain, room);
    /* One wrong password in 256 gives valid padding, and then nonsense. */
    if (status == BLC_CORRUPT && file->place.line == 0)
        return blc_fail_at(
            file->report, status, file->place,
            "the password does not open this key file; if it was not encrypted with openssl enc "
            "-aes-256-cbc -md sha1, decrypt it into a pipe: --keyring=<(openssl enc -d ...)");
    return status;
}

blc_status blc_keyring_add(blc_keyring *keyring, blc_bytes contents, blc_bytes password, const char *path,
                           blc_report *report)
{
    key_file file = {keyring, {.path = path}, report};
    blc_cursor cursor = blc_cursor_over(contents);
    keyring->is_given = true;
    if (BLC_ACCEPT(&cursor, "Keyring file version:1.0") || BLC_ACCEPT(&cursor, "Keyring file version:2.0"))
        return read_plugin_file(&file, cursor);
    if (BLC_ACCEPT(&cursor, "Salted__"))
        return read_locked_file(&file, cursor, password);
    (void)BLC_ACCEPT(&cursor, "\xef\xbb\xbf");
    blc_cursor json = cursor;
    skip_space(&json);
    /* The component's manifest and its configuration are JSON too. */
    return BLC_ACCEPT(&json, "{") && blc_bytes_contain(contents, BLC_LITERAL("\"elements\""))
               ? read_component_file(&file, cursor)
               : read_mariadb_file(&file, cursor);
}

/* A file's contents, in memory that never moves. */
typedef struct secret_file {
    uint8_t *data;
    size_t size;
    mode_t mode;
} secret_file;

static blc_status read_secret_file(const char *path, secret_file *file, blc_report *report)
{
    blc_stream_context reading = {.report = report, .cancel_fd = -1};
    blc_stream *stream;
    if (!(file->data = malloc(LARGEST_FILE + 1)))
        return blc_fail_memory(report);
    BLC_TRY(blc_stream_of_file(&reading, path, &stream));
    file->mode = stream->live ? S_IRWXU : stream->mode;
    blc_status status = BLC_OK;
    for (size_t got = 1; status == BLC_OK && got > 0 && file->size <= LARGEST_FILE;)
        if ((status = blc_stream_read(stream, file->data + file->size, LARGEST_FILE + 1 - file->size,
                                      &got)) == BLC_OK)
            file->size += got;
    blc_stream_free(stream);
    if (file->size > LARGEST_FILE)
        return blc_fail_at(report, BLC_LIMIT, (blc_place){.path = path},
                           "not a file of keys: it is larger than the limit of %d MiB", LARGEST_FILE >> 20);
    return status;
}

blc_status blc_keyring_load(blc_keyring *keyring, const char *path, const char *password_path,
                            blc_report *report)
{
    secret_file keys = {0}, password = {0};
    blc_status status = read_secret_file(path, &keys, report);
    blc_bytes contents = {keys.data, keys.size};
    if (status == BLC_OK && password_path && blc_bytes_start_with(contents, BLC_LITERAL("Salted__"))) {
        status = read_secret_file(password_path, &password, report);
        keys.mode &= password.mode;
    }
    blc_bytes word = {password.data, password.size};
    while (blc_bytes_end_with(word, BLC_LITERAL("\n")) || blc_bytes_end_with(word, BLC_LITERAL("\r")))
        word.size--;
    if (status == BLC_OK)
        status = blc_keyring_add(keyring, contents, word, path, report);
    keyring->hidden_from |= ~keys.mode & (S_IRWXG | S_IRWXO);
    wipe_and_free(keys.data, keys.size);
    wipe_and_free(password.data, password.size);
    return status;
}
