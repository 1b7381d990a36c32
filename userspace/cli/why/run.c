/* What a run's summary says: see launch/run_summary.h. */
#include <stdio.h>
#include <string.h>

#include "base/colour.h"
#include "base/json.h"
#include "cli/why/why.h"

#define NANOSECONDS 1000000000
#define NAME_WIDTH 28

static void print_headline(const json_t *run, const char *before)
{
    EF_FREE char *age = ef_why_age(ef_json_number(run, "started") / NANOSECONDS);
    const char *protects = ef_json_string(run, "protects");

    printf("%sThe run of %s, started %s: %s.\n", before, ef_json_string(run, "command"), age,
           *protects ? protects : "nothing was withheld");
}

void ef_why_print_run(const json_t *run)
{
    if (*ef_json_string(run, "protects") && !json_object_get(run, "notes"))
        print_headline(run, "\n");
}

static bool is_granted(const json_t *name)
{
    return strcmp(ef_json_string(name, "fate"), "granted") == 0;
}

static void print_name(const json_t *name)
{
    const char *line = ef_json_string(name, "add");
    const char *rule = ef_json_string(name, "rule");
    bool is_secret = json_is_true(json_object_get(name, "secret"));

    printf("  %s%-*s%s  ", ef_colour(stdout, EF_COLOUR_BOLD), NAME_WIDTH,
           ef_json_string(name, "name"), ef_colour(stdout, EF_COLOUR_RESET));
    if (*line)
        printf("add: %s%s%s", ef_colour(stdout, EF_COLOUR_GREEN), line,
               ef_colour(stdout, EF_COLOUR_RESET));
    else if (is_granted(name))
        printf("for a client that a tool starts: lend %s to PROGRAM", ef_json_string(name, "name"));
    else
        printf("no added line outranks %s; remove it there", *rule ? rule : "its rule");
    if (*line && strcmp(ef_json_string(name, "fate"), "value") == 0)
        printf("    # %s refuses its value", rule);
    if (*line && is_secret)
        printf("    # warning: gives a secret away to %s",
               is_granted(name) ? "that program" : "every tool");
    putchar('\n');
}

static const json_t *find_name(const json_t *run, const char *wanted)
{
    const json_t *name = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(run, "names"), index, name) {
        if (strcmp(ef_json_string(name, "name"), wanted) == 0)
            return name;
    }
    return NULL;
}

/* Returns how many there were. */
static size_t print_names(const json_t *run, const char *only, bool granted)
{
    const json_t *name = NULL;
    size_t index = 0;
    size_t count = 0;

    json_array_foreach (json_object_get(run, "names"), index, name) {
        if (is_granted(name) != granted ||
            (only && strcmp(ef_json_string(name, "name"), only) != 0))
            continue;
        if (count++ == 0)
            puts(granted ? "\nKept from tools:" : "\nWithheld at the start:");
        print_name(name);
    }
    return count;
}

bool ef_why_print_names_of(const json_t *run, const char *only)
{
    if (json_object_get(run, "notes")) {
        if (!only)
            printf("The run of %s has been refused nothing.\n", ef_json_string(run, "command"));
        return ef_why_advise_on_names(run, only) || !only;
    }
    if (only && !find_name(run, only))
        return false;
    print_headline(run, "");
    if (print_names(run, only, false) + print_names(run, only, true) == 0)
        return true;
    puts("\n`grant NAME` gives a secret to the command alone, and `lend NAME to PROGRAM` to one "
         "program.");
    if (json_is_true(json_object_get(run, "is_default")))
        printf("`envfence edit %s` opens the policy. ", ef_json_string(run, "command"));
    puts("A change takes effect at the next `envfence run`.");
    return true;
}

void ef_why_print_loan(const json_t *run, const char *name)
{
    if (!json_object_get(run, "notes") && *ef_json_string(find_name(run, name), "add"))
        print_names(run, name, true);
}

void ef_why_print_setuid(const json_t *setuid)
{
    EF_FREE char *age = ef_why_age(ef_json_number(setuid, "time") / NANOSECONDS);

    printf("%sRan without its rights:%s %s, a setuid program, %s\n\n"
           "Inside the fence of `envfence run`, no program gains privileges: with them it could\n"
           "read any secret. No policy line changes that. Run the command outside the fence.\n",
           ef_colour(stdout, EF_COLOUR_YELLOW), ef_colour(stdout, EF_COLOUR_RESET),
           ef_json_string(setuid, "name"), age);
}
