/* Following DDL, and checking table maps against it. tests/replay/test_catalog.py asks real servers. */
#include "seeded.h"

#include "base/cursor.h"
#include "schema/catalog/catalog.h"
#include "schema/dump/splitter.h"

typedef struct fixture {
    blc_report report;
    blc_catalog *catalog;
    blc_log *log;
    blc_settings settings;
    uint32_t thread_id;
    uint8_t flags;
    blc_table *table; /* the last one looked at */
    blc_buffer text;
} fixture;

static int set_up(void **state)
{
    fixture *self = *state = calloc(1, sizeof *self);
    assert_non_null(self);
    self->catalog = blc_catalog_new(&self->report);
    self->log = blc_log_new("log", NULL);
    blc_log_set_server(self->log, BLC_LITERAL("8.4.2"));
    strcpy(self->settings.database, "d");
    blc_settings_put(&self->settings, BLC_SET_CHARACTER_SET_CLIENT, BLC_COLLATION_UTF8MB4);
    blc_settings_put(&self->settings, BLC_SET_COLLATION_SERVER, BLC_COLLATION_LATIN1);
    return 0;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    blc_catalog_free(self->catalog);
    blc_release(self->log);
    blc_release(self->table);
    blc_buffer_free(&self->text);
    free(self);
    return 0;
}

static void use_mariadb(fixture *self)
{
    blc_log_set_server(self->log, BLC_LITERAL("10.11.6-MariaDB-log"));
}

static void follow(fixture *self, const char *sql)
{
    blc_event event = {.kind = BLC_EVENT_STATEMENT,
                       .flags = self->flags,
                       .thread_id = self->thread_id,
                       .log = self->log,
                       .session = blc_session_new(&self->settings),
                       .data = blc_bytes_of(sql)};
    event.statement = (uint8_t)blc_statement_classify(event.data, event.session->dialect);
    assert_int_equal(blc_catalog_follow(self->catalog, &event), BLC_OK);
    blc_release(event.session);
}

/* A table of the database d, or NULL. */
static const blc_table *look_at(fixture *self, const char *name)
{
    blc_event at = {.log = self->log};
    blc_release(self->table);
    assert_int_equal(
        blc_catalog_describe(self->catalog, &at, BLC_LITERAL("d"), blc_bytes_of(name), &self->table), BLC_OK);
    return self->table;
}

/* Such as "id* a b", where the star marks the key; or "unknown". */
static const char *names(fixture *self, const char *name)
{
    const blc_table *table = look_at(self, name);
    self->text.size = 0;
    for (size_t i = 0; table && i < table->column_count; i++) {
        blc_buffer_printf(&self->text, "%s%s", i > 0 ? " " : "", table->columns[i].name);
        for (size_t part = 0; part < table->key_count; part++)
            blc_buffer_add_text(&self->text, table->key[part] == i ? "*" : "");
    }
    return table ? blc_buffer_text(&self->text) : "unknown";
}

/* Such as "int, char(3) latin1". */
static const char *types(fixture *self, const char *name)
{
    const blc_table *table = look_at(self, name);
    assert_non_null(table);
    self->text.size = 0;
    for (const blc_column *column = table->columns; column < table->columns + table->column_count; column++)
        blc_buffer_printf(&self->text, "%s%s%s%s", column > table->columns ? ", " : "", column->sql_type,
                          column->charset ? " " : "", column->charset ? column->charset->name : "");
    return blc_buffer_text(&self->text);
}

static void clauses_name_the_table_as_it_was(void **state)
{
    fixture *self = *state;
    follow(self, "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, c INT)");
    follow(self, "ALTER TABLE t ADD x INT AFTER bee, CHANGE b bee INT");
    assert_string_equal(names(self, "t"), "id* a bee x c");
    follow(self, "ALTER TABLE t CHANGE a c INT, CHANGE c a INT");
    assert_string_equal(names(self, "t"), "id* c bee x a");
    follow(self, "ALTER TABLE t ADD x INT UNSIGNED FIRST, DROP x, RENAME COLUMN ID TO ident, ALGORITHM=COPY");
    assert_string_equal(names(self, "t"), "x ident* c bee a");
    follow(self, "ALTER TABLE t ADD y INT PARTITION BY HASH (ident) PARTITIONS 2");
    follow(self, "ALTER TABLE t DROP PARTITION p0, p1");
    follow(self, "ALTER TABLE t ORDER BY a DESC, c");
    assert_string_equal(names(self, "t"), "x ident* c bee a y");
}

static void what_cannot_be_followed_is_unknown(void **state)
{
    static const char *const statements[] = {
        "ALTER TABLE t DROP missing",
        "ALTER TABLE t ADD a INT",
        "ALTER TABLE t ADD b INT AFTER missing",
        "ALTER TABLE t ADD b NOVEL_TYPE",
        "ALTER TABLE t SHUFFLE COLUMNS",
        "ALTER TABLE t ADD (b INT",
        "CREATE TABLE t SELECT 1 a",
        "CREATE TABLE t (a INT) ENGINE=InnoDB AS (SELECT 1 b)",
        "CREATE TABLE t LIKE never_seen",
        "RENAME TABLE t TO u",
        "DROP DATABASE d",
        "ALTER TABLE other CONVERT TABLE t TO PARTITION p",
    };
    fixture *self = *state;
    for (size_t i = 0; i < BLC_COUNT(statements); i++) {
        follow(self, "CREATE TABLE t (a INT)");
        assert_string_equal(names(self, "t"), "a");
        follow(self, statements[i]);
        assert_string_equal(names(self, "t"), "unknown");
    }
    follow(self, "CREATE TABLE t (a INT)");
    self->flags = BLC_FAILED;
    follow(self, "ALTER TABLE t ADD b INT");
    assert_string_equal(names(self, "t"), "unknown");
}

static void text_is_read_as_the_server_read_it(void **state)
{
    fixture *self = *state;
    follow(
        self,
        "CREATE TABLE t (/*!50001 a INT, */ /*!99999 b INT, */ /*M!100100 c INT, */ e INT /*! UNSIGNED */)");
    assert_string_equal(types(self, "t"), "int, int unsigned");
    blc_settings_put(&self->settings, BLC_SET_SQL_MODE,
                     BLC_MODE_ANSI_QUOTES | BLC_MODE_NO_BACKSLASH_ESCAPES | BLC_MODE_REAL_AS_FLOAT);
    follow(self, "CREATE TABLE \"u\" (\"a\"\"\" REAL COMMENT 'x\\', b ENUM('\\n'))");
    assert_string_equal(names(self, "u"), "a\" b");
    assert_string_equal(types(self, "u"), "float, enum('\\\\n')");
    self->flags = BLC_SERVER_WRITTEN;
    follow(self, "CREATE TABLE v (a INT COMMENT 'it\\'s', b INT) START TRANSACTION");
    assert_string_equal(names(self, "v"), "a b");
}

static void names_become_utf8(void **state)
{
    fixture *self = *state;
    blc_settings_put(&self->settings, BLC_SET_CHARACTER_SET_CLIENT, BLC_COLLATION_LATIN1);
    follow(self, "CREATE TABLE `t\xe9` (gr\xf6\xdf INT, b ENUM('\x80'))");
    follow(self, "ALTER TABLE `t\xe9` MODIFY GR\xd6\xdf INT AFTER b");
    assert_string_equal(names(self, "té"), "b GRÖß");
    assert_same_bytes(self->table->columns[0].labels[0], BLC_LITERAL("€"));
    self->flags = BLC_GARBLED;
    follow(self, "ALTER TABLE `t\xc3\xa9` ADD c INT");
    assert_string_equal(names(self, "té"), "unknown");
}

static void a_character_set_is_known_or_null(void **state)
{
    fixture *self = *state;
    follow(self, "CREATE DATABASE IF NOT EXISTS d CHARSET gbk");
    follow(self, "CREATE TABLE t (a CHAR(3), b TEXT COLLATE koi8r_bin, c CHAR(3) CHARSET binary)");
    assert_string_equal(types(self, "t"), "char(3), text koi8r, binary(3) binary");
    follow(self, "DROP DATABASE d");
    follow(self, "CREATE DATABASE IF NOT EXISTS d");
    follow(self, "CREATE TABLE t (a TEXT, b BLOB)");
    follow(self, "ALTER TABLE t ADD c CHAR(1), CHARSET gbk");
    assert_string_equal(types(self, "t"), "text latin1, blob binary, char(1) gbk");
    follow(self, "ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4");
    assert_string_equal(types(self, "t"), "mediumtext utf8mb4, blob binary, char(1) utf8mb4");
}

static void if_not_exists_is_sure_only_in_a_known_database(void **state)
{
    fixture *self = *state;
    follow(self, "CREATE TABLE IF NOT EXISTS t (a INT)");
    follow(self, "CREATE TABLE IF NOT EXISTS t (b INT)");
    assert_string_equal(names(self, "t"), "a");
    assert_int_equal(self->table->origin, BLC_NAMES_FROM_DUMP);
    follow(self, "DROP DATABASE d");
    follow(self, "CREATE DATABASE d");
    follow(self, "CREATE TABLE IF NOT EXISTS t (b INT)");
    assert_int_equal(look_at(self, "t")->origin, BLC_NAMES_FROM_LOG);
    follow(self, "RENAME TABLE elsewhere.u TO u");
    follow(self, "CREATE TABLE IF NOT EXISTS u (b INT)");
    assert_int_equal(look_at(self, "u")->origin, BLC_NAMES_FROM_DUMP);
}

static void the_key_tells_rows_apart(void **state)
{
    fixture *self = *state;
    follow(self,
           "CREATE TABLE t (a INT UNIQUE, b CHAR(9) NOT NULL, c INT NOT NULL, UNIQUE (b(2)), UNIQUE (c))");
    assert_string_equal(names(self, "t"), "a b c*");
    follow(self, "DROP INDEX c ON t");
    assert_string_equal(names(self, "t"), "a b* c");
    follow(self, "ALTER TABLE t DROP KEY never_heard_of");
    assert_string_equal(names(self, "t"), "a b c");
    follow(self, "ALTER TABLE t ADD PRIMARY KEY (a, c)");
    assert_string_equal(names(self, "t"), "a* b c*");
}

static void the_first_timestamp_may_update_itself(void **state)
{
    fixture *self = *state;
    follow(self, "CREATE TABLE t (a TIMESTAMP, b TIMESTAMP, c DATETIME ON UPDATE NOW())");
    const blc_column *columns = look_at(self, "t")->columns;
    assert_true(columns[0].self_updating && !columns[1].self_updating && columns[2].self_updating);
    follow(self, "CREATE TABLE u (a TIMESTAMP DEFAULT '2020-01-01')");
    follow(self, "ALTER TABLE u ADD b INT");
    assert_false(look_at(self, "u")->columns[0].self_updating);
    blc_settings_put(&self->settings, BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP, 1);
    follow(self, "CREATE TABLE v (a TIMESTAMP NOT NULL)");
    assert_false(look_at(self, "v")->columns[0].self_updating);
}

static void a_stored_value_may_depend_on_the_zone(void **state)
{
    fixture *self = *state;
    follow(self,
           "CREATE TABLE t (at TIMESTAMP NULL, day DATE AS (DATE(at)), n INT AS (LENGTH('at')) STORED)");
    assert_false(look_at(self, "t")->zone_dependent);
    follow(self, "ALTER TABLE t RENAME COLUMN at TO moment, ADD KEY (day)");
    assert_true(look_at(self, "t")->zone_dependent);
}

static void triggers_and_foreign_keys_follow_renames(void **state)
{
    fixture *self = *state;
    follow(self, "CREATE TABLE p (n INT, id INT PRIMARY KEY) ENGINE=InnoDB");
    follow(self, "CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE)");
    follow(self, "CREATE TABLE m (p INT, FOREIGN KEY (p) REFERENCES p (id)) ENGINE MyISAM");
    follow(self, "CREATE DEFINER=`root`@`%` TRIGGER g AFTER UPDATE ON p FOR EACH ROW DELETE FROM c");
    follow(self, "RENAME TABLE p TO parent, c TO e.child");
    follow(self, "ALTER TABLE parent CHANGE id ident INT FIRST");
    follow(self, "ALTER TABLE e.child CHANGE p owner INT");
    const blc_table *table = look_at(self, "parent");
    assert_int_equal(table->triggers, 1 << BLC_OP_UPDATE);
    assert_int_equal(table->reference_count, 1);
    assert_string_equal(table->references->database, "e");
    assert_string_equal(table->references->table, "child");
    assert_string_equal(table->references->child_columns[0], "owner");
    assert_int_equal(table->references->columns[0], 0);
    assert_int_equal(table->references->on_delete, BLC_ON_CASCADE);
    assert_true(look_at(self, "m")->non_transactional);

    follow(self, "ALTER TABLE e.child DROP FOREIGN KEY child_ibfk_1");
    follow(self, "DROP TRIGGER g");
    assert_int_equal(look_at(self, "parent")->reference_count + self->table->triggers, 0);
    follow(self, "ALTER TABLE never_seen ADD FOREIGN KEY (x) REFERENCES parent (ident) ON UPDATE SET NULL");
    assert_int_equal(look_at(self, "parent")->reference_count, 1);
}

static void a_temporary_table_hides_a_real_one_from_its_thread(void **state)
{
    fixture *self = *state;
    follow(self, "CREATE TABLE t (a INT)");
    follow(self, "CREATE TEMPORARY TABLE t (x INT)");
    follow(self, "ALTER TABLE t ADD y INT");
    follow(self, "CREATE TABLE copied LIKE t");
    self->thread_id++;
    follow(self, "ALTER TABLE t ADD b INT");
    self->thread_id--;
    follow(self, "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS t");
    follow(self, "ALTER TABLE t ADD c INT");
    assert_string_equal(names(self, "t"), "a b c");
    assert_string_equal(names(self, "copied"), "x y");
}

static void case_is_ignored_until_it_is_seen_to_matter(void **state)
{
    fixture *self = *state;
    follow(self, "CREATE TABLE Line (a INT)");
    follow(self, "ALTER TABLE D.LINE ADD b INT");
    assert_string_equal(names(self, "line"), "a b");
    assert_int_equal(self->table->origin, BLC_NAMES_FROM_DUMP);
    follow(self, "CREATE TABLE Mixed (a INT)");
    follow(self, "CREATE TABLE mixed (b INT)");
    assert_string_equal(names(self, "Mixed"), "a");
    assert_string_equal(names(self, "mixed"), "b");
    assert_string_equal(names(self, "Line"), "unknown");
}

static const blc_column INT = {.type = BLC_COLUMN_INTEGER, .length = 4, .nullable = true};

static blc_table *new_map(const fixture *self, const blc_column *columns, size_t count)
{
    blc_table *map = blc_table_new(BLC_LITERAL("d"), BLC_LITERAL("t"), count);
    map->mariadb = self->log->mariadb;
    for (size_t i = 0; i < count; i++) {
        map->columns[i] = columns[i];
        assert_true(blc_column_lay_out(&map->columns[i]));
    }
    return map;
}

static blc_table *bind_map(fixture *self, blc_table *map)
{
    blc_event event = {.kind = BLC_EVENT_ROWS, .log = self->log, .table = map};
    assert_int_equal(blc_catalog_bind(self->catalog, &event), BLC_OK);
    return event.table;
}

static const blc_table *bind_columns(fixture *self, const blc_column *columns, size_t count)
{
    blc_release(self->table);
    return bind_map(self, self->table = new_map(self, columns, count));
}

static void a_map_that_differs_gets_no_names(void **state)
{
    const struct {
        const char *definition, *why;
        blc_column column;
    } cases[] = {
        {"CREATE TABLE t (a INT, b INT)", "has 2 columns", INT},
        {"CREATE TABLE t (a FLOAT)", "type", INT},
        {"CREATE TABLE t (a BIGINT)", "size", INT},
        {"CREATE TABLE t (a INT NOT NULL)", "NULL", INT},
        {"CREATE TABLE t (a INT NOT NULL)", "sign", {BLC_COLUMN_INTEGER, 4, .sign = BLC_UNSIGNED}},
        {"CREATE TABLE t (a INT NOT NULL)", "name", {BLC_COLUMN_INTEGER, 4, .name = "b"}},
        {"CREATE TABLE t (a CHAR(5) NOT NULL) CHARSET latin1", "size", {BLC_COLUMN_CHAR, .length = 20}},
        {"CREATE TABLE t (a TIME(3) NOT NULL)", "size", {BLC_COLUMN_TIME, .scale = 2}},
        {"CREATE TABLE t (a TEXT NOT NULL) CHARSET gbk",
         "character set",
         {BLC_COLUMN_BLOB, 2, .charset = blc_charset_by_collation(BLC_COLLATION_LATIN1)}},
    };
    fixture *self = *state;
    for (size_t i = 0; i < BLC_COUNT(cases); i++) {
        follow(self, cases[i].definition);
        const blc_table *table = bind_columns(self, &cases[i].column, 1);
        assert_int_equal(table->origin, BLC_NAMES_UNKNOWN);
        assert_non_null(strstr(table->why_unknown, cases[i].why));
    }
}

static void a_definition_tells_what_a_mariadb_map_hides(void **state)
{
    const blc_column columns[] = {{BLC_COLUMN_CHAR, .length = 16},
                                  {BLC_COLUMN_DATETIME, .old_temporal = true, .nullable = true},
                                  {BLC_COLUMN_BLOB, 2, .nullable = true},
                                  {BLC_COLUMN_INTEGER, 8, .nullable = true}};
    fixture *self = *state;
    use_mariadb(self);
    follow(self, "CREATE TABLE t (id UUID KEY, at DATETIME(3), body TEXT)");
    assert_int_equal(bind_columns(self, columns, BLC_COUNT(columns))->origin, BLC_NAMES_UNKNOWN);
    follow(self, "ALTER TABLE t ADD UNIQUE (body)");
    const blc_table *table = bind_columns(self, columns, BLC_COUNT(columns));
    assert_int_equal(table->columns[0].type, BLC_COLUMN_UUID);
    assert_int_equal(table->columns[1].fixed_size, 7);
    assert_true(table->columns[3].hidden);
    follow(self, "CREATE OR REPLACE TABLE t (a INT KEY) WITH SYSTEM VERSIONING");
    assert_string_equal(names(self, "t"), "a row_start row_end");
    follow(self, "CREATE SEQUENCE s");
    assert_true(look_at(self, "s")->sequence);
}

static void a_bound_table_lasts_until_it_changes(void **state)
{
    fixture *self = *state;
    follow(self, "CREATE TABLE t (a INT)");
    blc_table *map = new_map(self, &INT, 1), *first = blc_retain(bind_map(self, map));
    follow(self, "CREATE TABLE other (a INT)");
    assert_ptr_equal(bind_map(self, map), first);
    assert_ptr_equal(bind_map(self, first), first);
    follow(self, "ALTER TABLE t CHANGE a b INT");
    assert_string_equal(bind_map(self, map)->columns[0].name, "b");
    follow(self, "DROP TABLE t");
    assert_int_equal(bind_map(self, map)->origin, BLC_NAMES_UNKNOWN);
    blc_release(first);
    blc_release(map);
}

static void save_and_restore(fixture *self)
{
    blc_buffer saved = {0}, again = {0};
    assert_int_equal(blc_catalog_save(self->catalog, &saved), BLC_OK);
    blc_catalog_free(self->catalog);
    self->catalog = blc_catalog_new(&self->report);
    if (blc_catalog_restore(self->catalog, blc_buffer_bytes(&saved), "saved") != BLC_OK)
        fail_msg("%s\n%s", self->report.message, blc_buffer_text(&saved));
    assert_int_equal(blc_catalog_save(self->catalog, &again), BLC_OK);
    if (again.size != saved.size) /* the order may differ */
        assert_string_equal(blc_buffer_text(&again), blc_buffer_text(&saved));
    blc_buffer_free(&saved);
    blc_buffer_free(&again);
}

/* Statements with words dropped, doubled or swapped: whatever the catalog makes of them, it can save. */
static void damaged_ddl_is_survived_and_saved(void **state)
{
    static const char *const statements[] = {
        "CREATE TABLE t ( a INT KEY , b ENUM ( 'x' , 0x41 ) , c TIMESTAMP ( 3 ) DEFAULT NOW ( 3 ) , e TEXT ( "
        "9 ) )",
        "CREATE TABLE u ( a INT AS ( b - - 1 / * 2 + `x` + 'y' ) STORED , b INT , KEY ( ( a + 1 ) ) ) ENGINE "
        "= Aria",
        "CREATE TEMPORARY TABLE IF NOT EXISTS u ( LIKE t )",
        "ALTER TABLE t ADD f INT AFTER a , DROP b , CHANGE c g DATE FIRST , RENAME TO u",
        "ALTER TABLE u ADD CONSTRAINT k FOREIGN KEY ( a ) REFERENCES t ( a ) ON DELETE SET NULL , ADD UNIQUE "
        "( b )",
        "ALTER TABLE t CONVERT TO CHARSET utf8 , RENAME COLUMN a TO z , DROP PRIMARY KEY , ADD SYSTEM "
        "VERSIONING",
        "CREATE TRIGGER g BEFORE INSERT ON d . t FOR EACH ROW DO 0",
        "CREATE UNIQUE INDEX i ON t ( e ( 3 ) )",
        "RENAME TABLE t TO T , u TO t",
        "DROP TABLE IF EXISTS t , u",
        "CREATE DATABASE d CHARSET gbk",
        "DROP DATABASE d",
    };
    enum { TRIES = 20000, SAVE_EVERY = 4, MOST_WORDS = 64 };
    fixture *self = *state;
    uint64_t seed = 1;
    for (size_t try = 0; try < TRIES; try++) {
        blc_bytes words[MOST_WORDS];
        size_t count = 0;
        blc_cursor text =
            blc_cursor_over(blc_bytes_of(statements[random_below(&seed, BLC_COUNT(statements))]));
        while (text.left > 0)
            words[count++] = blc_cursor_until(&text, ' ');
        for (size_t changes = random_below(&seed, 3); changes > 0; changes--) {
            blc_bytes other = words[random_below(&seed, count)];
            words[random_below(&seed, count)] = random_below(&seed, 2) ? other : BLC_LITERAL("");
        }
        self->text.size = 0;
        for (size_t i = 0; i < count; i++)
            blc_buffer_printf(&self->text, "%.*s ", BLC_SHOW(words[i]));
        follow(self, blc_buffer_text(&self->text));
        look_at(self, "t");
        if (try % SAVE_EVERY == 0)
            save_and_restore(self);
        if (try % (16 * SAVE_EVERY) == 0) {
            blc_catalog_free(self->catalog);
            self->catalog = blc_catalog_new(&self->report);
        }
    }
}

static blc_status note_unit(void *context, blc_bytes text)
{
    blc_buffer_printf(context, "[%.*s]", BLC_SHOW(text));
    return BLC_OK;
}

static blc_status note_aside(void *context, blc_aside aside)
{
    return note_unit(context, aside.text);
}

static void a_script_splits_alike_in_blocks_of_any_size(void **state)
{
    const blc_bytes script =
        BLC_LITERAL("\xef\xbb\xbf-- it's\r\nA ';' `;` /* ; */;\r\n/* b */ /*!50001 C */;\n"
                    "DELIMITER ;;\r\nD; E;;\ndelimiter //\nF '//'//\nDELIMITER ;\n"
                    "INSERT INTO `;\n` VALUES (';'),\n(2);\r\nG");
    fixture *self = *state;
    for (size_t size = 1; size <= script.size; size++) {
        blc_splitter splitter = {note_unit, note_unit,     note_aside,          &self->text,
                                 "script",  &self->report, .tidy_inserts = true};
        self->text.size = 0;
        for (blc_cursor rest = blc_cursor_over(script); rest.left > 0;)
            assert_int_equal(
                blc_splitter_take(&splitter, blc_cursor_take(&rest, size < rest.left ? size : rest.left)),
                BLC_OK);
        assert_int_equal(blc_splitter_finish(&splitter), BLC_OK);
        assert_string_equal(blc_buffer_text(&self->text),
                            "[-- it's\r][A ';' `;` /* ; */][/* b */][/*!50001 C */][D; E][F '//'][G]");
        assert_int_equal(splitter.lines_before, 11);
        blc_splitter_free(&splitter);
    }
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(clauses_name_the_table_as_it_was),
        TEST(what_cannot_be_followed_is_unknown),
        TEST(text_is_read_as_the_server_read_it),
        TEST(names_become_utf8),
        TEST(a_character_set_is_known_or_null),
        TEST(if_not_exists_is_sure_only_in_a_known_database),
        TEST(the_key_tells_rows_apart),
        TEST(the_first_timestamp_may_update_itself),
        TEST(a_stored_value_may_depend_on_the_zone),
        TEST(triggers_and_foreign_keys_follow_renames),
        TEST(a_temporary_table_hides_a_real_one_from_its_thread),
        TEST(case_is_ignored_until_it_is_seen_to_matter),
        TEST(a_map_that_differs_gets_no_names),
        TEST(a_definition_tells_what_a_mariadb_map_hides),
        TEST(a_bound_table_lasts_until_it_changes),
        TEST(damaged_ddl_is_survived_and_saved),
        TEST(a_script_splits_alike_in_blocks_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
