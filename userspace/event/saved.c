#include "event/saved.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "event/json.h"

#define FILE_MAX (256U << 20)

struct reader {
    ef_event_visitor *visit;
    void *context;
    size_t events;
};

/*
 * A saved string may hold a control character, written as a JSON escape. Printing it would let the
 * file's author control the terminal, so it gets our own escapes.
 */
static bool escape_strings(json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach (object, key, value) {
        if (!json_is_string(value))
            continue;

        EF_FREE char *bytes = ef_unescape(json_string_value(value));
        EF_FREE char *escaped = bytes ? ef_escape_text(bytes) : NULL;

        if (json_string_set(value, escaped) < 0)
            return false;
    }
    return true;
}

static bool is_count(const json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           json_integer_value(value) <= (json_int_t)UINT32_MAX;
}

/* These return the first field that is missing or wrong, or NULL. */
static const char *check_names(json_t *event)
{
    json_t *names = json_object_get(event, "names");
    json_t *item = NULL;
    size_t index = 0;

    if (!json_is_array(names))
        return "names";
    json_array_foreach (names, index, item) {
        const json_t *truncated = json_object_get(item, "truncated");

        if (!json_is_string(json_object_get(item, "name")) || !escape_strings(item) ||
            strchr(ef_json_string(item, "name"), '='))
            return "name";
        if (!*ef_json_string(item, "reason"))
            return "reason";
        if (truncated && !json_is_boolean(truncated))
            return "truncated";
    }
    return is_count(json_object_get(event, "omitted")) ? NULL : "omitted";
}

static const char *check_violation(const json_t *event)
{
    static const char *const words[] = {"action", "caller"};
    static const char *const texts[] = {"time", "policy", "fence", "comm", "program"};

    for (size_t i = 0; i < EF_COUNT(words); i++) {
        if (!*ef_json_string(event, words[i]))
            return words[i];
    }
    for (size_t i = 0; i < EF_COUNT(texts); i++) {
        if (!json_is_string(json_object_get(event, texts[i])))
            return texts[i];
    }
    if (!is_count(json_object_get(event, "pid")))
        return "pid";
    return is_count(json_object_get(event, "ppid")) ? NULL : "ppid";
}

static const char *check_fields(json_t *event)
{
    const char *name = ef_json_string(event, "kind");
    const struct ef_kind_info *kind = ef_kind_find(name);

    /* ef_event_from_json has the better message for a kind that is there but unknown. */
    if (!kind)
        return *name ? NULL : "kind";

    const char *field = kind->category == EF_CATEGORY_VIOLATION ? check_violation(event) : NULL;

    if (field)
        return field;
    if ((kind->fields & EF_FIELD_COUNT) && !is_count(json_object_get(event, "count")))
        return "count";
    return kind->fields & EF_FIELD_NAMES ? check_names(event) : NULL;
}

static int take_event(struct reader *reader, json_t *event, struct ef_error *error)
{
    if (!json_is_integer(json_object_get(event, "v")))
        return ef_fail(error, -EINVAL,
                       "not an event; save them with `envfence events --json`, without --summary");
    if (ef_json_number(event, "v") != EF_EVENT_FORMAT)
        return ef_fail(error, -EINVAL, "an event of format %lld; this release reads format 1",
                       ef_json_number(event, "v"));
    if (!escape_strings(event))
        return ef_fail(error, -EINVAL, "a string has a bad escape; save the events again");

    const char *field = check_fields(event);

    if (field)
        return ef_fail(error, -EINVAL,
                       "an event's \"%s\" is missing or wrong; save the events again, whole",
                       field);

    EF_EVENT struct ef_event *typed = NULL;
    int result = ef_event_from_json(event, &typed, error);

    if (result < 0)
        return result;
    reader->events++;
    return reader->visit(typed, reader->context);
}

static int take_value(struct reader *reader, json_t *value, struct ef_error *error)
{
    int result = json_is_array(value) ? 0 : take_event(reader, value, error);

    for (size_t i = 0; result == 0 && i < json_array_size(value); i++)
        result = take_event(reader, json_array_get(value, i), error);
    return result;
}

/*
 * Jansson's own message is not used, because it quotes the text. The user may have named the wrong
 * file, with secrets in it.
 */
static const char *describe(const json_error_t *fault)
{
    switch (json_error_code(fault)) {
    case json_error_premature_end_of_input:
        return "the file ends in the middle of an event; save it again, or remove that line";
    case json_error_duplicate_key:
        return "an event has one field twice; save the events again";
    default:
        return "not valid JSON; save the events with `envfence events --json`";
    }
}

/* Leaves `*at` where it failed. */
static int parse(struct reader *reader, const char **at, struct ef_error *error)
{
    const char *end = strchr(*at, '\0');

    for (;;) {
        json_error_t fault;

        *at += strspn(*at, " \t\n");
        if (strncmp(*at, EF_BYTE_ORDER_MARK, strlen(EF_BYTE_ORDER_MARK)) == 0) {
            *at += strlen(EF_BYTE_ORDER_MARK);
            continue;
        }
        if (*at == end)
            return 0;

        json_auto_t *value = json_loadb(*at, (size_t)(end - *at),
                                        JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &fault);
        int result = value ? take_value(reader, value, error)
                           : ef_fail(error, -EINVAL, "%s", describe(&fault));

        if (result < 0)
            return result;
        *at += fault.position;
    }
}

static int load(const char *path, char **text, struct ef_error *error)
{
    EF_FREE char *bytes = NULL;
    size_t size = 0;
    int result = strcmp(path, "-") == 0 ? ef_fd_read(STDIN_FILENO, FILE_MAX, &bytes, &size)
                                        : ef_file_read(AT_FDCWD, path, FILE_MAX, &bytes, &size);

    if (result == -EFBIG)
        return ef_fail(error, result, "it is larger than %u MiB; split it", FILE_MAX >> 20);
    return result < 0 ? ef_fail(error, result, "%m") : ef_text_decode(bytes, size, text, error);
}

int ef_saved_events_read(const char *path, ef_event_visitor *visit, void *context,
                         struct ef_error *error)
{
    EF_FREE char *shown = ef_escape_text(strcmp(path, "-") == 0 ? "standard input" : path);
    EF_FREE char *text = NULL;
    struct reader reader = {visit, context, 0};
    struct ef_error cause = {""};
    int result = load(path, &text, &cause);

    if (result < 0 || !text)
        return ef_fail(error, result, "cannot read %s: %s", shown, cause.text);

    const char *at = text;
    size_t line = 1;

    result = parse(&reader, &at, &cause);
    if (result == 0 && reader.events == 0)
        return ef_fail(error, -ENODATA, "%s holds no events; `envfence events --json` lists them",
                       shown);
    if (result == 0)
        return 0;
    for (const char *byte = text; byte < at; byte++)
        line += *byte == '\n';
    return ef_fail(error, result, "%s:%zu: %s", shown, line, cause.text);
}
