#include "allowed/wish.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "advice/agents.h"
#include "agent/code.h"
#include "allowed/named_wishes.h"
#include "allowed/store.h"
#include "automaton/pattern.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/lint/escape_sockets.h"
#include "policy/load/load.h"
#include "policy/load/presets.h"
#include "policy/names.h"
#include "policy/path_pattern.h"
#include "policy/syntax/format.h"
#include "policy/syntax/parser.h"
#include "policy/target.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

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

/* The file itself need not exist yet. */
static char *find_real(const char *path)
{
    char *real = realpath(path, NULL);
    EF_FREE char *folder = ef_format("%.*s.", (int)(basename(path) - path), path);
    EF_FREE char *real_folder = real ? NULL : realpath(folder, NULL);

    return real_folder ? ef_format("%s/%s", real_folder[1] ? real_folder : "", basename(path))
                       : real;
}

/* `relative` is below the home, and may end in a star. */
static bool overlaps(const char *path, const char *relative)
{
    EF_FREE char *stem = ef_pattern_prefix(relative, NULL);
    EF_FREE char *at_home = ef_path_at_home(stem);
    EF_FREE char *real = at_home ? find_real(at_home) : NULL;
    EF_FREE char *pattern = at_home ? ef_path_quote(real ? real : at_home) : NULL;
    EF_FREE char *whole = pattern ? ef_format("%s%s", pattern, relative + strlen(stem)) : NULL;
    EF_FREE char *quoted = ef_path_quote(path);

    return whole &&
           (ef_path_covers(whole, quoted) || ef_path_is_within(real ? real : at_home, path));
}

/* Of what an agent is granted, two are the user's and not the agent's. */
static bool overlaps_log_in(const char *path, const struct ef_preset *preset)
{
    EF_AUTO(ef_document_clear) struct ef_document document = {.path = ef_strdup(preset->name)};

    ef_document_parse(&document, preset->text, &(struct ef_diagnostics){.stream = stderr});
    for (size_t i = 0; i < document.clause_count; i++) {
        const struct ef_rule *rule = &document.clauses[i].rule;
        const char *pattern = rule->path.pattern;

        if (ef_keyword_is_grant(rule->keyword) && pattern && strncmp(pattern, "~/", 2) == 0 &&
            strcmp(pattern, "~/.env") != 0 && !strstr(pattern, "gcloud") &&
            overlaps(path, pattern + 2))
            return true;
    }
    return false;
}

bool ef_wish_is_out_of_bounds(const char *path)
{
    static const char *const own[] = {".config/envfence", EF_USERS_STATE_FOLDER,
                                      ".local/share/envfence", EF_SERVERS_FOLDER};

    for (size_t i = 0; i < EF_COUNT(own); i++) {
        if (overlaps(path, own[i]))
            return true;
    }
    for (const struct ef_agent *agent = ef_agents; agent->command; agent++) {
        if (overlaps_log_in(path, ef_preset_find(agent->sealed_preset)))
            return true;
    }
    return strcmp(path, "/") == 0;
}

static char *describe_path(const char *path)
{
    const struct ef_escape_socket *escape = ef_escape_socket_at(path);
    struct stat file = {0};

    if (escape)
        return ef_format("This is %s, which %s. Every tool could have it fetch any secret.",
                         escape->name, escape->danger);
    stat(path, &file);
    if (*path == '@' || S_ISSOCK(file.st_mode))
        return ef_strdup(
            "Every tool gets whatever this server hands out, and any secret if it runs commands.");
    return ef_format(
        "Every tool can read the real secrets in this %s, and can change or delete it. If "
        "it is run outside the fence, as a start-up file is, so is what a tool writes there.",
        S_ISDIR(file.st_mode) ? "folder" : "file");
}

static int wish_for_path(const char *word, struct ef_wish *wish, struct ef_error *error)
{
    EF_FREE char *at_home = strncmp(word, "~/", 2) == 0 ? ef_path_at_home(word + 2) : NULL;
    EF_FREE char *path = *word == '@' ? ef_strdup(word) : find_real(at_home ? at_home : word);
    EF_FREE char *shown = ef_escape_text(path ? path : word);

    if (!path)
        return ef_fail(error, -errno, "cannot find %s: %m", shown);
    if (*path == '/' && ef_wish_is_out_of_bounds(path))
        return ef_fail(error, -EPERM,
                       "%s is, or holds, an agent's log-in or envfence's own files, which no tool "
                       "is to have; name a single file of your own",
                       shown);
    wish->gives = describe_path(path);
    return ef_wish_add_path(wish, EF_KEYWORD_SHOW, path, NULL, error);
}

static int wish_for_request(const char *subject, const char *target, struct ef_wish *wish,
                            struct ef_error *error)
{
    struct ef_target parsed;
    const char *mistake = ef_target_parse(target, &parsed);

    if (mistake || strchr(target, '"'))
        return ef_fail(error, -EINVAL, "%s", mistake ? mistake : "a target has no double quote");
    if (strcmp(subject, "@ssh") == 0)
        wish->gives = ef_format("Every tool can run any command at %s, as you. None gets a key.",
                                parsed.host);
    else
        wish->gives = ef_format(
            "Every tool can send %s to %s, as you. None gets the secret, unless "
            "that host hands it back.",
            *parsed.method || *parsed.path ? "such requests" : "any request", parsed.host);
    wish->variable = *subject == '@' ? NULL : ef_strdup(subject);
    return ef_wish_add(wish, EF_KEYWORD_SEND, subject, target, error);
}

static int wish_for_variable(const char *name, struct ef_wish *wish, struct ef_error *error)
{
    wish->variable = ef_strdup(name);
    wish->needs_new_run = true;
    wish->gives =
        ef_name_loads_code(name)
            ? ef_format("%s can have the agent itself run other code, which then gets its key.",
                        name)
            : ef_format("Every tool gets the real value of %s. If that is a key for an API, "
                        "`envfence allow %s HOST` lets tools use it without having it.",
                        name, name);
    return ef_wish_add(wish, EF_KEYWORD_ALLOW, name, "*", error);
}

static bool is_name(const char *word)
{
    return *word && !word[strspn(word, NAME_BYTES)];
}

bool ef_wish_is_host(const char *word)
{
    return strchr(word, '.') && *word != '.' && !word[strspn(word, EF_HOST_BYTES ":")] &&
           access(word, F_OK) < 0;
}

int ef_wish_make(char *const *words, struct ef_wish *wish, struct ef_error *error)
{
    const struct ef_named_wish *named = ef_named_wish_find(*words);
    EF_FREE char *shown = ef_escape(*words, strcspn(*words, "="));
    const char *second = words[1] && words[2] && strcmp(words[1], "to") == 0 ? words[2] : words[1];

    if (second && (second == words[1] ? words[2] : words[3]))
        return ef_fail(error, -EINVAL,
                       "name one thing at a time; a method and its host stand in quotes together");
    if (strcmp(*words, "ssh") == 0)
        return second ? wish_for_request("@ssh", second, wish, error)
                      : ef_fail(error, -EINVAL, "name the host: envfence allow ssh [USER@]HOST");
    if (named && !second != !named->operand)
        return ef_fail(error, -EINVAL, "type `envfence allow %s%s%s`", named->name,
                       named->operand ? " " : "", named->operand ? named->operand : "");
    if (named)
        return named->make(second, wish, error);
    if (second && is_name(*words + (**words == '@')))
        return wish_for_request(*words, second, wish, error);
    if (second)
        return ef_fail(error, -EINVAL, "name one thing at a time");
    if (strchr(*words, '/') || strchr(".@", **words) || access(*words, F_OK) == 0)
        return **words ? wish_for_path(*words, wish, error)
                       : ef_fail(error, -EINVAL, "an empty word names nothing");
    if (ef_wish_is_host(*words))
        return ef_fail(error, -EINVAL, "say which secret is to go there: envfence allow NAME %s",
                       shown);
    /* A word in small letters is more likely a mistyped client than a variable. */
    if (is_name(*words) && (getenv(*words) || strpbrk(*words, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")))
        return wish_for_variable(*words, wish, error);
    return ef_named_wish_reject(*words, error);
}
