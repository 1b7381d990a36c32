#include "control/status_text.h"

#include <stdbool.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"

static void print_header(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP envfence_%s %s\n# TYPE envfence_%s %s\n", name, help, name, type);
}

static void print_single(FILE *out, const char *name, const char *type, const char *help,
                         long long value)
{
    print_header(out, name, type, help);
    fprintf(out, "envfence_%s %lld\n", name, value);
}

/* Quotes a label's value. `text` is escaped as in base/escape.h, so it has no newline. */
static void print_label_value(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fputc(*text, out);
    }
}

static void print_violations(FILE *out, const json_t *total)
{
    const char *kind = NULL;
    const char *action = NULL;
    json_t *actions = NULL;
    json_t *count = NULL;

    json_object_foreach (json_object_get(total, "counters"), kind, actions) {
        json_object_foreach (actions, action, count) {
            fputs("envfence_violations_total{policy=\"", out);
            print_label_value(out, ef_json_string(total, "policy"));
            fprintf(out, "\",kind=\"%s\",action=\"%s\"} %lld\n", kind, action,
                    json_integer_value(count));
        }
    }
}

static long long count_broken(const json_t *status)
{
    long long broken = json_is_string(json_object_get(status, "bindings_error"));
    const json_t *binding = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(status, "bindings"), index, binding)
        broken += strcmp(ef_json_string(binding, "state"), "ok") != 0;
    return broken;
}

void ef_metrics_print(FILE *out, const json_t *status)
{
    bool live = json_is_true(json_object_get(status, "live"));
    const json_t *total = NULL;
    size_t index = 0;

    print_single(out, "up", "gauge", "Whether the daemon answers and the guard is live.", live);
    if (!live)
        return;
    print_header(out, "info", "gauge", "The release and the back end.");
    fprintf(out, "envfence_info{version=\"%s\",backend=\"%s\"} 1\n",
            ef_json_string(status, "version"), ef_json_string(status, "backend"));
    print_single(out, "fences", "gauge", "Fences that stand now.",
                 (long long)json_array_size(json_object_get(status, "fences")));
    print_header(out, "violations_total", "counter", "Violations, as the kernel counted them.");
    json_array_foreach (json_object_get(status, "policies"), index, total)
        print_violations(out, total);
    print_single(out, "events_lost_total", "counter", "Violations whose event the kernel dropped.",
                 ef_json_number(status, "lost"));
    print_single(out, "runs_skipped_total", "counter", "Checks that the kernel skipped.",
                 ef_json_number(status, "skipped"));
    print_single(out, "cgroups_unbound_total", "counter",
                 "Cgroups that a binding matched but could not tag.",
                 ef_json_number(status, "unbound"));
    print_single(out, "processes_untracked_total", "counter",
                 "Processes in a fence that got no process record.",
                 ef_json_number(status, "untracked"));
    print_single(out, "bindings_broken", "gauge", "Bindings that do not apply as they are written.",
                 count_broken(status));
    print_single(out, "events_unwritten", "gauge",
                 "Violations that the events file lacks, and does not yet count as lost.",
                 ef_json_number(status, "unwritten"));
}

static const char *consequence_of(const char *state)
{
    if (strcmp(state, "last-good") == 0)
        return "keeps its last good policy";
    return strcmp(state, "refusing") == 0 ? "refuses every exec" : "is ignored";
}

char *ef_binding_describe(const json_t *binding)
{
    const char *state = ef_json_string(binding, "state");
    const char *error = ef_json_string(binding, "error");
    long long cgroups = ef_json_number(binding, "cgroups");
    EF_FREE char *line =
        ef_format("line %lld: %s %s, %lld cgroup%s", ef_json_number(binding, "line"),
                  ef_json_string(binding, "pattern"), ef_json_string(binding, "policy"), cgroups,
                  cgroups == 1 ? "" : "s");

    if (strcmp(state, "ok") == 0)
        return EF_TAKE(line);
    return ef_format("%s; it is broken, and %s: %.*s", line, consequence_of(state),
                     (int)strcspn(error, "\n"), error);
}
