#include "cli/enable/preview.h"

#include <stdlib.h>

#include "advice/agents.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/path.h"
#include "cli/scan/report.h"
#include "policy/resolve/lend_clients.h"

#define ROWS_SHOWN 6  /* of one group */
#define NAMES_SHOWN 4 /* in one row */

enum group {
    GROUP_STAND_IN,
    GROUP_AGENT,
    GROUP_CLOSED,
    GROUP_OPEN,
    GROUP_COUNT
};

static const char *const headings[] = {
    [GROUP_STAND_IN] = "Tools will get stand-ins for:",
    [GROUP_AGENT] = "The agent keeps these, and its tools will not get them:",
    [GROUP_CLOSED] = "Neither the agent nor its tools will get:",
    [GROUP_OPEN] = "Tools can still read these, which git has committed or the policy leaves open:",
};
_Static_assert(EF_COUNT(headings) == GROUP_COUNT, "each group has a heading");

/* It applies if one of its programs is installed, or a secret's place has one of its marks. */
struct need {
    const char *thing;
    const char *purpose;
    const char *programs[3];
    const char *marks[8];
};

static const struct need needs[] = {
    {"docker", "run containers", {"docker"}, {0}},
    {"postgres", "reach PostgreSQL", {"psql"}, {"/.pgpass", "PGPASSWORD"}},
    {"mysql", "reach MySQL", {"mysql", "mariadb"}, {"/.my.cnf", "/.mylogin.cnf", "MYSQL_PWD"}},
    {"redis", "reach Redis", {"redis-cli"}, {"REDISCLI_AUTH"}},
    {"aws", "use your AWS account", {"aws"}, {"/.aws/", "AWS_SECRET_ACCESS_KEY"}},
    {"kubectl", "use your clusters", {"kubectl"}, {"/.kube/"}},
    {"gcloud", "use your Google Cloud account", {"gcloud"}, {"/.config/gcloud"}},
    {"publish",
     "publish packages",
     {0},
     {"/.npmrc", "/.pypirc", "/.cargo/credentials", "gem/credentials", "NPM_TOKEN",
      "CARGO_REGISTRY_TOKEN", "TWINE_PASSWORD"}},
    {"ssh HOST", "log in to a host, other than for git", {0}, {"/.ssh"}},
};

static bool is_set(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static bool is_variable(const json_t *finding)
{
    return strcmp(ef_json_string(finding, "kind"), "variable") == 0;
}

static enum group group_of(const json_t *report, const json_t *finding)
{
    const char *who = ef_json_string(finding, "open_to");

    if (is_set(finding, "reachable"))
        return GROUP_OPEN;
    if (is_set(finding, "stand_in") &&
        (is_variable(finding) || !*ef_json_string(report, "no_copies")))
        return GROUP_STAND_IN;
    return strstr(who, "its holders") || strstr(who, "the agent") ? GROUP_AGENT : GROUP_CLOSED;
}

static void print_names(const struct ef_strings *names)
{
    for (size_t i = 0; i < names->count && i < NAMES_SHOWN; i++)
        printf("%s%s", i == 0 ? ": " : ", ", names->items[i]);
    if (names->count > NAMES_SHOWN)
        printf(" and %zu more", names->count - NAMES_SHOWN);
    putchar('\n');
}

static void print_file(const json_t *finding, const char *home)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    const char *path = ef_json_string(finding, "name");
    bool is_at_home = strlen(home) > 1 && ef_path_is_within(path, home);
    const json_t *secret = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(finding, "secrets"), index, secret) {
        if (*ef_json_string(secret, "name") && !is_set(finding, "whole"))
            ef_strings_add_once(&names, ef_json_string(secret, "name"));
    }
    printf("    %s%s", is_at_home ? "~" : "", path + (is_at_home ? strlen(home) : 0));
    print_names(&names);
}

static void print_group(const json_t *report, enum group group, const char *home)
{
    EF_AUTO(ef_strings_clear) struct ef_strings variables = {0};
    const json_t *finding = NULL;
    size_t index = 0;
    size_t files = 0;

    json_array_foreach (json_object_get(report, "found"), index, finding) {
        if (group_of(report, finding) != group)
            continue;
        if (files + variables.count == 0)
            printf("\n%s\n", headings[group]);
        if (is_variable(finding))
            ef_strings_add(&variables, ef_json_string(finding, "name"));
        else if (files++ < ROWS_SHOWN)
            print_file(finding, home);
    }
    if (files > ROWS_SHOWN)
        printf("    and %zu more\n", files - ROWS_SHOWN);
    if (variables.count > 0) {
        printf("    variables");
        print_names(&variables);
    }
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* A store such as a keyring is listed although no secret can be read in it. */
static void print_counts(const json_t *found)
{
    size_t secrets = 0;
    size_t files = 0;
    size_t variables = 0;
    size_t index = 0;
    const json_t *finding = NULL;

    json_array_foreach (found, index, finding) {
        size_t count = json_array_size(json_object_get(finding, "secrets"));

        variables += is_variable(finding);
        files += !is_variable(finding) && count > 0;
        secrets += is_variable(finding) ? 1 : count;
    }

    size_t stores = json_array_size(found) - files - variables;

    printf("A search of this shell's variables, your home's settings and this folder found ");
    if (secrets == 0)
        printf("no secret");
    else
        printf("%zu secret%s,\nin %zu file%s and %zu variable%s", secrets, plural(secrets), files,
               plural(files), variables, plural(variables));
    if (stores > 0)
        printf(", and %zu %sstore%s of secrets", stores, secrets > 0 ? "other " : "",
               plural(stores));
    puts(".");
}

static bool is_installed(const char *program)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};

    ef_command_look_up(program, EF_SUBJECT_CALLER, &found);
    return found.count > 0;
}

static bool applies(const struct need *need, const json_t *found)
{
    const json_t *finding = NULL;
    size_t index = 0;

    for (const char *const *program = need->programs; *program; program++) {
        if (is_installed(*program))
            return true;
    }
    json_array_foreach (found, index, finding) {
        for (const char *const *mark = need->marks; *mark; mark++) {
            if (!is_set(finding, "reachable") && strstr(ef_json_string(finding, "name"), *mark))
                return true;
        }
    }
    return false;
}

static void print_needs(const json_t *found)
{
    const char *heading = "\nSome work needs a command from you first, in a terminal outside the "
                          "fence:\n";

    for (const struct need *need = needs; need < needs + EF_COUNT(needs); need++) {
        if (!applies(need, found))
            continue;
        printf("%s    envfence allow %-8s   to let tools %s\n", heading, need->thing,
               need->purpose);
        heading = "";
    }
}

/* Rules also cover the home in the password file, but where that is not $HOME nothing was read. */
static void drop_other_home(json_t *found)
{
    for (size_t i = json_array_size(found); i-- > 0;) {
        const json_t *finding = json_array_get(found, i);

        if (json_array_size(json_object_get(finding, "secrets")) == 0 &&
            ef_path_is_in_other_home(ef_json_string(finding, "name")))
            json_array_remove(found, i);
    }
}

int ef_preview_print(const char *command)
{
    EF_AUTO(ef_strings_clear) struct ef_strings policies = {0};
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    EF_FREE char *real_home = realpath(getenv("HOME"), NULL);
    EF_FREE char *home = ef_escape_text(real_home ? real_home : "");

    ef_policies_for_command(command, &policies);

    json_auto_t *report = ef_scan((struct ef_load){.policies = &policies}, true, &image);

    if (!report)
        return -EINVAL;
    drop_other_home(json_object_get(report, "found"));
    printf("%s will start in a fence, under the policy %s.\n\n", command,
           ef_json_string(report, "policy"));
    print_counts(json_object_get(report, "found"));
    for (enum group group = 0; group < GROUP_COUNT; group++)
        print_group(report, group, home);
    if (*ef_json_string(report, "no_copies"))
        printf("\nHere %s, so tools cannot open a file that would have stand-ins.\n",
               ef_json_string(report, "no_copies"));
    printf("\nEach start searches again. `envfence scan %s` lists it all, and where it did not "
           "look.\n",
           command);
    if (ef_policy_seals(&image.policy))
        print_needs(json_object_get(report, "found"));
    if (is_installed("sudo"))
        puts("\nsudo never works in a fence, and no `envfence allow` changes that.");
    putchar('\n');
    return 0;
}
