#include "policy/load/includes.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"

/* A file whose includes are being followed. */
struct frame {
    struct ef_policy_file *file;
    size_t next_include;
};

void ef_policy_files_clear(struct ef_policy_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        ef_policy_source_clear(&files->items[i]->source);
        ef_document_clear(&files->items[i]->document);
        free(files->items[i]->includes);
        free(files->items[i]->assignments);
        free(files->items[i]);
    }
    free(files->items);
    *files = (struct ef_policy_files){0};
}

static struct ef_policy_file *add_file(struct ef_policy_files *files)
{
    struct ef_policy_file *file = ef_alloc(1, sizeof(*file));

    files->items = ef_grow(files->items, files->count, sizeof(struct ef_policy_file *));
    files->items[files->count++] = file;
    return file;
}

static void count_rules(struct ef_policy_files *files, const struct ef_document *document)
{
    struct ef_location whole_file = {.path = document->path};

    files->rule_count += document->clause_count;
    files->rule_bytes += document->rule_bytes;
    if (files->rule_count > EF_RULES_MAX)
        ef_diagnose_error(files->diagnostics, &whole_file,
                          "too many rules: the limit is %d, includes counted; fold names into "
                          "patterns",
                          EF_RULES_MAX);
    else if (files->rule_bytes > EF_RULE_BYTES_MAX)
        ef_diagnose_error(files->diagnostics, &whole_file,
                          "the rules are too long: the limit is %u MiB, includes counted; shorten "
                          "or remove some",
                          EF_RULE_BYTES_MAX >> 20);
    else
        return;
    files->stopped = true;
}

/* The shell has taken its own quotes off, so a value is one word whatever it holds. */
static char *format_allow(const char *rule)
{
    const char *equals = strchr(rule, '=');

    if (!equals || strchr(rule, '"'))
        return ef_format("allow %s", rule);
    return ef_format("allow %.*s=\"%s\"", (int)(equals - rule), rule, equals + 1);
}

static char *format_grant(const char *words)
{
    return ef_format("grant %s", words);
}

static char *format_lend(const char *words)
{
    return ef_format("lend %s", words);
}

static char *format_show(const char *path)
{
    return ef_format(strchr(path, '"') ? "show %s" : "show \"%s\"", path);
}

static char *format_hide(const char *path)
{
    return ef_format(strchr(path, '"') ? "hide %s" : "hide \"%s\"", path);
}

static char *format_mask(const char *path)
{
    return ef_format(strchr(path, '"') ? "mask %s" : "mask \"%s\"", path);
}

static void read_options(struct ef_policy_files *files, struct ef_document *document)
{
    const struct ef_load *load = files->load;
    const struct {
        const struct ef_strings *values;
        char *(*format)(const char *value);
    } options[] = {
        {load->allows, format_allow}, {load->grants, format_grant}, {load->shows, format_show},
        {load->hides, format_hide},   {load->lends, format_lend},   {load->masks, format_mask},
    };
    uint32_t number = 0;

    document->path = ef_strdup(EF_COMMAND_LINE);
    for (size_t i = 0; i < EF_COUNT(options); i++) {
        for (size_t j = 0; options[i].values && j < options[i].values->count; j++) {
            EF_FREE char *line = options[i].format(options[i].values->items[j]);

            ef_document_parse_line(document, line, ++number, files->diagnostics);
        }
    }
    if (load->mode) {
        EF_FREE char *line = ef_format("mode %s", load->mode);

        ef_document_parse_line(document, line, ++number, files->diagnostics);
    }
    for (size_t i = 0; i < load->policies->count; i++)
        EF_APPEND(document->includes, document->include_count)->policy =
            ef_strdup(load->policies->items[i]);
    count_rules(files, document);
}

static struct ef_policy_file *find_file(const struct ef_policy_files *files,
                                        const struct ef_policy_source *source)
{
    for (size_t i = 1; i < files->count; i++) {
        const struct ef_policy_source *known = &files->items[i]->source;

        /*
         * A file that was read with no check of who can write it is read again with that check, so
         * that its includes are checked too.
         */
        if (strcmp(known->identity, source->identity) == 0 &&
            (known->guarded || !source->guarded || !files->items[i]->complete))
            return files->items[i];
    }
    return NULL;
}

static void report_cycle(struct ef_policy_files *files, const struct frame *frames, size_t depth,
                         const struct ef_policy_file *again, const struct ef_location *location)
{
    EF_FREE char *chain = ef_strdup(again->source.path);

    for (size_t i = depth + 1; i-- > 1;) {
        EF_FREE char *rest = chain;

        chain = ef_format("%s -> %s", frames[i].file->source.path, rest);
        if (frames[i].file == again)
            break;
    }

    EF_FREE char *shown = ef_escape_text(chain);

    ef_diagnose_error(files->diagnostics, location,
                      "an include cycle, %s; remove one of its includes", shown);
}

static struct ef_policy_file *read_file(struct ef_policy_files *files,
                                        struct ef_policy_source *source,
                                        const struct ef_location *location)
{
    struct ef_error error;

    if (files->count > EF_POLICY_FILES_MAX) {
        ef_diagnose_error(files->diagnostics, location,
                          "more than %d files in one policy; join some", EF_POLICY_FILES_MAX);
        files->stopped = true;
        return NULL;
    }

    struct ef_policy_file *file = add_file(files);

    file->source = *source;
    *source = (struct ef_policy_source){0};
    if (ef_policy_source_read(&file->source, &file->document, files->diagnostics, &error) < 0)
        ef_diagnose_error(files->diagnostics, location, "%s", error.text);
    count_rules(files, &file->document);
    return file;
}

/* Returns the file that the innermost frame's next include names, or NULL after an error. */
static struct ef_policy_file *follow(struct ef_policy_files *files, struct frame *frames,
                                     size_t depth)
{
    const struct ef_policy_file *includer = frames[depth].file;
    const struct ef_include *include = &includer->document.includes[frames[depth].next_include++];
    EF_AUTO(ef_policy_source_clear) struct ef_policy_source source = {0};
    struct ef_error error;

    if (ef_policy_source_find(files->load, depth > 0 ? &includer->source : NULL, include->policy,
                              &source, &error) < 0) {
        ef_diagnose_error(files->diagnostics, &include->location, "%s", error.text);
        return NULL;
    }

    struct ef_policy_file *known = find_file(files, &source);

    if (known && !known->complete) {
        report_cycle(files, frames, depth, known, &include->location);
        return NULL;
    }
    if (depth + (known ? known->height : 0) > EF_INCLUDE_DEPTH_MAX) {
        ef_diagnose_error(files->diagnostics, &include->location,
                          "includes nest more than %d deep; include the files side by side",
                          EF_INCLUDE_DEPTH_MAX);
        return NULL;
    }
    return known ? known : read_file(files, &source, &include->location);
}

static void attach(struct ef_policy_file *includer, struct ef_policy_file *included)
{
    for (size_t i = 0; i < includer->include_count; i++) {
        if (includer->includes[i] == included)
            return;
    }
    includer->includes =
        ef_grow(includer->includes, includer->include_count, sizeof(struct ef_policy_file *));
    includer->includes[includer->include_count++] = included;
}

static void complete(struct ef_policy_files *files, struct ef_policy_file *file)
{
    for (size_t i = 0; i < file->include_count; i++) {
        if (file->includes[i]->height >= file->height)
            file->height = file->includes[i]->height + 1;
    }
    /* A single POLICY argument counts as the top file, so that its own mode holds. */
    ef_policy_file_merge(file, file == files->items[0] && file->include_count == 1,
                         files->diagnostics);
    file->complete = true;
}

void ef_policy_files_read(struct ef_policy_files *files)
{
    struct frame frames[EF_INCLUDE_DEPTH_MAX + 2] = {{.file = add_file(files)}};
    size_t depth = 0;

    read_options(files, &frames[0].file->document);
    while (!files->stopped && !frames[0].file->complete) {
        struct ef_policy_file *file = frames[depth].file;

        if (frames[depth].next_include == file->document.include_count) {
            complete(files, file);
            depth -= depth > 0;
            continue;
        }

        struct ef_policy_file *included = follow(files, frames, depth);

        if (included)
            attach(file, included);
        if (included && !included->complete)
            frames[++depth] = (struct frame){.file = included};
    }
}
