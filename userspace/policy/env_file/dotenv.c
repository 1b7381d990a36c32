/* Reads a file as the dotenv libraries do. Where they would guess, it reports the line. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "policy/env_file/env_file.h"
#include "policy/names.h"

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define NAME_BYTES UPPER LOWER DIGITS "_.-%"

struct reader {
    const char *at;
    uint32_t line;
    bool is_certain;
    /* The entry that is being read. */
    char *bytes; /* with room for the whole file */
    size_t length;
    size_t trimmed; /* the length without unquoted blanks at the end */
    size_t known;
    bool is_bare;
};

static void put(struct reader *reader, const char *bytes, size_t length, bool is_blank)
{
    memcpy(reader->bytes + reader->length, bytes, length);
    reader->length += length;
    if (!is_blank)
        reader->trimmed = reader->length;
}

static bool ends_line(const char *at)
{
    return *at == '\0' || *at == '\n';
}

static bool ends_value(const char *at)
{
    at = ef_text_skip_blanks(at);
    return ends_line(at) || *at == '#';
}

static void note_expansion(struct reader *reader)
{
    const char *at = reader->at;

    if (at[0] == '$' && at[1] && strchr(UPPER LOWER "_{(", at[1]) && reader->known == SIZE_MAX)
        reader->known = reader->length;
}

static const char *skip_export(const char *at)
{
    static const char *const prefixes[] = {"export", "declare -x"};

    for (size_t i = 0; i < EF_COUNT(prefixes); i++) {
        size_t length = strlen(prefixes[i]);

        if (strncmp(at, prefixes[i], length) == 0 && ef_text_blank(at + length) &&
            *ef_text_skip_blanks(at + length) != '=')
            at = ef_text_skip_blanks(at + length);
    }
    return at;
}

static bool starts_value(const char *at)
{
    return *at == '=' || (*at == ':' && (ef_text_blank(at + 1) || ends_line(at + 1)));
}

/* Whether a line would give a name if it stood alone. A word that starts with `-` is an option. */
static bool is_assignment(const char *line)
{
    const char *at = skip_export(ef_text_skip_blanks(line));
    EF_FREE char *name = ef_copy(at, strspn(at, NAME_BYTES));
    const char *rest = ef_text_skip_blanks(at + strlen(name));

    return *name && *name != '-' &&
           (starts_value(rest) || (ends_value(rest) && ef_name_looks_conventional(name)));
}

static void read_escape(struct reader *reader)
{
    static const char letters[] = "nrt";
    const char *at = reader->at;
    const char *letter = strchr(letters, at[1]);

    if (strchr("\"\\$`", at[1]))
        put(reader, at + 1, 1, false);
    else
        put(reader, letter ? &"\n\r\t"[letter - letters] : at, letter ? 1 : 2, false);
    reader->line += at[1] == '\n';
    reader->at += 2;
}

static const char *read_quoted(struct reader *reader)
{
    char quote = *reader->at++;

    while (*reader->at != quote) {
        const char *at = reader->at;

        if (*at == '\0')
            return "this value's quote is never closed; close it with the same straight quote";
        if (quote == '"' && strncmp(at, "\\\"\n", 3) == 0 && is_assignment(at + 3))
            return "a backslash keeps this value's quote open, over the next assignment; put the "
                   "value in single quotes";
        if (quote == '"' && at[0] == '\\' && at[1]) {
            read_escape(reader);
            continue;
        }
        /* 'it\'s' goes on, and 'C:\' has ended. */
        if (at[0] == '\\' && at[1] == quote && !ends_value(at + 2))
            reader->at++;
        if (quote == '"')
            note_expansion(reader);
        reader->line += *reader->at == '\n';
        put(reader, reader->at++, 1, false);
    }
    if (!ends_value(++reader->at))
        return "text follows this value's closing quote; put the whole value in one pair of "
               "quotes, with a backslash before each double quote inside it";
    return NULL;
}

static bool starts_second_assignment(const char *at)
{
    size_t length = strspn(at, UPPER DIGITS "_");

    return length > 0 && at[length] == '=';
}

/* A line that no library could read is taken for the rest of the value, as a shell would. */
static const char *read_bare(struct reader *reader)
{
    bool in_comment = false;

    while (!ends_line(reader->at)) {
        const char *at = reader->at;
        size_t blank = ef_text_blank(at);
        size_t length = blank ? blank : 1U + (at[0] == '\\' && at[1] == '\\');

        if (at[0] == '\\' && at[1] == '\n' && !is_assignment(at + 2)) {
            reader->at += 2;
            reader->line++;
            continue;
        }
        if (at[0] == '\\' && at[1] == '\n' && !reader->is_certain)
            return "this value ends with a backslash, which joins the next assignment to it for "
                   "systemd and not for dotenv; put the value in single quotes, or choose with "
                   "--dialect";
        in_comment |= *at == '#';
        if (!in_comment && blank && starts_second_assignment(at + blank))
            return "this may be two assignments; give each its own line, or put the value in "
                   "quotes";
        if (!in_comment) {
            note_expansion(reader);
            put(reader, at, length, blank > 0);
        }
        reader->at += length;
    }
    return NULL;
}

static const char *read_value(struct reader *reader)
{
    uint32_t point = 0;

    reader->at = ef_text_skip_blanks(reader->at);
    if (*reader->at)
        ef_text_character(reader->at, &point);
    if (point == '"' || point == '\'' || point == '`')
        return read_quoted(reader);
    if (ef_text_is_curly_quote(point) || point == EF_NOT_UTF8)
        return "this value starts with a curly quote or a byte that is not UTF-8; put it in "
               "straight quotes";
    return read_bare(reader);
}

static const char *read_assignment(struct reader *reader)
{
    reader->at = skip_export(reader->at);

    size_t length = strspn(reader->at, NAME_BYTES);
    EF_FREE char *name = ef_copy(reader->at, length);
    const char *rest = ef_text_skip_blanks(reader->at + length);

    if (*reader->at == '$')
        return "a '$' before a name; write NAME=VALUE";
    reader->is_bare = !starts_value(rest);
    if (length == 0 || (reader->is_bare && !ends_value(rest)) ||
        ((reader->is_bare || *rest == '=') && ef_env_name_may_be_key(name, rest)))
        return "this line is not NAME=VALUE with a name of ASCII letters, digits and '_'; put a "
               "value that spans lines in quotes, and '#' before a comment";
    if (strcmp(name, "Environment") == 0 || strcmp(name, "EnvironmentFile") == 0)
        return "this line belongs in a systemd unit; give the file that EnvironmentFile= names";
    put(reader, name, length, false);
    put(reader, "=", 1, false);
    reader->known = reader->is_bare ? length + 1 : SIZE_MAX;
    reader->at = rest + !reader->is_bare;
    return reader->is_bare ? NULL : read_value(reader);
}

static const char *read_line(struct reader *reader, struct ef_env_file *file)
{
    uint32_t line = reader->line;

    if (strncmp(reader->at, EF_BYTE_ORDER_MARK, strlen(EF_BYTE_ORDER_MARK)) == 0)
        reader->at += strlen(EF_BYTE_ORDER_MARK);
    reader->at = ef_text_skip_blanks(reader->at);
    if (ends_value(reader->at) || *reader->at == ';')
        return NULL;
    reader->length = 0;

    const char *fault = read_assignment(reader);

    if (!fault)
        ef_env_file_add(file, (struct ef_env_entry){ef_copy(reader->bytes, reader->trimmed),
                                                    reader->known, line, reader->is_bare});
    return fault;
}

int ef_dotenv_parse(const char *path, const char *text, bool is_certain, struct ef_env_file *file,
                    struct ef_diagnostics *diagnostics)
{
    EF_FREE char *bytes = ef_alloc(strlen(text) + 2, 1);
    struct reader reader = {.at = text, .is_certain = is_certain, .bytes = bytes};
    int result = 0;

    while (*reader.at) {
        struct ef_location location = {.path = path, .line = ++reader.line};
        const char *fault = read_line(&reader, file);

        if (fault) {
            ef_diagnose_error(diagnostics, &location, "%s", fault);
            result = -EINVAL;
        }
        reader.at += strcspn(reader.at, "\n");
        reader.at += *reader.at == '\n';
    }
    return result;
}
