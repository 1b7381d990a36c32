/* One offending name: the rule behind it, and the lines to change or a warning. */
#include <stdlib.h>
#include <string.h>

#include "advice/remedy.h"
#include "base/colour.h"
#include "base/escape.h"
#include "cli/why/why.h"
#include "policy/load/source.h"
#include "policy/names.h"
#include "policy/resolve/programs.h"
#include "policy/syntax/format.h"

struct finding {
    struct ef_objection objection;
    const char *word;     /* the name, fit to print */
    const char *location; /* of the rule, fit to print */
    const char *preset;   /* the one that has the rule, or NULL */
    bool is_secret;
};

static void look_up_rule(struct finding *finding, struct ef_policy_lookup *lookup)
{
    struct ef_objection *objection = &finding->objection;
    EF_FREE char *location = ef_unescape(finding->location);

    if (!location || !*location)
        return;
    ef_policy_lookup_open_named(lookup, location);

    const struct ef_rule *given =
        ef_remedy_find_rule(&lookup->given.policy, location, objection->name, objection->reason);
    const struct ef_rule *named =
        ef_remedy_find_rule(&lookup->named.policy, location, objection->name, objection->reason);

    objection->rule = given ? given : named;
    if (named && ef_rule_compare(objection->rule, named) == 0 &&
        !ef_policy_is_installed(&(struct ef_load){0}, lookup->name))
        finding->preset = lookup->name;
}

static void print_cause(const struct finding *finding)
{
    static const char *const causes[EF_REASON_COUNT] = {
        [EF_REASON_DENIED] = "is denied",
        [EF_REASON_VALUE] = "has a value that is refused",
        [EF_REASON_NOT_GRANTED] = "is granted to others only",
        [EF_REASON_NOT_ALLOWED] = "is let through by no rule",
        [EF_REASON_MISSING] = "is missing or empty, but required",
    };
    const struct ef_rule *rule = finding->objection.rule;
    EF_FREE char *line = rule ? ef_rule_format(rule, false) : NULL;

    printf("%s%s%s %s\n", ef_colour(stdout, EF_COLOUR_BOLD), finding->word,
           ef_colour(stdout, EF_COLOUR_RESET), causes[finding->objection.reason]);
    if (*finding->location)
        printf("  rule:    %s%s%s\n", finding->location, line ? ": " : "", line ? line : "");
}

/* Prints the warning before the line to add, since the reader may be the fenced agent itself. */
static void warn(const struct finding *finding)
{
    const struct ef_objection *objection = &finding->objection;
    const char *program = objection->client ? objection->client : objection->grantee;
    const char *warning = NULL;

    if (objection->reason == EF_REASON_MISSING)
        return;
    if (objection->reason == EF_REASON_NOT_GRANTED && program)
        warning = ef_program_is_general(program)
                      ? "this program does whatever it is told, so the line gives the secret away "
                        "to every tool. Rather `lend` it to the client that needs it."
                      : "the line gives the secret away to this program, which can pass it on.";
    else if (finding->is_secret && objection->insider)
        warning = "this looks like a secret. The line gives it away to every tool, unless it is "
                  "only a dummy.";
    else if (finding->is_secret)
        warning = "this looks like a secret, and the line gives it away to every tool. A `grant` "
                  "or a `lend` gives it to one program.";
    else if (ef_name_loads_code(objection->name))
        warning = "this name can make a program run other code.";
    if (warning)
        ef_why_print_note("warning:", warning);
}

static void print_removal(const struct finding *finding, enum ef_removal removal)
{
    const struct ef_objection *objection = &finding->objection;
    const char *location = *finding->location ? finding->location : "its line";

    if (removal == EF_REMOVAL_NONE)
        return;
    printf("  remove:  %s from %s%s%s\n", finding->word, location,
           removal == EF_REMOVAL_IF_EXACT ? ", unless a pattern matches it there" : "",
           objection->reason == EF_REASON_NOT_GRANTED ? ", and from any other grant" : "");
    if (!finding->preset)
        return;

    EF_FREE char *note = ef_format("that rule is built in, and no added line outranks it. Edit a "
                                   "copy, from `envfence presets %s`, and use that in its place.",
                                   finding->preset);

    ef_why_print_note("note:", note);
}

static void print_caveat(const struct ef_objection *objection, enum ef_removal removal)
{
    const char *caveat = NULL;

    if (objection->reason == EF_REASON_MISSING)
        caveat =
            "rather keep the rule, and give the variable a value where the program is started.";
    else if (objection->reason == EF_REASON_NOT_GRANTED && removal != EF_REMOVAL_NONE)
        caveat = "that gives it to every program. To keep it from others, grant it `under` a "
                 "program that starts the caller; one that has lost it cannot pass it on.";
    else if (objection->reason == EF_REASON_NOT_GRANTED && objection->insider && !objection->client)
        caveat = "that helps if the caller holds this very name.";
    else if (objection->rule && objection->rule->keyword == EF_KEYWORD_PIN)
        caveat = "to keep the value that `run` starts with, turn the `pin` into a `set` instead.";
    else if (objection->reason == EF_REASON_VALUE)
        caveat = "that passes any value, and this one may hold a password.";
    if (caveat)
        ef_why_print_note("note:", caveat);
}

/*
 * Prints the lines to change, and returns whether there are any. If the policy has the grant
 * already, the caller has lost the name, and only a `lend` can bring it back.
 */
static bool advise(struct finding *finding, bool truncated, struct ef_policy_lookup *lookup,
                   struct ef_advice *advice)
{
    struct ef_objection *objection = &finding->objection;
    struct ef_remedy remedy = ef_remedy_find(objection);

    if (objection->grantee && remedy.addition && objection->insider &&
        ef_policy_lookup_has(lookup, remedy.addition)) {
        objection->client = objection->grantee;
        free(remedy.addition);
        remedy = ef_remedy_find(objection);
    }

    EF_FREE char *addition = remedy.addition;

    if (truncated || !addition) {
        ef_why_print_note(
            "note:",
            truncated
                ? "the name is longer than an event shows. If it is meant, write a pattern for it."
                : "the name cannot be printed safely. If it is meant, write a pattern for it.");
        return false;
    }
    if (objection->client && objection->reason == EF_REASON_NOT_GRANTED &&
        ef_policy_lookup_has(lookup, addition)) {
        EF_FREE char *client = ef_escape_text(objection->client);

        ef_why_print_clients(client);
        return false;
    }
    advice->guessed |= remedy.removal == EF_REMOVAL_IF_EXACT;
    if (!ef_policy_lookup_has(lookup, addition))
        warn(finding);
    print_removal(finding, remedy.removal);
    if ((objection->reason != EF_REASON_MISSING || !ef_name_danger(objection->name)) &&
        (remedy.removal == EF_REMOVAL_NONE || !ef_policy_lookup_has(lookup, addition)) &&
        ef_why_print_addition(lookup, addition))
        print_caveat(objection, remedy.removal);
    return true;
}

static void print_nameless(enum ef_reason reason, struct ef_advice *advice)
{
    if (reason == EF_REASON_UNREADABLE) {
        puts("The environment could not be judged");
        ef_why_print_note("note:", "the kernel could not read it, or more than four fences are "
                                   "nested here; `envfence status` lists them. No policy line "
                                   "changes that.");
        return;
    }
    puts(reason == EF_REASON_MISSING ? "A required name is missing or empty"
                                     : "An entry is not of the form NAME=VALUE");
    ef_why_print_note("note:", "no added line helps; mend the program that built the environment.");
    advice->refusals += reason != EF_REASON_MISSING;
}

static void print_withheld(const char *word)
{
    printf("%s%s%s was withheld when the run started\n", ef_colour(stdout, EF_COLOUR_BOLD), word,
           ef_colour(stdout, EF_COLOUR_RESET));
    ef_why_print_note("note:", "its value looked like a secret, so a sealed fence keeps profiles "
                               "and the like from bringing it back.");
}

void ef_why_print_name(const struct ef_event *event, const struct ef_event_name *item,
                       struct ef_policy_lookup *lookup, struct ef_advice *advice)
{
    EF_FREE char *name = ef_unescape(item->name);
    EF_FREE char *program = ef_unescape(event->program);
    enum ef_reason reason = item->reason;

    if (!name || !*name || reason <= EF_REASON_MALFORMED || reason == EF_REASON_UNREADABLE) {
        print_nameless(reason, advice);
        return;
    }

    EF_FREE char *word = ef_name_show(name);
    struct finding finding = {
        .objection = {.name = name,
                      .reason = reason,
                      .insider = event->caller != EF_CALLER_OUTSIDER,
                      .grantee = event->caller == EF_CALLER_INSIDER ? NULL : program,
                      .client = event->caller == EF_CALLER_INSIDER ? program : NULL},
        .word = word,
        .location = item->rule,
    };

    look_up_rule(&finding, lookup);

    bool was_withheld =
        strncmp(item->rule, EF_WITHHELD_FILE ":", strlen(EF_WITHHELD_FILE ":")) == 0;
    const struct ef_rule *rule = finding.objection.rule;

    finding.is_secret =
        was_withheld || ef_name_looks_secret(name) ||
        (rule && (rule->keyword == EF_KEYWORD_SUSPECT || rule->keyword == EF_KEYWORD_SECRET));
    finding.objection.any_value =
        was_withheld || (finding.is_secret && ef_policy_seals(&lookup->given.policy));
    if (was_withheld) {
        /* The rule is one that `run` added, so no line of the user's has to be removed. */
        finding.objection.reason = EF_REASON_NOT_ALLOWED;
        print_withheld(word);
    } else {
        print_cause(&finding);
    }
    if (advise(&finding, item->truncated, lookup, advice))
        advice->changes++;
    else
        advice->refusals++;
}

bool ef_why_needs_removal(const struct ef_event_name *item, struct ef_policy_lookup *lookup)
{
    struct finding finding = {.objection = {.name = item->name, .reason = item->reason},
                              .location = item->rule};

    look_up_rule(&finding, lookup);
    return finding.objection.rule && ef_rule_rank(finding.objection.rule) <= EF_RANK_EXACT_VALUE;
}
