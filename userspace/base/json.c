#include "base/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"

json_t *ef_json_bytes(const void *bytes, size_t length)
{
    EF_FREE char *escaped = ef_escape(bytes, length);

    return json_string_nocheck(escaped);
}

json_t *ef_json_text(const char *text)
{
    return ef_json_bytes(text, strlen(text));
}

json_t *ef_json_message(const char *message)
{
    json_t *text = json_string(message);

    return text ? text : ef_json_text(message);
}

const char *ef_json_string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

long long ef_json_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

char *ef_json_line(const json_t *value)
{
    EF_FREE char *text = json_dumps(value, JSON_COMPACT);

    if (!text)
        abort(); /* out of memory, as in memory.h */
    return ef_format("%s\n", text);
}

void ef_json_print(const json_t *value, FILE *out)
{
    json_dumpf(value, out, JSON_COMPACT);
    fputc('\n', out);
}

json_t *ef_json_texts(char *const *texts)
{
    json_t *list = json_array();

    for (; texts && *texts; texts++)
        json_array_append_new(list, ef_json_text(*texts));
    return list;
}

void ef_json_read_texts(const json_t *list, struct ef_strings *texts)
{
    const json_t *item = NULL;
    size_t index = 0;

    json_array_foreach (list, index, item) {
        EF_FREE char *text = json_is_string(item) ? ef_unescape(json_string_value(item)) : NULL;

        if (text)
            ef_strings_add(texts, text);
    }
}
