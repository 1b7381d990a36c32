#include "agent/config_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "agent/toml.h"
#include "automaton/pattern.h"
#include "base/file.h"
#include "base/text.h"

#define FILE_SIZE_MAX (64U << 20) /* Claude Code keeps its history in ~/.claude.json */

static size_t measure_comment(const char *at)
{
    const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;

    if (strncmp(at, "//", 2) == 0)
        return strcspn(at, "\n");
    return end ? (size_t)(end + 2 - at) : 0;
}

/* Overwrites what plain JSON does not have. It stops at a comment that does not end. */
static void blank_extensions(char *text)
{
    char *comma = NULL;

    for (char *at = text; *at; at++) {
        size_t comment = *at == '/' ? measure_comment(at) : 0;

        if (*at == '/' && comment == 0)
            return;
        memset(at, ' ', comment);
        if (comma && (*at == '}' || *at == ']'))
            *comma = ' ';
        if (!strchr(" \t\n", *at))
            comma = *at == ',' ? at : NULL;
        if (*at != '"')
            continue;
        for (at++; *at != '"'; at += *at == '\\' && at[1] ? 2 : 1) {
            if (!*at)
                return;
        }
    }
}

json_t *ef_config_parse(const char *name, const void *bytes, size_t size)
{
    EF_FREE char *text = NULL;

    if (ef_text_decode(bytes, size, &text, &(struct ef_error){0}) < 0)
        return NULL;
    if (ef_pattern_matches("*.toml", name))
        return ef_toml_read(text);
    blank_extensions(text);
    return json_loads(text, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
}

json_t *ef_config_read(const char *path)
{
    EF_FREE char *bytes = NULL;
    size_t size = 0;
    struct stat file;

    if (!path || stat(path, &file) < 0 || !S_ISREG(file.st_mode) ||
        ef_file_read(AT_FDCWD, path, FILE_SIZE_MAX, &bytes, &size) < 0)
        return NULL;
    return ef_config_parse(path, bytes, size);
}
