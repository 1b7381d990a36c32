#include "policy/syntax/send_line.h"

#include <ctype.h>
#include <string.h>

#include "base/suggest.h"
#include "policy/target.h"

static bool check_service(const struct ef_line *line, const struct ef_word *word)
{
    static const char *const services[] = {"@git",    "@github", "@gitlab", "@npm",
                                           "@pypi",   "@cargo",  "@go",     "@huggingface",
                                           "@models", "@other",  "@ssh"};
    struct ef_suggestion suggestion = {.typed = word->bytes};

    for (size_t i = 0; i < EF_COUNT(services); i++) {
        if (strcmp(word->bytes, services[i]) == 0)
            return true;
        ef_suggestion_offer(&suggestion, services[i]);
    }
    if (suggestion.best)
        ef_diagnose_error(line->diagnostics, &word->location, "unknown service; did you mean '%s'?",
                          suggestion.best);
    else
        ef_line_refuse(line, word, "unknown service; `envfence presets services` has them all");
    return false;
}

static bool check_name(const struct ef_line *line, const struct ef_word *word)
{
    bool is_name = word->length > 0;

    if (word->bytes[0] == '@')
        return check_service(line, word);
    for (size_t i = 0; i < word->length; i++)
        is_name &= isalnum((unsigned char)word->bytes[i]) || strchr("_-.", word->bytes[i]);
    return is_name || ef_line_refuse(line, word,
                                     "'send' takes the name of a variable or of a key in a file, "
                                     "with no wildcard, path or value");
}

static const char *find_mistake(const char *name, const char *text)
{
    struct ef_target target;
    const char *mistake = ef_target_parse(text, &target);
    bool is_ssh = strcmp(name, "@ssh") == 0;

    if (mistake)
        return mistake;
    if (is_ssh && (*target.method || *target.path || target.is_plain || !strcmp(target.host, "*")))
        return "an SSH log-in goes to a host, as in build.example.com or deploy@build.example.com";
    if (!is_ssh && *target.user)
        return "only the target of '@ssh' has a user; remove it";
    if (*name != '@' && strcmp(target.host, "*") == 0)
        return "that would give the secret to any host; name one";
    if (strcmp(target.method, "MUTATION") == 0 && strchr(target.path + !!*target.path, '/') == NULL)
        return "a mutation's name follows the path, as in \"MUTATION "
               "api.github.com/graphql/createGist\"";
    return NULL;
}

void ef_send_line_parse(const struct ef_line *line)
{
    const struct ef_word *end = line->words + line->count;
    const struct ef_word *to = line->words;

    while (to < end && !ef_word_is_preposition(to))
        to++;
    if (to == line->words || to + 1 >= end || !ef_word_is(to, "to")) {
        ef_line_refuse(line, to < end ? to : line->keyword, "write 'send NAME... to TARGET...'");
        return;
    }
    for (const struct ef_word *name = line->words; name < to && check_name(line, name); name++) {
        for (const struct ef_word *target = to + 1; target < end && !line->document->full;
             target++) {
            const char *mistake = find_mistake(name->bytes, target->bytes);

            /* Each of these would otherwise be a host, and the next word a target for any method.
             */
            if (!mistake && target->plain && !strpbrk(target->bytes, ".:/") &&
                (isupper((unsigned char)target->bytes[0]) || ef_word_is_preposition(target) ||
                 ef_word_is(target, "get") || ef_word_is(target, "post") ||
                 ef_word_is(target, "except")))
                mistake = "this is no host; a method and its host stand in double quotes together, "
                          "as in \"GET api.example.com/*\"";
            if (mistake) {
                ef_line_refuse(line, target, mistake);
                return;
            }
            ef_line_add_rule(line, target, EF_KEYWORD_SEND, name->bytes, target->bytes);
        }
    }
}
