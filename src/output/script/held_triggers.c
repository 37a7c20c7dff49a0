#include "output/script/held_triggers.h"

#include <stdlib.h>
#include <strings.h>

#include "output/script/table_plan.h"
#include "sql/names.h"
#include "stage/link.h"

typedef struct trigger {
    blc_object object;
    const char *name, *table; /* each as database.name */
    size_t database_size;
    bool on_target;
    blc_transaction_info info;
    blc_event create;              /* with references to its log and session */
    size_t table_start, table_end; /* of the table's own name in the statement */
    size_t order_start, order_end; /* of a FOLLOWS or PRECEDES that its place in the list stands for */
    bool renamed;
    bool has_order;    /* a FOLLOWS or PRECEDES that has to stay */
    bool may_be_older; /* OR REPLACE or IF NOT EXISTS: the target may have one of that name */
} trigger;

typedef struct holder {
    blc_link link;
    const blc_options *options;
    trigger **triggers; /* in the order in which they are created, and fire */
    size_t count, capacity, waiting;
    blc_transaction made;
    blc_names names;
    blc_buffer text, name, other_name;

    bool has_statements, has_older_triggers, warned; /* in the whole input */
    bool fires, withholds, keeps_back;               /* in the current transaction */
    const blc_transaction_info *info;
} holder;

/* The option, if any, under which each transaction has to run in its own turn. */
static const char *option_against_waiting(const holder *self)
{
    return self->options->keep_gtids ? "--keep-gtids" : self->options->checkpoint ? "--checkpoint" : NULL;
}

static void release_trigger(void *object)
{
    blc_release(((trigger *)object)->create.log);
    blc_release(((trigger *)object)->create.session);
}

/* Hands on a transaction of one statement, at the place of the trigger's own. */
static blc_status send(holder *self, const trigger *about, blc_event *statement)
{
    BLC_TRY(blc_buffer_status(&self->text, self->link.report));
    statement->data = blc_buffer_bytes(&self->text);
    blc_spool_clear(&self->made.events);
    BLC_TRY(blc_spool_add(&self->made.events, statement, self->link.report));
    self->made.info = about->info;
    return blc_link_take(&self->link.stage, &self->made);
}

static void add_own_name(blc_buffer *out, const trigger *of, const char *qualified)
{
    blc_sql_add_name(out, blc_bytes_of(qualified + of->database_size + 1));
}

static blc_status create(holder *self, trigger *held)
{
    if (held->on_target)
        return BLC_OK;
    held->on_target = true;
    self->waiting--;
    blc_event statement = held->create;
    blc_bytes sql = statement.data;
    self->text.size = 0;
    blc_buffer_add(&self->text, (blc_bytes){sql.data, held->renamed ? held->table_start : held->table_end});
    if (held->renamed)
        add_own_name(&self->text, held, held->table);
    blc_buffer_add(&self->text, blc_bytes_between(sql.data + held->table_end, sql.data + held->order_start));
    blc_buffer_add(&self->text, blc_bytes_between(sql.data + held->order_end, sql.data + sql.size));
    return send(self, held, &statement);
}

static blc_status create_all(holder *self)
{
    for (size_t i = 0; self->waiting > 0 && i < self->count; i++)
        BLC_TRY(create(self, self->triggers[i]));
    return BLC_OK;
}

static blc_status drop(holder *self, trigger *held)
{
    held->on_target = false;
    self->waiting++;
    blc_settings settings = held->create.session->settings;
    blc_settings_put(&settings, BLC_SET_CHARACTER_SET_CLIENT, BLC_COLLATION_UTF8MB4);
    blc_event statement = held->create;
    if (!(statement.session = blc_session_new(&settings)))
        return blc_fail_memory(self->link.report);
    self->text.size = 0;
    BLC_ADD(&self->text, "DROP TRIGGER ");
    blc_sql_add_name(&self->text, (blc_bytes){(const uint8_t *)held->name, held->database_size});
    BLC_ADD(&self->text, ".");
    add_own_name(&self->text, held, held->name);
    blc_status status = send(self, held, &statement);
    blc_release(statement.session);
    return status;
}

/* The first name of the latest statement that has this role; NULL if it has none. */
static const blc_name *first_name(const holder *self, blc_role role)
{
    for (size_t i = 0; i < self->names.count; i++)
        if (self->names.items[i].role == role)
            return &self->names.items[i];
    return NULL;
}

/* Leaves to the statement itself the triggers that go by this name, or whose table or database does. One that
 * it surely ends is never created, since its columns may be gone by now; if the statement names that trigger,
 * it is kept back too. A server may ignore letter case, so the others are created first. */
static blc_status give_up(holder *self, blc_role role, const char *name, bool ends)
{
    size_t size = strlen(name) + (role != BLC_ROLE_DATABASE);
    size_t kept = 0;
    blc_status status = BLC_OK;
    for (size_t i = 0; i < self->count; i++) {
        trigger *each = self->triggers[i];
        const char *own = role == BLC_ROLE_TRIGGER ? each->name : each->table;
        if (status != BLC_OK || strncasecmp(own, name, size) != 0) {
            self->triggers[kept++] = each;
            continue;
        }
        if (ends && !each->on_target && strncmp(own, name, size) == 0 &&
            !(role == BLC_ROLE_TRIGGER && each->may_be_older)) {
            self->waiting--;
            self->keeps_back |= role == BLC_ROLE_TRIGGER;
        } else {
            status = create(self, each);
        }
        blc_release(each);
    }
    self->count = kept;
    return status;
}

/* The trigger that the latest one FOLLOWS or PRECEDES may be gone by the time that it is created. So if that
 * one is in the list too, the order of the list takes the place of the clause. */
static blc_status put_in_order(holder *self, blc_token database)
{
    trigger *held = self->triggers[self->count - 1];
    blc_bytes sql = held->create.data;
    blc_tokenizer rest = blc_statement_open(sql, held->create.session->dialect);
    while (rest.next < sql.data + held->table_end && blc_sql_next(&rest).kind != BLC_TOKEN_END)
        continue;
    held->order_start = held->order_end = held->table_end;
    if (!blc_sql_accept(&rest, "FOR") || !blc_sql_accept(&rest, "EACH") || !blc_sql_accept(&rest, "ROW"))
        return BLC_OK;
    blc_token word = blc_sql_next(&rest), other = blc_sql_next(&rest);
    held->has_order = BLC_TOKEN_IS_ANY(word, "FOLLOWS", "PRECEDES") && other.kind != BLC_TOKEN_SYMBOL;
    if (!held->has_order || held->on_target)
        return BLC_OK;
    size_t database_size, at = 0, last = self->count - 1;
    BLC_TRY(blc_names_qualify(&self->names, &(blc_name){BLC_ROLE_TRIGGER, database, other}, &self->name,
                              &database_size, self->link.report));
    while (at < last && strcmp(self->triggers[at]->name, blc_buffer_text(&self->name)) != 0)
        at++;
    if (at == last || self->triggers[at]->has_order)
        return BLC_OK;
    held->has_order = false;
    held->order_start = (size_t)(word.text.data - sql.data);
    held->order_end = (size_t)(rest.next - sql.data);
    at += blc_token_is(word, "FOLLOWS");
    for (size_t i = last; i > at; i--)
        self->triggers[i] = self->triggers[i - 1];
    self->triggers[at] = held;
    for (size_t i = at + 1; i < self->count; i++)
        if (self->triggers[i]->on_target && strcmp(self->triggers[i]->table, held->table) == 0)
            BLC_TRY(drop(self, self->triggers[i]));
    return BLC_OK;
}

static blc_status hold(holder *self, const blc_event *statement, const blc_head *head)
{
    blc_report *report = self->link.report;
    const blc_name *name = first_name(self, BLC_ROLE_TRIGGER), *table = first_name(self, BLC_ROLE_TARGET);
    if (!name || !table)
        return BLC_OK;
    /* Whichever of the two names a database, it is that of both. */
    blc_token database = name->database.kind != BLC_TOKEN_END ? name->database : table->database;
    size_t database_size;
    BLC_TRY(blc_names_qualify(&self->names, &(blc_name){name->role, database, name->name}, &self->name,
                              &database_size, report));
    BLC_TRY(blc_names_qualify(&self->names, &(blc_name){table->role, database, table->name},
                              &self->other_name, &database_size, report));
    if (head->replaces || head->conditional) {
        size_t count = self->count;
        BLC_TRY(give_up(self, BLC_ROLE_TRIGGER, blc_buffer_text(&self->name), head->replaces));
        if (self->count < count && head->conditional)
            return BLC_OK;
        self->keeps_back |=
            self->count == count; /* else it has to replace the one that is now on the target */
    } else {
        self->keeps_back = true;
    }
    self->keeps_back &= !option_against_waiting(self);

    trigger *held = BLC_ARRAY_GROW(self->triggers, self->count, self->capacity)
                        ? blc_object_new(sizeof *held, release_trigger)
                        : NULL;
    if (!held)
        return blc_fail_memory(report);
    self->triggers[self->count++] = held;
    held->info = *self->info;
    held->info.log = statement->log;
    held->create = *statement;
    blc_retain(statement->log);
    blc_retain(statement->session);
    held->create.context = (blc_bytes){0};
    held->create.data.data = (const uint8_t *)blc_object_copy(held, statement->data);
    held->name = blc_object_copy(held, blc_buffer_bytes(&self->name));
    held->table = blc_object_copy(held, blc_buffer_bytes(&self->other_name));
    held->database_size = database_size;
    held->may_be_older = head->replaces || head->conditional;
    held->table_start = (size_t)(table->name.text.data - statement->data.data);
    held->table_end = held->table_start + table->name.text.size;
    if (!held->create.data.data || !held->name || !held->table) {
        blc_release(self->triggers[--self->count]);
        return blc_fail_memory(report);
    }
    held->on_target = !self->keeps_back;
    self->waiting += self->keeps_back;
    return put_in_order(self, database);
}

static blc_status follow_renaming(holder *self, const char *from, blc_bytes to)
{
    for (size_t i = 0; i < self->count; i++) {
        trigger *each = self->triggers[i];
        if (strcmp(each->table, from) != 0)
            continue;
        const char *table = blc_object_copy(each, to);
        if (!table)
            return blc_fail_memory(self->link.report);
        each->table = table;
        each->renamed = true;
    }
    return strcasecmp(from, (const char *)to.data) == 0 ? BLC_OK
                                                        : give_up(self, BLC_ROLE_TARGET, from, false);
}

static blc_status follow_definition(holder *self, const blc_event *statement)
{
    const blc_session *session = statement->session;
    blc_head head = blc_head_of(statement->data, session->dialect, NULL);
    bool creates = head.verb == BLC_HEAD_CREATE && head.object == BLC_OF_TRIGGER;
    if (!creates && (self->count == 0 || head.temporary))
        return BLC_OK;
    BLC_TRY(blc_names_scan(&self->names, blc_statement_open(statement->data, session->dialect),
                           statement->statement, session->settings.database, self->link.report));
    if (creates)
        return hold(self, statement, &head);

    bool drops =
        (head.verb == BLC_HEAD_DROP || head.replaces) &&
        (head.object == BLC_OF_TABLE || head.object == BLC_OF_TRIGGER || head.object == BLC_OF_DATABASE);
    bool renames =
        head.object == BLC_OF_TABLE && blc_sql_has_word(statement->data, session->dialect, "RENAME");
    bool has_old_name = false;
    for (const blc_name *each = self->names.items; each < self->names.items + self->names.count; each++) {
        if (each->role != BLC_ROLE_TARGET && each->role != BLC_ROLE_TRIGGER &&
            each->role != BLC_ROLE_DATABASE)
            continue;
        size_t database_size;
        blc_buffer *name = has_old_name ? &self->other_name : &self->name;
        BLC_TRY(blc_names_qualify(&self->names, each, name, &database_size, self->link.report));
        const char *text = blc_buffer_text(name);
        if (drops)
            BLC_TRY(give_up(self, each->role, text, true));
        else if (has_old_name)
            BLC_TRY(follow_renaming(self, blc_buffer_text(&self->name), blc_bytes_of(text)));
        has_old_name = renames && !has_old_name;
    }
    return BLC_OK;
}

static bool is_on(const trigger *held, const blc_table *table)
{
    return strncasecmp(held->table, table->database, held->database_size) == 0 &&
           table->database[held->database_size] == '\0' &&
           strcasecmp(held->table + held->database_size + 1, table->name) == 0;
}

static blc_status take_rows(holder *self, const blc_event *rows)
{
    const blc_table *table = rows->table;
    if (!blc_table_fires(table, rows->operation))
        return BLC_OK;
    self->withholds = true;
    self->has_older_triggers |= table->origin != BLC_NAMES_FROM_LOG;
    for (size_t i = 0; self->waiting < self->count && i < self->count; i++) {
        trigger *each = self->triggers[i];
        if (!each->on_target || !is_on(each, table))
            continue;
        if (option_against_waiting(self))
            return blc_fail_at(self->link.report, BLC_REFUSED, blc_event_place(rows),
                               "with %s the trigger %s cannot wait until its table has had these rows: "
                               "convert without --rows=sql",
                               option_against_waiting(self), each->name);
        BLC_TRY(drop(self, each));
    }
    return BLC_OK;
}

static blc_status take_event(void *context, blc_event *event)
{
    holder *self = context;
    if (event->kind == BLC_EVENT_ROWS)
        return take_rows(self, event);
    if (event->kind != BLC_EVENT_STATEMENT)
        return BLC_OK;
    self->fires |= blc_statement_changes_data(event->statement);
    return blc_statement_defines(event->statement) ? follow_definition(self, event) : BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    holder *self = (holder *)stage;
    self->info = &transaction->info;
    self->fires = self->withholds = self->keeps_back = false;
    BLC_TRY(blc_spool_each(&transaction->events, take_event, self, self->link.report));
    self->has_statements |= self->fires;
    if (!self->warned &&
        ((self->fires && self->withholds) || (self->has_statements && self->has_older_triggers))) {
        self->warned = true;
        BLC_TRY(blc_tolerate(
            self->link.report, BLC_ALLOW_LOSSY, blc_transaction_place(self->info),
            "readable rows need their table's triggers off the target, and changes that are logged as "
            "statements may need them there: convert without --rows=sql"));
    }
    if (self->fires && !self->withholds)
        BLC_TRY(create_all(self));
    return self->keeps_back ? BLC_OK : blc_link_take(stage, transaction);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    holder *self = (holder *)stage;
    /* After a failure the script may be inside a transaction, which a CREATE would commit. */
    if (!complete && self->waiting > 0)
        blc_note(self->link.report, BLC_NOWHERE,
                 "the script ends without the triggers that were waiting for its end");
    blc_status status = complete ? create_all(self) : BLC_OK;
    blc_status finished = blc_link_finish(stage, complete && status == BLC_OK);
    return status != BLC_OK ? status : finished;
}

static void free_holder(blc_stage *stage)
{
    holder *self = (holder *)stage;
    for (size_t i = 0; i < self->count; i++)
        blc_release(self->triggers[i]);
    free(self->triggers);
    blc_spool_free(&self->made.events);
    blc_names_free(&self->names);
    blc_buffer_free(&self->text);
    blc_buffer_free(&self->name);
    blc_buffer_free(&self->other_name);
    blc_link_free(stage);
}

blc_stage *blc_held_triggers_new(blc_stage *script, const blc_options *options, blc_report *report)
{
    holder *self = blc_link_new(sizeof *self, script, report);
    if (!self)
        return NULL;
    self->options = options;
    self->link.stage.take = take;
    self->link.stage.finish = finish;
    self->link.stage.free = free_holder;
    return &self->link.stage;
}
