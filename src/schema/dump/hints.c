#include "schema/dump/hints.h"

#include "base/file.h"
#include "base/utf8.h"
#include "input/content.h"

void blc_hint_set(char database[BLC_NAME_SIZE], blc_bytes name)
{
    bool sound = name.size < BLC_NAME_SIZE && blc_is_utf8(name);
    *blc_put_bytes(database, sound ? name : (blc_bytes){0}) = '\0';
}

static void set_from_token(char database[BLC_NAME_SIZE], blc_token name)
{
    blc_buffer value = {0};
    if (name.kind != BLC_TOKEN_WORD && name.kind != BLC_TOKEN_NAME)
        return;
    blc_token_value(name, (blc_dialect){0}, &value);
    blc_hint_set(database, blc_buffer_bytes(&value));
    blc_buffer_free(&value);
}

/* Moves past the first `part`. False, without moving, if there is none. */
static bool pass_over(blc_cursor *text, blc_bytes part)
{
    const uint8_t *found = memmem(text->next, text->left, part.data, part.size);
    if (found)
        blc_cursor_skip(text, (size_t)(found - text->next) + part.size);
    return found;
}

bool blc_hint_in_path(const char *path, char database[BLC_NAME_SIZE])
{
    const char *name = blc_base_name(path), *dot = strchr(name, '.');
    if (!dot || !strstr(dot, "-schema.sql"))
        return false;
    /* That stands for a name which is not fit for a file. */
    if (!blc_bytes_start_with(blc_bytes_of(name), BLC_LITERAL("mydumper_")))
        blc_hint_set(database, (blc_bytes){(const uint8_t *)name, (size_t)(dot - name)});
    return true;
}

static void read_navicat_header(blc_cursor lines, char database[BLC_NAME_SIZE])
{
    while (lines.left > 0) {
        blc_cursor line = blc_cursor_over(blc_take_trimmed_line(&lines));
        if ((BLC_ACCEPT(&line, "Source Schema") || BLC_ACCEPT(&line, "Source Database")) &&
            pass_over(&line, BLC_LITERAL(":")))
            blc_hint_set(database, blc_take_trimmed_line(&line));
    }
}

void blc_hint_in_comment(blc_hints *hints, blc_bytes comment, char database[BLC_NAME_SIZE])
{
    blc_cursor text = blc_cursor_over(comment);
    if (BLC_ACCEPT(&text, "/*") && pass_over(&text, BLC_LITERAL("Navicat "))) {
        read_navicat_header(text, database);
    } else if (blc_bytes_contain(comment, BLC_LITERAL("phpMyAdmin SQL Dump"))) {
        hints->in_phpmyadmin_header = true;
    } else if (hints->in_phpmyadmin_header && blc_bytes_contain(comment, BLC_LITERAL("`"))) {
        /* The first name in backticks, if it follows a colon: "Database" is in the user's language. */
        hints->in_phpmyadmin_header = false;
        if (pass_over(&text, BLC_LITERAL(":")) || pass_over(&text, BLC_LITERAL("："))) {
            blc_tokenizer tokenizer = blc_tokenizer_over(blc_cursor_rest(&text), (blc_dialect){0});
            set_from_token(database, blc_sql_next(&tokenizer));
        }
    }
}

void blc_hint_in_prompt(blc_hints *hints, blc_bytes line, char database[BLC_NAME_SIZE])
{
    blc_cursor text = blc_cursor_over(line);
    if (BLC_ACCEPT(&text, "MariaDB [") || BLC_ACCEPT(&text, "MySQL [")) {
        blc_bytes name = blc_cursor_until(&text, ']');
        blc_hint_set(database, blc_bytes_equal(name, BLC_LITERAL("(none)")) ? BLC_LITERAL("") : name);
    }
    if (pass_over(&text, BLC_LITERAL(">"))) {
        blc_tokenizer command = blc_tokenizer_over(blc_cursor_rest(&text), (blc_dialect){0});
        if (blc_sql_accept(&command, "USE"))
            set_from_token(database, blc_sql_next(&command));
    }
    char copy[sizeof hints->query];
    line.size = line.size < sizeof copy ? line.size : sizeof copy - 1;
    *blc_put_bytes(copy, line) = '\0';
    if (strcasestr(copy, "show create table"))
        memcpy(hints->query, copy, line.size + 1);
}

static bool spell_one_name(blc_token a, blc_token b)
{
    blc_bytes first, second;
    (void)blc_token_plain_value(a, &first);
    (void)blc_token_plain_value(b, &second);
    return blc_bytes_equal(first, second);
}

void blc_hint_in_query(const blc_hints *hints, blc_bytes definition, char database[BLC_NAME_SIZE])
{
    static const char verb[] = "create table";
    blc_tokenizer created = blc_tokenizer_over(definition, (blc_dialect){0});
    (void)(blc_sql_accept(&created, "CREATE") && blc_sql_accept(&created, "TABLE"));
    blc_token table = blc_sql_next(&created);
    size_t matches = 0;
    for (const char *at = hints->query; (at = strcasestr(at, verb)); at++) {
        blc_tokenizer query = blc_tokenizer_over(blc_bytes_of(at + strlen(verb)), (blc_dialect){0});
        blc_token first = blc_sql_next(&query);
        bool qualified = blc_sql_accept_symbol(&query, '.');
        if (!spell_one_name(qualified ? blc_sql_next(&query) : first, table))
            continue;
        if (matches++ > 0) /* it could be the answer to either */
            database[0] = '\0';
        else if (qualified)
            set_from_token(database, first);
    }
}
