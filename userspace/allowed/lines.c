#include "allowed/lines.h"

#include <stdlib.h>

#include "allowed/store.h"
#include "policy/path_pattern.h"
#include "policy/syntax/format.h"
#include "policy/syntax/parser.h"

void ef_wish_clear(struct ef_wish *wish)
{
    ef_strings_clear(&wish->lines);
    free(wish->gives);
    free(wish->variable);
    *wish = (struct ef_wish){0};
}

int ef_wish_add(struct ef_wish *wish, enum ef_keyword keyword, const char *subject,
                const char *detail, struct ef_error *error)
{
    const struct ef_rule rule = ef_rule_of(keyword, subject, detail);
    EF_FREE char *line = ef_rule_format(&rule, true);

    if (*line == '(' || strstr(line, EF_LABEL_MARK))
        return ef_fail(
            error, -EINVAL,
            "no line can name that, as it has a character that cannot be printed safely");

    EF_AUTO(ef_document_clear) struct ef_document document = {.path = ef_strdup("the line")};
    struct ef_diagnostics diagnostics = {.stream = stderr};

    ef_document_parse_line(&document, line, 1, &diagnostics);
    if (diagnostics.errors > 0)
        return ef_fail(error, -EINVAL, "nothing was changed");
    ef_strings_add_once(&wish->lines, line);
    return 0;
}

int ef_wish_add_path(struct ef_wish *wish, enum ef_keyword keyword, const char *path,
                     const char *program, struct ef_error *error)
{
    EF_FREE char *pattern = ef_path_quote(path);
    EF_FREE char *client = program ? ef_path_quote(program) : NULL;

    return ef_wish_add(wish, keyword, pattern, client, error);
}
