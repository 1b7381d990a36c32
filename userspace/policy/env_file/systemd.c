/* Reads a file as systemd reads an EnvironmentFile. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "policy/env_file/env_file.h"

#define BLANKS " \t"
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

struct reader {
    const char *at;
    uint32_t line;
    char *out;  /* where the value's next byte goes */
    char *kept; /* the end of the value, without unquoted blanks */
};

static char take(struct reader *reader)
{
    reader->line += *reader->at == '\n';
    return *reader->at++;
}

/* Returns whether the quote is closed. */
static bool read_quoted(struct reader *reader)
{
    char quote = take(reader);

    while (*reader->at && *reader->at != quote) {
        bool escapes = quote == '"' && reader->at[0] == '\\' && reader->at[1] &&
                       strchr("\"\\`$\n", reader->at[1]);

        reader->at += escapes;
        *reader->out = take(reader);
        reader->out += !escapes || *reader->out != '\n';
    }
    reader->kept = reader->out;
    return *reader->at && take(reader);
}

/* Quoted parts come first. After any other byte, quotes are ordinary, and so is a `#`. */
static bool read_value(struct reader *reader)
{
    while (*(reader->at += strspn(reader->at, BLANKS)) == '"' || *reader->at == '\'') {
        if (!read_quoted(reader))
            return false;
    }
    while (*reader->at && *reader->at != '\n') {
        bool escapes = *reader->at == '\\';

        if (escapes && !*++reader->at)
            break;
        *reader->out = take(reader);
        if (*reader->out == '\n')
            continue;
        if (!strchr(BLANKS, *reader->out++) || escapes)
            reader->kept = reader->out;
    }
    return true;
}

/* Returns a fault, or NULL. `bytes` has room for the whole file. */
static const char *read_assignment(struct reader *reader, char *bytes, struct ef_env_file *file,
                                   bool *is_ignored)
{
    uint32_t line = reader->line;
    EF_FREE char *name = ef_copy(reader->at, strspn(reader->at, NAME_BYTES));
    const char *rest = reader->at + strlen(name) + strspn(reader->at + strlen(name), BLANKS);

    *is_ignored = !*name || isdigit((unsigned char)*name) || *rest != '=';
    reader->at += strcspn(reader->at, "=\n");
    if (*reader->at != '=')
        return NULL;
    reader->at++;
    reader->out = reader->kept = stpcpy(stpcpy(bytes, name), "=");
    if (!read_value(reader))
        return "this value's quote is never closed; close it with the same straight quote";
    if (!*is_ignored && ef_env_name_may_be_key(name, rest))
        return "this line looks like part of a key; put a value that spans lines in quotes";
    if (!*is_ignored)
        ef_env_file_add(file, (struct ef_env_entry){ef_copy(bytes, (size_t)(reader->kept - bytes)),
                                                    SIZE_MAX, line, false});
    return NULL;
}

int ef_systemd_parse(const char *path, const char *text, struct ef_env_file *file,
                     struct ef_diagnostics *diagnostics)
{
    EF_FREE char *bytes = ef_alloc(strlen(text) + 2, 1);
    struct reader reader = {.at = text};
    int result = 0;

    for (; *reader.at; reader.at += *reader.at == '\n') {
        struct ef_location location = {.path = path, .line = ++reader.line};
        const char *fault = NULL;
        bool is_ignored = false;

        reader.at += strspn(reader.at, BLANKS);
        if (!strchr("#;\n", *reader.at))
            fault = read_assignment(&reader, bytes, file, &is_ignored);
        reader.at += strcspn(reader.at, "\n");
        if (fault)
            result = -EINVAL;
        if (diagnostics && fault)
            ef_diagnose_error(diagnostics, &location, "%s", fault);
        else if (diagnostics && is_ignored)
            ef_diagnose_warning(diagnostics, &location,
                                "systemd ignores this line, as it does not start with NAME=");
    }
    return result;
}
