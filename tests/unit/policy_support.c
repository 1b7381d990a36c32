#include "policy_support.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/strings.h"
#include "policy/match.h"
#include "policy/syntax/format.h"

struct ef_image loaded;
char *printed;

static char *folder;
static char *origin;
static char *dump;

int enter_folder(void **state)
{
    (void)state;
    folder = ef_strdup("/tmp/envfence-test-XXXXXX");
    origin = getcwd(NULL, 0);
    return origin && mkdtemp(folder) && chdir(folder) == 0 ? mkdir("installed", 0755) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int leave_folder(void **state)
{
    int result = chdir(origin) == 0 ? nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;

    (void)state;
    ef_image_clear(&loaded);
    free(EF_TAKE(printed));
    free(EF_TAKE(dump));
    free(EF_TAKE(folder));
    free(EF_TAKE(origin));
    return result;
}

void write_bytes(const char *path, const void *bytes, size_t size)
{
    /* Truncating a file would make some file systems write it to disk on close. */
    unlink(path);

    FILE *file = fopen(path, "we");

    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

int load_with(const char *policies, struct ef_load load)
{
    EF_AUTO(ef_strings_clear) struct ef_strings list = {0};
    EF_FREE char *words = ef_strdup(policies);
    size_t size = 0;

    for (char *rest = words; rest;)
        ef_strings_add(&list, strsep(&rest, " "));
    ef_image_clear(&loaded);
    free(EF_TAKE(printed));
    load.policies = &list;
    load.folder = load.folder ? load.folder : "installed";
    load.diagnostics = open_memstream(&printed, &size);

    int result = ef_image_load(&load, &loaded);

    fclose(load.diagnostics);
    return result;
}

int load_text(const char *text)
{
    write_text("t.policy", text);
    return load_with("t.policy", (struct ef_load){0});
}

void given(const char *text)
{
    if (load_text(text) < 0)
        fail_msg("'%.300s' does not compile: %s", text, printed);
}

void assert_printed(const char *part)
{
    if (!strstr(printed, part))
        fail_msg("expected '%s' in: %s", part, printed);
}

void assert_refused(const char *text, const char *message)
{
    if (load_text(text) == 0)
        fail_msg("'%.300s' compiles", text);
    assert_printed(message);
}

union ef_verdict *first_verdict(const struct ef_tables *tables, enum ef_start start,
                                const char *text)
{
    size_t size = ef_tables_size(tables);

    return (union ef_verdict *)ef_tables_verdict(tables, size,
                                                 ef_tables_feed(tables, size, tables->start[start],
                                                                (const uint8_t *)text,
                                                                strlen(text) + 1));
}

static const char *judge(enum ef_start start, const char *entry)
{
    struct ef_tally tally = {0};
    struct ef_entry_verdict verdict = ef_tables_match(loaded.tables, start, entry);
    enum ef_reason reason = ef_tally_add(&tally, &verdict, 0, 0);

    return reason == EF_REASON_NONE ? "passes" : ef_reason_name(reason);
}

const char *for_outsider(const char *entry)
{
    return judge(EF_START_OUTSIDER, entry);
}

const char *for_insider(const char *entry)
{
    return judge(EF_START_INSIDER, entry);
}

const char *dumped(void)
{
    size_t size = 0;

    free(EF_TAKE(dump));

    FILE *stream = open_memstream(&dump, &size);

    for (size_t i = 0; i < loaded.policy.rule_count; i++) {
        EF_FREE char *line = ef_rule_format(&loaded.policy.rules[i], true);

        fprintf(stream, "%s\n", line);
    }
    fclose(stream);
    return dump;
}
