/* The advice for a run that `envfence allow` can add to. */
#include <stdio.h>

#include "allowed/advice.h"
#include "allowed/wish.h"
#include "base/colour.h"
#include "base/json.h"
#include "base/set.h"
#include "cli/why/why.h"
#include "event/describe.h"
#include "policy/names.h"

#define OTHERS_MAX 5
#define NAMES_MAX 12
#define WHERE                                                                                      \
    "The user types `envfence allow` in a terminal outside the fence, in the project's folder."

static void print_command(const char *before, char *const *words, const char *after)
{
    EF_FREE char *quoted = ef_advice_quote(words);

    printf("%s%senvfence allow %s%s%s\n", before, ef_colour(stdout, EF_COLOUR_GREEN), quoted,
           ef_colour(stdout, EF_COLOUR_RESET), after);
}

/* The warning comes first, since the reader may be the fenced agent itself. */
static void print_wish(const struct ef_strings *words)
{
    EF_AUTO(ef_wish_clear) struct ef_wish wish = {0};

    /* Working out an approval reads the agent's settings, which are closed to a tool. */
    if (strcmp(words->items[0], "server") != 0 &&
        ef_wish_make(words->items, &wish, &(struct ef_error){0}) == 0)
        ef_why_print_note("warning:", wish.gives);
    print_command("  type:    ", words->items, "");
    for (size_t i = 0; i < wish.lines.count; i++)
        printf("  %-8s %s\n", i == 0 ? "adds:" : "", wish.lines.items[i]);
}

static bool print_unapproved(const json_t *notes)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    ef_json_read_texts(json_object_get(notes, "unapproved"), &names);
    if (names.count > 0)
        puts("\nThese get no secret until the user has approved their entries in the agent's "
             "settings:");
    for (size_t i = 0; i < names.count; i++) {
        EF_AUTO(ef_strings_clear) struct ef_strings words = {0};

        ef_advice_for_unapproved(names.items[i], &words);
        print_command("  ", words.items, "");
    }
    return names.count > 0;
}

static void explain_granted(const char *name)
{
    printf("%s is the agent's own, or an MCP server's, and no other program gets it.\n", name);
    ef_why_print_note("note:",
                      "a tool can set a dummy of that name. A server gets the variables that its "
                      "entry's `env` names. A second agent has no key in this fence: start it "
                      "with `envfence run` in another terminal.");
}

static bool is_asked(const struct ef_event *event, const char *only, const char *name)
{
    bool is_among = false;

    for (size_t i = 0; only && i < event->name_count; i++)
        is_among |= strcmp(event->names[i].name, only) == 0;
    return !is_among || strcmp(name, only) == 0;
}

static bool advise_on_exec(const struct ef_event *event, struct ef_policy_lookup *lookup)
{
    bool has_advice = false;

    for (const struct ef_event_name *name = event->names; name < event->names + event->name_count;
         name++) {
        EF_AUTO(ef_strings_clear) struct ef_strings words = {0};

        if (!is_asked(event, lookup->only, name->name))
            continue;
        ef_advice_for_name(name, &words);
        if (name->reason == EF_REASON_NOT_GRANTED) {
            explain_granted(name->name);
        } else if (words.count == 0 || ef_why_needs_removal(name, lookup)) {
            ef_why_print_name(event, name, lookup, &(struct ef_advice){0});
        } else {
            printf("%s %s (%s)\n", name->name,
                   name->reason == EF_REASON_VALUE ? "has a value that looks like a real secret"
                                                   : "looks like a secret, or is not known",
                   *name->rule ? name->rule : "no rule lets it in");
            print_wish(&words);
            has_advice = true;
        }
    }
    /* A server that waits for approval would have its own secret after that, and tools would not.
     */
    return print_unapproved(lookup->notes) || has_advice;
}

static bool advise_on_attempt(const struct ef_event *event)
{
    EF_AUTO(ef_strings_clear) struct ef_strings words = {0};
    bool has_path = event->kind->fields & EF_FIELD_PATH;

    ef_advice_for_event(event, &words);
    if (words.count > 0 || has_path)
        putchar('\n');
    if (words.count > 0)
        print_wish(&words);
    else if (has_path && (strstr(event->path, "ssh") || strstr(event->path, "gnupg")))
        ef_why_print_note(
            "note:", "the keys and their agents stay closed. git can push and sign through the "
                     "broker, and `envfence allow ssh HOST` opens another log-in. Do "
                     "anything else outside the fence.");
    else if (has_path)
        ef_why_print_note("note:", "there is nothing to allow for this. Do it outside the fence.");
    return words.count > 0;
}

void ef_why_advise(const struct ef_event *event, struct ef_policy_lookup *lookup)
{
    if (event->name_count > 0 ? advise_on_exec(event, lookup) : advise_on_attempt(event))
        puts("\n" WHERE);
}

/* Returns the names in a run's summary that were granted, or else those that were withheld. */
static struct ef_strings names_of(const json_t *run, bool is_granted)
{
    struct ef_strings names = {0};
    const json_t *name = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(run, "names"), index, name) {
        if ((strcmp(ef_json_string(name, "fate"), "granted") == 0) == is_granted)
            ef_strings_add(&names, ef_json_string(name, "name"));
    }
    return names;
}

static size_t print_stand_ins(const json_t *notes, const struct ef_strings *granted,
                              const char *only)
{
    EF_AUTO(ef_strings_clear) struct ef_strings listed = {0};
    EF_AUTO(ef_set_clear) struct ef_set names = {0};

    ef_json_read_texts(json_object_get(notes, "keys"), &listed);

    size_t keys = listed.count;

    ef_json_read_texts(json_object_get(notes, "stand_ins"), &listed);
    for (size_t i = 0; i < listed.count && names.list.count < NAMES_MAX; i++) {
        char *name = listed.items[i];

        if ((only && strcmp(name, only) != 0) || !ef_name_looks_conventional(name) ||
            (i >= keys && ef_strings_have(granted, name)) || !ef_set_add(&names, name))
            continue;
        if (names.list.count == 1)
            puts("\nTools have stand-ins for these. git, gh, npm and their like log in with them. "
                 "For\n"
                 "another service, name its host; without a host, every tool gets the real value:");
        printf("  %-28s  ", name);
        if (strncmp(name, "AWS_", strlen("AWS_")) == 0)
            print_command("", (char *[]){"aws", NULL}, "");
        else
            print_command("", (char *[]){name, "HOST", NULL},
                          i < keys ? "    # or the path of its file" : "");
    }
    return names.list.count;
}

static size_t print_withheld(const json_t *run, const char *only)
{
    EF_AUTO(ef_strings_clear) struct ef_strings withheld = names_of(run, false);
    EF_AUTO(ef_strings_clear) struct ef_strings stand_ins = {0};
    size_t count = 0;

    ef_json_read_texts(json_object_get(json_object_get(run, "notes"), "stand_ins"), &stand_ins);
    for (size_t i = 0; i < withheld.count; i++) {
        char *name = withheld.items[i];

        if ((only && strcmp(name, only) != 0) || ef_strings_have(&stand_ins, name))
            continue;
        if (count++ == 0)
            puts("\nThese were left out at the start, as their values are not plainly settings:");
        printf("  %-28s  ", name);
        print_command("", (char *[]){name, NULL}, "");
    }
    return count;
}

bool ef_why_advise_on_names(const json_t *run, const char *only)
{
    EF_AUTO(ef_strings_clear) struct ef_strings granted = names_of(run, true);
    const json_t *notes = json_object_get(run, "notes");
    size_t count = 0;

    for (size_t i = 0; only && i < granted.count; i++) {
        if (strcmp(granted.items[i], only) == 0 && ++count)
            explain_granted(only);
    }
    count += print_stand_ins(notes, &granted, only);
    count += print_withheld(run, only);
    count += print_unapproved(notes);
    if (count > 0)
        puts("\n" WHERE);
    return count > 0;
}

void ef_why_list_others(struct ef_event *const *events, size_t count,
                        const struct ef_event *explained)
{
    EF_AUTO(ef_set_clear) struct ef_set seen = {0};
    EF_FREE char *first = ef_format("%s %s", explained->kind->name, explained->path);

    ef_set_add(&seen, first);
    while (count-- > 0 && seen.list.count <= OTHERS_MAX) {
        const struct ef_event *event = events[count];
        EF_AUTO(ef_strings_clear) struct ef_strings words = {0};
        EF_FREE char *key = ef_format("%s %s", event->kind->name, event->path);

        if (strcmp(event->fence.path, explained->fence.path) != 0 || !ef_set_add(&seen, key))
            continue;

        EF_FREE char *line = ef_event_phrase(event, event->kind->headline, NULL);
        EF_FREE char *age = ef_why_age(ef_event_seconds(event));

        if (seen.list.count == 2)
            puts("\nAlso refused lately:");
        printf("  %s, %s\n", line, age);
        ef_advice_for_event(event, &words);
        if (words.count > 0)
            print_command("      ", words.items, "");
    }
}
