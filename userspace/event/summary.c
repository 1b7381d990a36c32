#include "event/summary.h"

#include <stdlib.h>
#include <string.h>

#include "base/colour.h"
#include "base/json.h"
#include "base/memory.h"
#include "event/describe.h"
#include "policy/policy.h"

#define NAME_WIDTH_MAX 40

void ef_summary_clear(struct ef_summary *summary)
{
    json_decref(EF_TAKE(summary->rows));
    json_decref(EF_TAKE(summary->totals));
}

/* Adds to the count of the table's row for `key`, which is `fresh` if there was none. */
static void add_to_row(json_t **table, const char *key, json_t *fresh, uint64_t count)
{
    if (!*table)
        *table = json_object();
    if (!json_object_get(*table, key))
        json_object_set(*table, key, fresh);

    json_t *row = json_object_get(*table, key);

    json_object_set_new(row, "count",
                        json_integer(ef_json_number(row, "count") + (long long)count));
}

static void count_violation(struct ef_summary *summary, const struct ef_event *event,
                            const char *name, const char *reason)
{
    json_auto_t *fresh =
        json_pack("{s:s, s:s, s:s, s:s, s:s}", "name", name, "program", event->program, "kind",
                  event->kind->name, "action", ef_action_name(event->action), "reason", reason);
    EF_FREE char *key = json_dumps(fresh, JSON_COMPACT);

    add_to_row(&summary->rows, key, fresh, 1);
}

static void count_other(struct ef_summary *summary, const struct ef_event *event)
{
    EF_FREE char *text = ef_event_phrase(event, event->kind->total, NULL);
    json_auto_t *fresh = json_pack("{s:s}", "text", text);

    if (event->count > 0)
        add_to_row(&summary->totals, event->kind->name, fresh, event->count);
}

int ef_summary_add(const struct ef_event *event, void *summary)
{
    ((struct ef_summary *)summary)->omitted += event->omitted;
    if (!ef_event_is_violation(event))
        count_other(summary, event);
    else if (event->name_count == 0)
        count_violation(summary, event, event->path, "");
    for (size_t i = 0; i < event->name_count; i++)
        count_violation(summary, event, event->names[i].name,
                        ef_reason_name(event->names[i].reason));
    return 0;
}

static int compare_rows(const void *a, const void *b)
{
    const json_t *left = *(json_t *const *)a;
    const json_t *right = *(json_t *const *)b;
    long long more = ef_json_number(right, "count") - ef_json_number(left, "count");
    int order = strcmp(ef_json_string(left, "name"), ef_json_string(right, "name"));

    if (more != 0)
        return more > 0 ? 1 : -1;
    return order ? order
                 : strcmp(ef_json_string(left, "program"), ef_json_string(right, "program"));
}

static json_t **sorted_rows(const struct ef_summary *summary)
{
    json_t **rows = ef_alloc(json_object_size(summary->rows), sizeof(json_t *));
    const char *key = NULL;
    json_t *row = NULL;
    size_t total = 0;

    json_object_foreach (summary->rows, key, row)
        rows[total++] = row;
    qsort(rows, total, sizeof(json_t *), compare_rows);
    return rows;
}

static const char *or_dash(const json_t *row, const char *key)
{
    return *ef_json_string(row, key) ? ef_json_string(row, key) : "-";
}

void ef_summary_print(const struct ef_summary *summary, FILE *out, const char *indent, size_t limit)
{
    EF_FREE json_t **rows = sorted_rows(summary);
    size_t total = json_object_size(summary->rows);
    size_t shown = total < limit ? total : limit;
    int width = (int)strlen("NAME");

    for (size_t i = 0; i < shown; i++) {
        int length = (int)strlen(ef_json_string(rows[i], "name"));

        width = length > width && length <= NAME_WIDTH_MAX ? length : width;
    }
    if (shown > 0)
        fprintf(out, "%s%s%5s  %-8s  %-7s  %-*s  %-11s  PROGRAM%s\n", indent,
                ef_colour(out, EF_COLOUR_BOLD), "COUNT", "ACTION", "KIND", width, "NAME", "REASON",
                ef_colour(out, EF_COLOUR_RESET));
    for (size_t i = 0; i < shown; i++)
        fprintf(out, "%s%5lld  %-8s  %-7s  %-*s  %-11s  %s\n", indent,
                ef_json_number(rows[i], "count"), or_dash(rows[i], "action"),
                or_dash(rows[i], "kind"), width, or_dash(rows[i], "name"),
                or_dash(rows[i], "reason"), or_dash(rows[i], "program"));
    if (shown < total)
        fprintf(out, "%s%5zu  more lines: see `envfence events --summary`\n", indent,
                total - shown);
    if (summary->omitted > 0)
        fprintf(out, "%s%5lld  names did not fit their events\n", indent, summary->omitted);

    const char *kind = NULL;
    const json_t *row = NULL;

    json_object_foreach (summary->totals, kind, row)
        fprintf(out, "%s%5lld  %s\n", indent, ef_json_number(row, "count"),
                ef_json_string(row, "text"));
}

void ef_summary_print_json(const struct ef_summary *summary, FILE *out)
{
    EF_FREE json_t **rows = sorted_rows(summary);

    for (size_t i = 0; i < json_object_size(summary->rows); i++)
        ef_json_print(rows[i], out);
    if (summary->omitted > 0)
        fprintf(out, "{\"kind\":\"omitted\",\"count\":%lld}\n", summary->omitted);

    const char *kind = NULL;
    const json_t *row = NULL;

    json_object_foreach (summary->totals, kind, row) {
        json_auto_t *line =
            json_pack("{s:s, s:I}", "kind", kind, "count", ef_json_number(row, "count"));

        ef_json_print(line, out);
    }
}
