/* The database of a definition, where only the name of its file, a comment or a prompt tells it. Each
 * function leaves `database` as it is if it finds none. */
#ifndef BLC_SCHEMA_DUMP_HINTS_H
#define BLC_SCHEMA_DUMP_HINTS_H

#include "event/session.h"

/* All zero is the start of a file. */
typedef struct blc_hints {
    bool in_phpmyadmin_header;
    char query[1024]; /* the latest line with a SHOW CREATE TABLE */
} blc_hints;

/* A name that no server allows makes it "". */
void blc_hint_set(char database[BLC_NAME_SIZE], blc_bytes name);

/* From mydumper's DATABASE.TABLE-schema.sql. False if the file is not named so. */
bool blc_hint_in_path(const char *path, char database[BLC_NAME_SIZE]);

/* From the header of phpMyAdmin or Navicat. */
void blc_hint_in_comment(blc_hints *hints, blc_bytes comment, char database[BLC_NAME_SIZE]);

/* From "MariaDB [shop]> " or "mysql> use shop". */
void blc_hint_in_prompt(blc_hints *hints, blc_bytes line, char database[BLC_NAME_SIZE]);

/* From the query that displayed this CREATE TABLE. */
void blc_hint_in_query(const blc_hints *hints, blc_bytes definition, char database[BLC_NAME_SIZE]);

#endif
