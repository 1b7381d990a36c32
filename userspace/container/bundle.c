#include "container/bundle.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/json.h"

#define CONFIG_SIZE_MAX (64U << 20)

/* Limits and seccomp filters have unsigned 64-bit numbers, which Jansson's integers cannot hold. */
#define ANY_NUMBER (JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

static int read_config(const char *file, char **text, json_t **config, struct ef_error *error)
{
    EF_FREE char *shown = ef_escape_text(file);
    size_t size = 0;
    json_error_t fault;
    int result = ef_file_read(AT_FDCWD, file, CONFIG_SIZE_MAX, text, &size);

    if (result < 0)
        return ef_fail(error, result, "cannot read %s: %m", shown);
    *config = json_loadb(*text, size, ANY_NUMBER | JSON_REJECT_DUPLICATES, &fault);
    if (!*config)
        return ef_fail(error, -EBADMSG, "%s:%d:%d: this is not valid JSON in UTF-8", shown,
                       fault.line, fault.column);
    if (!json_is_object(json_object_get(*config, "process")))
        return ef_fail(error, -EBADMSG, "%s describes no process", shown);
    return 0;
}

int ef_bundle_read(const char *folder, json_t **config, struct ef_error *error)
{
    EF_FREE char *file = ef_format("%s/config.json", folder);
    EF_FREE char *text = NULL;

    return read_config(file, &text, config, error);
}

/* Reads the next key or value of an object that is known to be valid, and steps over it. */
static json_t *take_value(const char **at, size_t flags)
{
    json_error_t end;

    *at += strspn(*at, " \t\r\n:,");

    json_t *value = json_loads(*at, flags | JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);

    *at += value ? end.position : 0;
    return value;
}

/* Finds the text of the object's "hooks". Without that member, both ends are the closing brace. */
static void find_hooks(const char *text, const char **start, const char **end)
{
    for (*end = strchr(text, '{') + 1;;) {
        json_auto_t *key = take_value(end, ANY_NUMBER);

        *start = *end;
        if (!key)
            return;
        json_decref(take_value(end, ANY_NUMBER));
        if (strcmp(json_string_value(key), "hooks") == 0)
            return;
    }
}

static json_t *describe_hook(char *const *command)
{
    json_t *arguments = json_array();

    for (char *const *word = command; *word; word++)
        json_array_append_new(arguments, json_string(*word));
    return json_pack("{s:s, s:o}", "path", command[0], "args", arguments);
}

/* Returns the object with the hook in it. `old` may be NULL, or JSON's null. */
static json_t *with_hook(json_t *old, json_t *hook)
{
    json_t *hooks = json_is_object(old) ? json_incref(old) : json_object();

    if (!json_is_array(json_object_get(hooks, "createRuntime")))
        json_object_set_new(hooks, "createRuntime", json_array());

    json_t *list = json_object_get(hooks, "createRuntime");

    if (!json_equal(json_array_get(list, json_array_size(list) - 1), hook))
        json_array_append(list, hook);
    return hooks;
}

/* Only the text of "hooks" is replaced, so that no number elsewhere is rounded. */
int ef_bundle_add_hook(const char *folder, char *const *command, struct ef_error *error)
{
    EF_FREE char *file = ef_format("%s/config.json", folder);
    EF_FREE char *shown = ef_escape_text(file);
    EF_FREE char *text = NULL;
    json_auto_t *config = NULL;
    json_auto_t *hook = describe_hook(command);
    const char *start = NULL;
    const char *end = NULL;
    struct stat status;
    int result = read_config(file, &text, &config, error);

    if (result < 0)
        return result;
    find_hooks(text, &start, &end);

    json_auto_t *old = take_value(&(const char *){start}, JSON_ALLOW_NUL);

    if (!hook || (start != end && !json_is_object(old) && !json_is_null(old)))
        return ef_fail(error, -EBADMSG, "cannot add to the hooks of %s", shown);

    json_auto_t *hooks = with_hook(old, hook);
    EF_FREE char *line = ef_json_line(hooks);
    EF_FREE char *edited = ef_format("%.*s%s:%s%s", (int)(start - text), text,
                                     start == end ? ",\"hooks\"" : "", line, end);

    result = stat(file, &status) < 0
                 ? -errno
                 : ef_file_replace(file, status.st_mode & ACCESSPERMS, edited, strlen(edited));
    return result < 0 ? ef_fail(error, result, "cannot write %s: %m", shown) : 0;
}
