#include "agent/toml.h"

#include <stdbool.h>

#include "base/memory.h"

#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
#define DEPTH_MAX 32

static bool take(const char **at, const char *text)
{
    *at += strspn(*at, " \t");
    if (strncmp(*at, text, strlen(text)) != 0)
        return false;
    *at += strlen(text);
    return true;
}

static void skip_lines(const char **at)
{
    while (*(*at += strspn(*at, " \t\n")) == '#')
        *at += strcspn(*at, "\n");
}

/* The escapes of a basic string are those of JSON, so it is written as JSON and read back. */
static json_t *take_string(const char **at, const char *quote)
{
    EF_FREE char *json = NULL;
    size_t size = 0;
    FILE *out = ef_open_memstream(&json, &size);
    const char *text = *at + (quote[1] && **at == '\n');

    fputc('"', out);
    for (; *text && (quote[1] || *text != '\n') &&
           (strncmp(text, quote, strlen(quote)) != 0 || (quote[1] && text[3] == *quote));
         text++) {
        bool escapes = *text == '\\' && *quote == '"' && text[1];

        if (escapes && text[1 + strspn(text + 1, " \t")] == '\n')
            text += strspn(text + 1, " \t\n");
        else if (escapes)
            fprintf(out, "\\%c", *++text);
        else
            fprintf(out, strchr("\"\\\t\n", *text) ? "\\u%04x" : "%c", *text);
    }
    fputc('"', out);
    fclose(out);
    if (*text != *quote)
        return NULL;
    *at = text + strlen(quote);
    return json_loads(json, JSON_DECODE_ANY, NULL);
}

/* Returns NULL if neither a string nor a word of the `bare` bytes stands here. */
static json_t *take_text(const char **at, const char *bare)
{
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'"};

    for (size_t i = 0; i < EF_COUNT(quotes); i++) {
        if (take(at, quotes[i]))
            return take_string(at, quotes[i]);
    }

    size_t length = strspn(*at, bare);

    *at += length;
    return length > 0 ? json_stringn(*at - length, length) : NULL;
}

/* Returns the table of that name, which is made if need be, or the last of an array of tables. */
static json_t *enter(json_t *table, const json_t *key)
{
    json_t *inner = json_object_get(table, json_string_value(key));

    if (!inner && json_object_set_new(table, json_string_value(key), json_object()) == 0)
        inner = json_object_get(table, json_string_value(key));
    return json_is_array(inner) ? json_array_get(inner, json_array_size(inner) - 1) : inner;
}

/* Returns the last part of a dotted key, and moves `table` to where that belongs. */
static json_t *take_key(const char **at, json_t **table)
{
    json_t *key = take_text(at, BARE_KEY);

    for (int depth = 0; key && depth < DEPTH_MAX && take(at, "."); depth++) {
        *table = enter(*table, key);
        json_decref(key);
        key = take_text(at, BARE_KEY);
    }
    return key;
}

static bool take_pair(const char **at, json_t *table, int depth);

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it
static json_t *take_value(const char **at, int depth)
{
    bool is_array = take(at, "[");

    if (!is_array && !take(at, "{")) {
        if (take(at, "true"))
            return json_true();
        return take(at, "false") ? json_false() : take_text(at, BARE_KEY "+.: ");
    }

    json_auto_t *value = is_array ? json_array() : json_object();

    for (skip_lines(at); !take(at, is_array ? "]" : "}"); skip_lines(at)) {
        if (depth > DEPTH_MAX ||
            (is_array ? json_array_append_new(value, take_value(at, depth + 1)) < 0
                      : !take_pair(at, value, depth + 1)))
            return NULL;
        skip_lines(at);
        take(at, ",");
    }
    return json_incref(value);
}

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it
static bool take_pair(const char **at, json_t *table, int depth)
{
    json_auto_t *key = take_key(at, &table);

    return key && take(at, "=") &&
           json_object_set_new(table, json_string_value(key), take_value(at, depth)) == 0;
}

static json_t *take_header(const char **at, json_t *table)
{
    bool is_array = take(at, "[");
    json_auto_t *key = take_key(at, &table);

    if (!key || !take(at, is_array ? "]]" : "]"))
        return NULL;
    if (is_array && !json_object_get(table, json_string_value(key)))
        json_object_set_new(table, json_string_value(key), json_array());
    if (is_array)
        json_array_append_new(json_object_get(table, json_string_value(key)), json_object());
    return enter(table, key);
}

json_t *ef_toml_read(const char *text)
{
    json_auto_t *root = json_object();
    json_t *table = root;

    for (skip_lines(&text); *text; skip_lines(&text)) {
        if (take(&text, "[") ? !(table = take_header(&text, root)) : !take_pair(&text, table, 0))
            return NULL;
    }
    return json_incref(root);
}
