#include "schema/ddl/parsed.h"

/* Memory comes from `owner`, or if that is NULL from `space`. */
typedef struct cloner {
    blc_parsed *owner;
    blc_workspace *space;
    bool failed;
} cloner;

static void *clone(cloner *self, const void *items, size_t count, size_t size)
{
    if (!items || count == 0)
        return NULL;
    void *copy = self->owner ? blc_object_allocate(self->owner, count, size)
                             : blc_workspace_allocate(self->space, count, size);
    self->failed |= !copy;
    return copy ? memcpy(copy, items, count * size) : NULL;
}

#define CLONE_ARRAY(self, array)                                                                             \
    ((array).items = clone(self, (array).items, (array).count, sizeof *(array).items),                       \
     (array).capacity = (array).count = (array).items ? (array).count : 0)

static void clone_text(cloner *self, const char **text)
{
    if (*text && self->owner)
        *text = clone(self, *text, strlen(*text) + 1, 1);
}

static void clone_field(cloner *self, blc_field *field)
{
    clone_text(self, &field->name);
    clone_text(self, &field->expression);
    clone_text(self, &field->default_value);
    CLONE_ARRAY(self, field->labels);
    BLC_EACH (label, field->labels)
        label->data = clone(self, label->data, label->size + 1, 1);
    field->charset =
        (blc_charset_choice){.given = field->charset.charset != NULL, .charset = field->charset.charset};
    if (!field->has_length)
        field->length = field->scale = field->has_scale = 0;
    if (field->auto_increment)
        field->nullability = BLC_NOT_NULL;
}

static void clone_key(cloner *self, blc_key *key)
{
    clone_text(self, &key->name);
    CLONE_ARRAY(self, key->parts);
    BLC_EACH (part, key->parts) {
        clone_text(self, &part->column);
        clone_text(self, &part->expression);
    }
    key->if_absent = false;
}

static void clone_foreign_keys(cloner *self, blc_definition *table)
{
    CLONE_ARRAY(self, table->foreign_keys);
    BLC_EACH (foreign, table->foreign_keys) {
        clone_text(self, &foreign->name);
        clone_text(self, &foreign->parent.database);
        clone_text(self, &foreign->parent.name);
        CLONE_ARRAY(self, foreign->columns);
        CLONE_ARRAY(self, foreign->parent_columns);
        BLC_EACH (column, foreign->columns)
            clone_text(self, column);
        BLC_EACH (column, foreign->parent_columns)
            clone_text(self, column);
        foreign->if_absent = false;
    }
}

static void release_informed(void *object)
{
    blc_release(((blc_parsed *)object)->informed);
}

blc_parsed *blc_parsed_new(const blc_definition *definition)
{
    cloner self = {.owner = blc_object_new(sizeof *self.owner, release_informed)};
    if (!self.owner)
        return NULL;
    blc_definition *table = &self.owner->definition;
    *table = *definition;
    table->charset =
        (blc_charset_choice){.given = table->charset.charset != NULL, .charset = table->charset.charset};
    clone_text(&self, &table->engine);
    CLONE_ARRAY(&self, table->fields);
    BLC_EACH (field, table->fields)
        clone_field(&self, field);
    CLONE_ARRAY(&self, table->keys);
    BLC_EACH (key, table->keys)
        clone_key(&self, key);
    clone_foreign_keys(&self, table);
    if (!self.failed)
        return self.owner;
    blc_release(self.owner);
    return NULL;
}

blc_definition blc_parsed_open(blc_workspace *space, const blc_parsed *parsed, const char *database)
{
    blc_definition table = parsed->definition;
    clone_foreign_keys(&(cloner){.space = space}, &table);
    BLC_EACH (foreign, table.foreign_keys)
        if (!*foreign->parent.database)
            foreign->parent.database = blc_workspace_copy(space, blc_bytes_of(database));
    return table;
}

bool blc_parsed_is(const blc_parsed *parsed, const blc_definition *definition)
{
    const blc_definition *own = parsed ? &parsed->definition : NULL;
    return own && own->fields.items == definition->fields.items &&
           own->keys.items == definition->keys.items &&
           own->foreign_keys.count + definition->foreign_keys.count == 0 &&
           own->engine == definition->engine && own->versioned == definition->versioned &&
           own->sequence == definition->sequence;
}
