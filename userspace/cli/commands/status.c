#include <fcntl.h>
#include <string.h>

#include "base/colour.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/json.h"
#include "cli/framework/command.h"
#include "control/client.h"
#include "control/status_text.h"
#include "host/query.h"

#define OUTSIDERS_SHOWN 10

static void print_counters(const json_t *counters)
{
    const char *separator = "  violations: ";
    const char *kind = NULL;
    const char *action = NULL;
    json_t *actions = NULL;
    json_t *count = NULL;

    json_object_foreach ((json_t *)counters, kind, actions) {
        json_object_foreach (actions, action, count) {
            if (json_integer_value(count) == 0)
                continue;
            printf("%s%lld %s %s", separator, json_integer_value(count), kind, action);
            separator = ", ";
        }
    }
    puts(separator[0] == ',' ? "" : "  no violations");
}

static void print_process(long long pid)
{
    EF_FREE char *file = ef_format("/proc/%lld/comm", pid);
    EF_FREE char *comm = NULL;
    size_t size = 0;

    ef_file_read(AT_FDCWD, file, 256, &comm, &size);

    EF_FREE char *shown = ef_escape(comm, size ? size - 1 : 0);

    printf(" %s[%lld]", shown, pid);
}

static void print_fence(const json_t *fence)
{
    const json_t *outsiders = json_object_get(fence, "outsiders");
    size_t count = json_array_size(outsiders);

    printf("\n%s%s%s\n  policy %s, mode %s%s, made by %s, owner %lld\n",
           ef_colour(stdout, EF_COLOUR_BOLD), ef_json_string(fence, "cgroup"),
           ef_colour(stdout, EF_COLOUR_RESET), ef_json_string(fence, "policy"),
           ef_json_string(fence, "mode"),
           json_is_true(json_object_get(fence, "sealed")) ? ", sealed" : "",
           ef_json_string(fence, "origin"), ef_json_number(fence, "owner"));
    if (*ef_json_string(fence, "pod"))
        printf("  pod %s/%s\n", ef_json_string(fence, "namespace"), ef_json_string(fence, "pod"));
    if (*ef_json_string(fence, "container"))
        printf("  container %s\n", ef_json_string(fence, "container"));
    if (*ef_json_string(fence, "protects"))
        printf("  %s: %s\n", ef_json_string(fence, "command"), ef_json_string(fence, "protects"));
    print_counters(json_object_get(fence, "counters"));
    if (json_is_true(json_object_get(fence, "untracked")))
        puts("  untracked: a user had too many processes here, zombies included; until those "
             "beyond the quota have gone, no process that enters gets a grant");
    if (count == 0)
        return;
    fputs("  outsiders, which still hold what they started with:", stdout);
    for (size_t i = 0; i < count && i < OUTSIDERS_SHOWN; i++)
        print_process(json_integer_value(json_array_get(outsiders, i)));
    if (count > OUTSIDERS_SHOWN)
        printf(" and %zu more", count - OUTSIDERS_SHOWN);
    puts(json_object_get(fence, "outsiders_truncated") ? " (too many to search them all)" : "");
}

static void print_bindings(const json_t *status)
{
    const json_t *bindings = json_object_get(status, "bindings");
    const json_t *binding = NULL;
    size_t index = 0;

    if (*ef_json_string(status, "bindings_error"))
        printf("warning:  %s\n", ef_json_string(status, "bindings_error"));
    json_array_foreach (bindings, index, binding) {
        EF_FREE char *description = ef_binding_describe(binding);

        printf("%-10s%s\n", index == 0 ? "bindings:" : "", description);
    }
}

static void print_status(const json_t *status)
{
    const json_t *fences = json_object_get(status, "fences");
    const json_t *fence = NULL;
    const json_t *warning = NULL;
    size_t index = 0;

    printf("guard:    %slive%s; the daemon is PID %lld, release %s\n",
           ef_colour(stdout, EF_COLOUR_GREEN), ef_colour(stdout, EF_COLOUR_RESET),
           ef_json_number(status, "daemon_pid"), ef_json_string(status, "version"));
    printf("back end: %s%s%s\n", ef_json_string(status, "backend"),
           *ef_json_string(status, "weakness") ? "; " : "", ef_json_string(status, "weakness"));
    if (strcmp(ef_json_string(status, "strip_by"), "daemon") == 0)
        puts("strip:    goes through the daemon, and refuses once none has run for 20 s");
    printf("counters: %lld events lost, %lld checks skipped", ef_json_number(status, "lost"),
           ef_json_number(status, "skipped"));
    if (ef_json_number(status, "unbound") > 0)
        printf(", %lld bound cgroups could not be tagged", ef_json_number(status, "unbound"));
    if (ef_json_number(status, "untracked") > 0)
        printf(", %lld processes were untracked", ef_json_number(status, "untracked"));
    putchar('\n');
    json_array_foreach (json_object_get(status, "warnings"), index, warning)
        printf("warning:  %s\n", json_string_value(warning));
    print_bindings(status);
    printf("fences:   %zu\n", json_array_size(fences));
    json_array_foreach (fences, index, fence)
        print_fence(fence);
}

static int run_status(const struct ef_call *call)
{
    bool prometheus = ef_call_has(call, "prometheus");
    json_auto_t *status = NULL;
    struct ef_error error;

    if (prometheus && ef_call_has(call, "json"))
        return ef_call_reject(call, "choose --json or --prometheus");

    int result = ef_daemon_ask(EF_VERB_STATUS, json_pack("{s:b}", "outsiders", !prometheus), NULL,
                               &status, &error);

    if (result < 0) {
        ef_say("%s", error.text);
        if (ef_query_is_live())
            ef_say("the guard is still in the kernel, and enforces the fences that stand");
        status = json_pack("{s:i, s:b}", "v", 1, "live", false);
    }
    if (prometheus)
        ef_metrics_print(stdout, status);
    else if (ef_call_has(call, "json"))
        ef_json_print(status, stdout);
    else if (result == 0)
        print_status(status);
    return result < 0 ? EF_EXIT_FAILED : EF_EXIT_OK;
}

const struct ef_command ef_command_status = {
    .name = "status",
    .usage = "[--json | --prometheus]",
    .summary = "Show the back end, the bindings, the fences and their counters",
    .description = "A user sees root's fences and their own. Exits with 0 only when the daemon "
                   "answers and the guard is live.",
    .options =
        (const struct ef_option[]){
            {.name = "json", .help = "print one JSON object"},
            {.name = "prometheus", .help = "print the counters in Prometheus's text format"},
            {0},
        },
    .run = run_status,
};
