#include "launch/run_summary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "advice/agents.h"
#include "advice/remedy.h"
#include "agent/key_helpers.h"
#include "automaton/pattern.h"
#include "base/escape.h"
#include "base/json.h"
#include "policy/load/load.h"
#include "policy/load/withheld.h"
#include "policy/match.h"
#include "policy/names.h"

#define BRIEF_NAMES 6
#define BRIEF_BYTES 40         /* of one name */
#define SUMMARY_SIZE_MAX 12000 /* a request has room for this, and its other fields */

/* How much a withheld name matters. */
enum weight {
    WEIGHT_SECRET,
    WEIGHT_SETTING,
    WEIGHT_NOISE,
};

struct withheld {
    const char *entry;
    char *name; /* escaped */
    enum weight weight;
};

struct list {
    struct withheld *items;
    size_t count;
};

static void list_clear(struct list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
}

static struct ef_entry_verdict judge(const struct ef_image *image, const char *entry)
{
    return ef_tables_match(image->tables, EF_START_OUTSIDER, entry);
}

static const struct ef_rule *rule_of(const struct ef_image *image, const char *entry)
{
    uint16_t rule = judge(image, entry).rule;

    return rule == EF_NO_RULE ? NULL : &image->policy.rules[rule];
}

static enum weight weigh(const struct ef_image *image, const char *name, const char *entry)
{
    const struct ef_rule *rule = rule_of(image, entry);

    if (ef_name_is_noise(name))
        return WEIGHT_NOISE;
    if (ef_name_looks_secret(name) || ef_value_looks_random(entry + strlen(name) + 1) ||
        (rule && (rule->keyword == EF_KEYWORD_SUSPECT || rule->keyword == EF_KEYWORD_SECRET)))
        return WEIGHT_SECRET;
    return WEIGHT_SETTING;
}

static int compare_withheld(const void *a, const void *b)
{
    const struct withheld *left = a;
    const struct withheld *right = b;

    return left->weight != right->weight ? (int)left->weight - (int)right->weight
                                         : strcmp(left->name, right->name);
}

static struct list sort_withheld(const struct ef_image *image, char *const *entries, size_t count)
{
    struct list list = {ef_alloc(count + 1, sizeof(*list.items)), count};

    for (size_t i = 0; i < count; i++) {
        EF_FREE char *name = ef_copy(entries[i], strcspn(entries[i], "="));
        bool is_entry = *name && entries[i][strlen(name)];

        list.items[i] = (struct withheld){
            entries[i], is_entry ? ef_escape_text(name) : ef_strdup("(malformed)"),
            is_entry ? weigh(image, name, entries[i]) : WEIGHT_SETTING};
    }
    qsort(list.items, count, sizeof(*list.items), compare_withheld);
    return list;
}

static char *list_names(const struct ef_strings *names, size_t total)
{
    EF_FREE char *list = ef_strings_join(names, " ");

    return names->count < total ? ef_format("%s and %zu more", list, total - names->count)
                                : EF_TAKE(list);
}

static char *describe_withheld(const struct list *list, bool in_full)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    for (const struct withheld *item = list->items; item < list->items + list->count; item++) {
        if (in_full || (item->weight != WEIGHT_NOISE && names.count < BRIEF_NAMES &&
                        strlen(item->name) <= BRIEF_BYTES))
            ef_strings_add(&names, item->name);
    }

    EF_FREE char *text = list_names(&names, list->count);

    if (names.count == 0)
        return ef_format("withheld %zu everyday name%s", list->count, list->count == 1 ? "" : "s");
    return ef_format("withheld %s", text);
}

static char *describe_granted(const struct ef_image *image)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    size_t total = 0;

    for (char **entry = environ; *entry; entry++) {
        EF_FREE char *name = ef_escape(*entry, strcspn(*entry, "="));

        if (judge(image, *entry).reason != EF_REASON_NOT_GRANTED)
            continue;
        if (total++ < BRIEF_NAMES)
            ef_strings_add(&names, name);
    }

    EF_FREE char *text = list_names(&names, total);

    return total > 0 ? ef_format("%s %s kept from tools", text, total == 1 ? "is" : "are") : NULL;
}

static char *describe_stand_ins(struct ef_stand_in_count count)
{
    EF_FREE char *variables =
        ef_format("%zu variable%s", count.variables, count.variables == 1 ? "" : "s");
    EF_FREE char *files = ef_format("%zu file%s", count.files, count.files == 1 ? "" : "s");

    if (count.variables == 0 && count.files == 0)
        return NULL;
    return ef_format("tools get stand-ins in %s%s%s", count.variables ? variables : "",
                     count.variables && count.files ? " and " : "", count.files ? files : "");
}

static char *make_line(const struct ef_image *image, const struct list *list,
                       struct ef_stand_in_count count, bool in_full)
{
    EF_AUTO(ef_strings_clear) struct ef_strings parts = {0};
    EF_FREE char *withheld = list->count > 0 ? describe_withheld(list, in_full) : NULL;
    EF_FREE char *granted = describe_granted(image);
    EF_FREE char *stand_ins = describe_stand_ins(count);
    bool seals = ef_policy_seals(&image->policy);
    bool hides = false;

    for (size_t i = 0; i < image->policy.rule_count; i++)
        hides |= ef_rule_guards_path(&image->policy.rules[i]);
    if (withheld)
        ef_strings_add(&parts, withheld);
    if (granted)
        ef_strings_add(&parts, granted);
    if (stand_ins)
        ef_strings_add(&parts, stand_ins);
    if (hides || seals)
        ef_strings_add(&parts, !seals  ? "secret files are closed"
                               : hides ? "secret files and outside sockets are closed"
                                       : "outside sockets are closed");
    return ef_strings_join(&parts, "; ");
}

/*
 * Returns the policy line that would let the name pass, or NULL. The rules that `run` added for
 * withheld names (EF_WITHHELD_FILE) are not counted, since any written line for the name outranks
 * them.
 */
static char *find_line(const struct ef_image *image, const char *name, const char *entry)
{
    const struct ef_rule *rule = rule_of(image, entry);
    bool is_written = rule && strcmp(rule->file, EF_WITHHELD_FILE) != 0;
    const struct ef_objection objection = {
        .name = name,
        .reason = !rule ? EF_REASON_NOT_ALLOWED : judge(image, entry).reason,
        .rule = is_written ? rule : NULL,
        .any_value = ef_policy_seals(&image->policy) && weigh(image, name, entry) == WEIGHT_SECRET,
    };
    struct ef_remedy remedy = ef_remedy_find(&objection);

    if (remedy.removal == EF_REMOVAL_NEEDED)
        free(EF_TAKE(remedy.addition));
    return remedy.addition;
}

/*
 * Returns a `lend` line for a name that is granted `to` one program, or NULL. That grant does not
 * help when a tool's shell starts the program, because the shell has lost the name.
 */
static char *find_loan(const struct ef_policy *policy, const char *name)
{
    const struct ef_rule *grant = ef_policy_find(policy, EF_KEYWORD_GRANT_TO, name);
    EF_FREE char *program = grant && ef_pattern_is_exact(grant->program.pattern)
                                ? ef_pattern_prefix(grant->program.pattern, NULL)
                                : NULL;

    return program && !ef_policy_find(policy, EF_KEYWORD_LEND, name) ? ef_remedy_lend(name, program)
                                                                     : NULL;
}

static json_t *describe_name(const struct ef_image *image, const char *entry, bool is_secret)
{
    EF_FREE char *name = ef_copy(entry, strcspn(entry, "="));
    const struct ef_rule *rule = rule_of(image, entry);
    enum ef_reason reason = judge(image, entry).reason;
    bool is_granted = reason == EF_REASON_NOT_GRANTED;
    EF_FREE char *line =
        is_granted ? find_loan(&image->policy, name) : find_line(image, name, entry);
    EF_FREE char *location =
        rule && strcmp(rule->file, EF_WITHHELD_FILE) != 0 ? ef_rule_location(rule) : NULL;
    const char *outcome = is_granted ? "granted" : reason == EF_REASON_VALUE ? "value" : "withheld";

    return json_pack("{s:o, s:s, s:o*, s:s*, s:b}", "name", ef_json_text(name), "fate", outcome,
                     "rule", location ? ef_json_text(location) : NULL, "add", line, "secret",
                     is_secret);
}

/*
 * Warns if the value of a name that the policy allows was refused, since its author expects that
 * name to arrive. With `in_full`, gives the rule behind each other withheld name too.
 */
static void explain(const struct ef_image *image, const struct withheld *item, bool in_full)
{
    enum ef_reason reason = judge(image, item->entry).reason;
    bool surprises =
        reason == EF_REASON_VALUE && ef_policy_find(&image->policy, EF_KEYWORD_ALLOW, item->name);

    if (reason <= EF_REASON_MALFORMED || reason == EF_REASON_NOT_GRANTED ||
        !(surprises || (in_full && rule_of(image, item->entry))))
        return;

    json_auto_t *name = describe_name(image, item->entry, false);
    const char *line = ef_json_string(name, "add");

    if (*ef_json_string(name, "rule"))
        ef_say("%s%s: %s refuses its %s%s%s%s", surprises ? "warning: " : "", item->name,
               ef_json_string(name, "rule"), reason == EF_REASON_VALUE ? "value" : "name",
               *line ? "; `" : "", line, *line ? "` would give it to every tool" : "");
}

void ef_run_summary_say(const struct ef_image *image, char *const *withheld, size_t count,
                        struct ef_stand_in_count stand_ins, bool in_full)
{
    EF_AUTO(list_clear) struct list list = sort_withheld(image, withheld, count);
    EF_FREE char *line = make_line(image, &list, stand_ins, in_full);

    if (*line)
        ef_say("%s", line);
    for (size_t i = 0; i < count; i++)
        explain(image, &list.items[i], in_full);
}

static char *describe_unapproved(const json_t *notes)
{
    const json_t *names = json_object_get(notes, "unapproved");
    const char *first = json_string_value(json_array_get(names, 0));

    if (!first)
        return NULL;
    if (json_array_size(names) > 1)
        return ef_format("%s and %zu more wait for your approval, which `envfence allow` asks for",
                         first, json_array_size(names) - 1);
    return ef_format("%s waits for `envfence allow %s%s`", first,
                     strcmp(first, EF_KEY_HELPER_NAME) == 0 ? "" : "server ", first);
}

void ef_run_summary_say_briefly(const struct ef_image *image, char *const *withheld, size_t count,
                                struct ef_stand_in_count stand_ins, const json_t *notes)
{
    EF_AUTO(list_clear) struct list list = sort_withheld(image, withheld, count);
    EF_FREE char *given = describe_stand_ins(stand_ins);
    EF_FREE char *unapproved = describe_unapproved(notes);

    ef_say("%s; %s", given ? given : "tools are kept from your secrets",
           unapproved ? unapproved : "if something fails, ask `envfence why`");
    for (size_t i = 0; i < count; i++)
        explain(image, &list.items[i], false);
}

static json_t *list_policies(const struct ef_strings *policies)
{
    json_t *list = json_array();

    for (size_t i = 0; policies && i < policies->count; i++) {
        EF_FREE char *real =
            ef_policy_is_path(policies->items[i]) ? realpath(policies->items[i], NULL) : NULL;

        json_array_append_new(list, ef_json_text(real ? real : policies->items[i]));
    }
    return list;
}

static bool are_default(const struct ef_strings *policies, const char *command)
{
    EF_AUTO(ef_strings_clear) struct ef_strings usual = {0};

    ef_policies_for_command(command, &usual);

    bool same = policies && policies->count == usual.count;

    for (size_t i = 0; same && i < usual.count; i++)
        same = strcmp(policies->items[i], usual.items[i]) == 0;
    return same;
}

static bool fits(const json_t *summary)
{
    return json_dumpb(summary, NULL, 0, JSON_COMPACT) <= SUMMARY_SIZE_MAX;
}

json_t *ef_run_summary_make(const struct ef_image *image, const char *command,
                            const struct ef_strings *policies, json_t *notes)
{
    EF_FREE char **entries = NULL;
    json_t *names = json_array();
    size_t count = 0;

    for (char **entry = environ; *entry; entry++) {
        enum ef_reason reason = judge(image, *entry).reason;

        if (reason == EF_REASON_NOT_GRANTED)
            json_array_append_new(names, describe_name(image, *entry, true));
        else if (reason > EF_REASON_MALFORMED)
            *EF_APPEND(entries, count) = *entry;
    }

    EF_AUTO(list_clear) struct list list = sort_withheld(image, entries, count);
    EF_FREE char *line = make_line(image, &list, (struct ef_stand_in_count){0}, false);
    json_t *summary =
        json_pack("{s:b, s:o, s:s, s:o, s:o, s:O*}", "is_default", are_default(policies, command),
                  "command", ef_json_text(basename(command)), "protects", line, "policies",
                  list_policies(policies), "names", names, "notes", notes);

    for (size_t i = 0; i < count && list.items[i].weight != WEIGHT_NOISE && fits(summary); i++)
        json_array_append_new(names, describe_name(image, list.items[i].entry,
                                                   list.items[i].weight == WEIGHT_SECRET));
    while (!fits(summary) && json_array_size(names) > 0)
        json_array_remove(names, json_array_size(names) - 1);
    if (!fits(summary))
        json_decref(EF_TAKE(summary));
    return summary;
}
