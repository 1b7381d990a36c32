#include "policy/env_file/env_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "policy/match.h"
#include "policy/names.h"

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define CHOOSE "--dialect dotenv or --dialect systemd"

void ef_env_file_clear(struct ef_env_file *file)
{
    for (size_t i = 0; i < file->count; i++)
        free(file->entries[i].text);
    free(file->entries);
    ef_interner_clear(&file->names);
    *file = (struct ef_env_file){0};
}

void ef_env_file_add(struct ef_env_file *file, struct ef_env_entry entry)
{
    uint32_t number = ef_interner_add(&file->names, entry.text, strcspn(entry.text, "="));

    if (number == file->count)
        *EF_APPEND(file->entries, file->count) = (struct ef_env_entry){0};
    free(file->entries[number].text);
    file->entries[number] = entry;
}

/* Names are printed, so a line of a key that was pasted without quotes must not pass for one. */
bool ef_env_name_may_be_key(const char *name, const char *rest)
{
    bool has_words = strchr(name, '_') && strlen(name) <= 64;

    if (ef_name_looks_conventional(name) || (has_words && !name[strspn(name, LOWER "_")]))
        return false;
    if (*rest != '=')
        return true;
    return (rest[1] == '=' || strchr("\n", rest[1])) && !strpbrk(name, "_.") &&
           strpbrk(name, UPPER) && strpbrk(name, LOWER);
}

static char *with_plain_spaces(const char *text)
{
    char *plain = ef_alloc(strlen(text) + 1, 1);

    for (char *out = plain; *text; out++) {
        size_t blank = ef_text_blank(text);

        *out = (char)(blank > 1 ? ' ' : *text);
        text += blank > 1 ? blank : 1;
    }
    return plain;
}

static bool are_judged_alike(const struct ef_env_judge *judge, const char *one, const char *other)
{
    const struct ef_entry_verdict first = ef_tables_match(judge->tables, judge->start, one);
    const struct ef_entry_verdict second = ef_tables_match(judge->tables, judge->start, other);

    return first.reason == second.reason && first.rule == second.rule &&
           first.empty == second.empty;
}

static const char *find_doubt(const struct ef_env_judge *judge, const struct ef_env_entry *entry)
{
    EF_FREE char *as_seen = with_plain_spaces(entry->text);

    if (entry->known != SIZE_MAX &&
        !ef_tables_settle(judge->tables, judge->start, entry->text, entry->known))
        return entry->is_bare ? "the file does not give it; write NAME=VALUE"
                              : "its '$' may stand for another variable's; write it out, or put it "
                                "in single quotes";
    if (!are_judged_alike(judge, entry->text, as_seen))
        return "that holds a non-breaking or typographic space; type an ordinary one";
    return NULL;
}

static struct ef_location location_of(const struct ef_env_judge *judge,
                                      const struct ef_env_entry *entry)
{
    return (struct ef_location){.path = judge->path, .line = entry->line};
}

void ef_env_file_find_doubts(const struct ef_env_judge *judge, const struct ef_env_file *file)
{
    for (const struct ef_env_entry *entry = file->entries; entry < file->entries + file->count;
         entry++) {
        const char *doubt = find_doubt(judge, entry);
        struct ef_location location = location_of(judge, entry);

        if (doubt)
            ef_diagnose_error(judge->diagnostics, &location,
                              "the verdict on %.*s depends on its value, and %s",
                              (int)strcspn(entry->text, "="), entry->text, doubt);
    }
}

/* A name that the file lacks gets a number past its entries, so none can be added afterwards. */
static const struct ef_env_entry *find_same_name(struct ef_env_file *file,
                                                 const struct ef_env_entry *entry)
{
    uint32_t number = ef_interner_add(&file->names, entry->text, strcspn(entry->text, "="));

    return number < file->count ? &file->entries[number] : NULL;
}

static void compare_entry(const struct ef_env_judge *judge, const struct ef_env_entry *entry,
                          const struct ef_env_entry *other)
{
    const struct ef_entry_verdict verdict =
        ef_tables_match(judge->tables, judge->start, entry->text);
    struct ef_location location = location_of(judge, entry);
    int length = (int)strcspn(entry->text, "=");

    if (other && !are_judged_alike(judge, entry->text, other->text))
        ef_diagnose_error(judge->diagnostics, &location,
                          "the verdict on %.*s depends on its value, and dotenv and systemd read "
                          "that differently, as they do a '#', a backslash or 'export'; put it in "
                          "single quotes and a comment on its own line, or choose with " CHOOSE,
                          length, entry->text);
    else if (!other && (verdict.reason != EF_REASON_NONE || verdict.required != EF_NO_BIT))
        ef_diagnose_warning(judge->diagnostics, &location,
                            "%.*s is judged as dotenv reads it, though systemd would not set it "
                            "here; choose with " CHOOSE,
                            length, entry->text);
}

void ef_env_files_compare(const struct ef_env_judge *judge, struct ef_env_file *dotenv,
                          struct ef_env_file *systemd)
{
    for (const struct ef_env_entry *entry = dotenv->entries;
         entry < dotenv->entries + dotenv->count; entry++) {
        const struct ef_env_entry *other = find_same_name(systemd, entry);

        if (other || !entry->is_bare)
            compare_entry(judge, entry, other);
    }
    /* Such a name is not shown, as it may be part of a secret. */
    for (const struct ef_env_entry *entry = systemd->entries;
         entry < systemd->entries + systemd->count; entry++) {
        const struct ef_entry_verdict verdict =
            ef_tables_match(judge->tables, judge->start, entry->text);
        struct ef_location location = location_of(judge, entry);

        if (!find_same_name(dotenv, entry) &&
            (verdict.reason != EF_REASON_NONE || verdict.required != EF_NO_BIT))
            ef_diagnose_error(judge->diagnostics, &location,
                              "this line is an assignment for systemd, and part of a value for "
                              "dotenv; put that value in single quotes, or choose with " CHOOSE);
    }
}
