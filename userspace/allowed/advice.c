#include "allowed/advice.h"

#include <stdlib.h>

#include "agent/key_helpers.h"
#include "allowed/named_wishes.h"
#include "automaton/pattern.h"
#include "base/escape.h"
#include "base/text.h"
#include "policy/resolve/programs.h"
#include "secrets/file_kind.h"
#include "secrets/names.h"

#define COMMAND_START "`envfence allow "
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* See ef_rules_remedy in the broker. */
static void advise_on_request(const char *sentence, struct ef_strings *words)
{
    const char *subject = strstr(sentence, COMMAND_START);
    const char *target = subject ? strstr(subject, " '") : NULL;
    const char *end = target ? strstr(target, "'`.") : NULL;

    /* What a tool has put in a request's path does not come last. */
    if (!end || end[strlen("'`.")] || !strstr(sentence, ". Its owner can allow"))
        return;
    subject += strlen(COMMAND_START);

    EF_FREE char *first = ef_copy(subject, (size_t)(target - subject));
    EF_FREE char *second = ef_copy(target + 2, (size_t)(end - target - 2));

    ef_strings_add(words, strcmp(first, "@ssh") == 0 ? "ssh" : first);
    ef_strings_add(words, second);
}

/* The broker logs in and signs with these keys, and nothing needs what was typed or browsed. */
static bool is_never_offered(const char *path)
{
    static const char *const patterns[] = {
        "*/.ssh/*",     "*/.gnupg/*",         "*/gnupg/S.*",   "*/keyring/ssh",
        "*/gcr/ssh",    "/tmp/ssh-*/agent.*", "*/*ssh?agent*", "*/.password-store/*",
        "*/keyrings/*", "*_history",          "/run/dbus/*",   NULL};

    return (ef_any_pattern_matches(patterns, path) && !ef_pattern_matches("*/.ssh/config", path)) ||
           ef_path_is_transcript(path) || ef_wish_is_out_of_bounds(path);
}

static void advise_on_path(const struct ef_event *event, struct ef_strings *words)
{
    EF_FREE char *path = ef_unescape(event->path);
    EF_FREE char *program = ef_unescape(event->program);

    if (!path || !program || !strchr("/@", *path) || !*path ||
        !ef_text_is_printable(path, strlen(path)) || is_never_offered(path))
        return;

    const char *named = ef_named_wish_for_path(path);

    /* The whole session bus runs commands, so it is only ever lent to one client. */
    if (ef_pattern_matches("/run/user/*/bus", path) || (named && strcmp(named, "keyring") == 0)) {
        if (*program == '/' && !ef_program_is_general(program) &&
            ef_text_is_printable(program, strlen(program))) {
            ef_strings_add(words, "keyring");
            ef_strings_add(words, program);
        }
    } else if (named && strcmp(named, "kubectl") == 0 &&
               strcmp(basename(program), "kubectl") != 0) {
        ef_strings_add(words, path);
    } else {
        ef_strings_add(words, named ? named : path);
    }
}

void ef_advice_for_name(const struct ef_event_name *name, struct ef_strings *words)
{
    bool helps = name->reason == EF_REASON_DENIED || name->reason == EF_REASON_VALUE ||
                 name->reason == EF_REASON_NOT_ALLOWED;

    if (helps && !name->truncated && *name->name && !name->name[strspn(name->name, NAME_BYTES)])
        ef_strings_add(words, name->name);
}

void ef_advice_for_event(const struct ef_event *event, struct ef_strings *words)
{
    bool can_be_shown = event->operation != EF_FILE_SUBVOLUME && *event->rule &&
                        (event->cause <= EF_CAUSE_HIDDEN || event->cause == EF_CAUSE_MASKED ||
                         event->cause == EF_CAUSE_PROTECTED || event->cause == EF_CAUSE_FROM_TOOLS);

    if (event->kind == ef_kind_info(EF_KIND_SEND))
        advise_on_request(event->path, words);
    else if (event->kind == ef_kind_info(EF_KIND_SOCKET) ||
             (event->kind == ef_kind_info(EF_KIND_FILE) && can_be_shown))
        advise_on_path(event, words);
    for (size_t i = 0; words->count == 0 && i < event->name_count; i++)
        ef_advice_for_name(&event->names[i], words);
}

void ef_advice_for_unapproved(const char *name, struct ef_strings *words)
{
    if (strcmp(name, EF_KEY_HELPER_NAME) != 0)
        ef_strings_add(words, "server");
    ef_strings_add(words, name);
}

char *ef_advice_quote(char *const *words)
{
    char *text = NULL;
    size_t size = 0;

    if (!words || !*words)
        return NULL;

    FILE *out = ef_open_memstream(&text, &size);

    for (char *const *word = words; *word; word++) {
        const char *quote = (*word)[strspn(*word, NAME_BYTES "@/.:-+,")] ? "'" : "";

        fprintf(out, "%s%s", word > words ? " " : "", quote);
        for (const char *at = *word; *at; at++)
            fprintf(out, *at == '\'' ? "'\\%c'" : "%c", *at);
        fputs(quote, out);
    }
    fclose(out);
    return text;
}
