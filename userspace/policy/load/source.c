#include "policy/load/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/trust.h"

void ef_policy_source_clear(struct ef_policy_source *source)
{
    free(source->path);
    free(source->identity);
    *source = (struct ef_policy_source){0};
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool ef_policy_is_path(const char *policy)
{
    return strchr(policy, '/') || ends_with(policy, ".policy") || ends_with(policy, ".efc");
}

static const char *folder_of(const struct ef_load *load)
{
    return load->folder ? load->folder : EF_POLICY_FOLDER;
}

/* Returns the file that would take the place of the preset `name`. */
static char *installed_path(const struct ef_load *load, const char *name)
{
    return ef_format("%s/%s.policy", folder_of(load), name);
}

/*
 * Only a file that certainly does not exist counts as not installed. Otherwise a dangling link or
 * an unreadable folder would silently bring back the preset that the file is meant to replace.
 */
static bool may_exist(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 ||
           (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG);
}

bool ef_policy_is_installed(const struct ef_load *load, const char *name)
{
    EF_FREE char *path = installed_path(load, name);

    return may_exist(path);
}

char *ef_policy_users_path(const char *name)
{
    EF_FREE char *relative = ef_format(EF_USERS_POLICY_FOLDER "/%s.policy", name);

    return ef_path_at_home(relative);
}

/* A service is often left with the HOME of somebody whose folder it may not enter. */
char *ef_policy_find_users(const char *name)
{
    EF_FREE char *home = ef_path_at_home(".");
    EF_FREE char *path = ef_policy_users_path(name);

    return path && access(home, X_OK) == 0 && may_exist(path) ? EF_TAKE(path) : NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void ef_policy_list_installed(const struct ef_load *load, struct ef_strings *names)
{
    EF_AUTO(ef_strings_clear) struct ef_strings files = {0};

    ef_folder_list(AT_FDCWD, folder_of(load), &files);
    for (size_t i = 0; i < files.count; i++) {
        if (files.items[i][0] != '.' && ends_with(files.items[i], ".policy")) {
            *strrchr(files.items[i], '.') = '\0';
            ef_strings_add(names, files.items[i]);
        }
    }
    if (names->count > 0)
        qsort(names->items, names->count, sizeof(*names->items), compare_names);
}

char *ef_policy_name(const struct ef_strings *policies)
{
    char *name = ef_strdup("");

    for (size_t i = 0; i < policies->count; i++) {
        const char *base = basename(policies->items[i]);
        const char *dot = ef_policy_is_path(policies->items[i]) ? strrchr(base, '.') : NULL;
        size_t length = dot && dot != base ? (size_t)(dot - base) : strlen(base);
        EF_FREE char *earlier = name;

        name = ef_format("%s%s%.*s", earlier, i > 0 ? "+" : "", (int)length, base);
    }
    for (size_t at = 0; name[at];) {
        uint32_t point;
        size_t length = ef_text_character(name + at, &point);

        if (at + length > EF_POLICY_NAME_MAX)
            name[at] = '\0';
        else
            at += length;
    }
    return name;
}

/* Returns `path` as seen from the folder of the includer. */
static char *beside(const struct ef_policy_source *includer, const char *path)
{
    if (!includer || path[0] == '/')
        return ef_strdup(path);
    return ef_format("%.*s%s", (int)(basename(includer->path) - includer->path), includer->path,
                     path);
}

static int reject_name(const struct ef_load *load, const struct ef_policy_source *includer,
                       const char *name, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings installed = {0};
    EF_FREE char *shown = ef_escape(name, strcspn(name, "="));
    EF_FREE char *file = ef_format("%s.policy", name);
    EF_FREE char *nearby = beside(includer, file);
    struct ef_suggestion suggestion = {.typed = name};

    if (access(nearby, F_OK) == 0)
        return ef_fail(error, -ENOENT, "no policy is named '%s'; for the file, write '%s.policy'",
                       shown, shown);
    ef_policy_list_installed(load, &installed);
    for (size_t i = 0; i < installed.count; i++)
        ef_suggestion_offer(&suggestion, installed.items[i]);
    for (const struct ef_preset *preset = ef_presets; preset->name; preset++)
        ef_suggestion_offer(&suggestion, preset->name);
    if (suggestion.best) {
        EF_FREE char *best = ef_escape_text(suggestion.best);

        return ef_fail(error, -ENOENT, "no policy is named '%s'; did you mean '%s'?", shown, best);
    }
    return ef_fail(error, -ENOENT,
                   "no policy is named '%s'; 'envfence presets' lists the names, and a file's path "
                   "holds a '/' or ends in '.policy'",
                   shown);
}

/* The last component stays as it is: relative includes are taken beside a link, not its target. */
static char *identify(const char *path)
{
    EF_FREE char *folder = ef_format("%.*s.", (int)(basename(path) - path), path);
    EF_FREE char *real = realpath(folder, NULL);

    return ef_format("%s/%s", real ? real : folder, basename(path));
}

/* Under `sudo -E` that folder is another user's. */
static bool is_in_users_folder(const char *path)
{
    EF_FREE char *folder = ef_path_at_home(EF_USERS_POLICY_FOLDER "/");

    return folder && strncmp(path, folder, strlen(folder)) == 0;
}

int ef_policy_source_find(const struct ef_load *load, const struct ef_policy_source *includer,
                          const char *policy, struct ef_policy_source *source,
                          struct ef_error *error)
{
    source->met_untrusted = load->met_untrusted;
    source->guarded = load->trusted_only || (includer && includer->guarded);
    if (ef_policy_is_path(policy)) {
        if (includer && includer->preset && policy[0] != '/')
            return ef_fail(error, -EINVAL, "a preset has no folder; include by name");
        source->path = beside(includer, policy);
    } else if (ef_policy_is_installed(load, policy)) {
        source->path = installed_path(load, policy);
        source->guarded |= geteuid() == 0;
    } else if ((source->preset = ef_preset_find(policy))) {
        source->path = ef_format("%s.policy", policy);
    } else {
        /* What root has vouched for, or the daemon is to reread, takes nothing from a home. */
        if (!source->guarded && !load->met_untrusted && load->subject != EF_SUBJECT_HOST)
            source->path = ef_policy_find_users(policy);
        if (!source->path)
            return reject_name(load, includer, policy, error);
    }
    if (geteuid() == 0 && !source->preset && !source->guarded)
        source->guarded = is_in_users_folder(source->path);
    if (load->edited && strcmp(source->path, load->edited) == 0)
        source->draft = load->draft;
    source->identity = source->preset ? ef_strdup(policy) : identify(source->path);
    return 0;
}

/* Of an image only the rules are taken, so that its tables cannot disagree with them. */
static int read_image(const void *bytes, size_t size, struct ef_document *document,
                      struct ef_error *error)
{
    EF_AUTO(ef_policy_clear) struct ef_policy policy = {0};
    int result = ef_image_decode_rules(bytes, size, &policy, error);

    if (result < 0)
        return result;
    document->has_mode = policy.mode_written || policy.mode != EF_MODE_ENFORCE;
    document->mode = policy.mode;
    document->mode_location.path = document->path;
    for (size_t i = 0; i < policy.rule_count; i++) {
        struct ef_clause *clause = EF_APPEND(document->clauses, document->clause_count);

        clause->rule = ef_rule_copy(&policy.rules[i]);
        clause->location =
            (struct ef_location){.path = clause->rule.file, .line = clause->rule.line};
        clause->built_in = true;
        document->rule_bytes += ef_rule_size(&clause->rule);
    }
    return 0;
}

static int read_bytes(const struct ef_policy_source *source, char **bytes, size_t *size,
                      struct ef_error *error)
{
    if (source->draft || (!source->guarded && !source->met_untrusted)) {
        int result = ef_file_read(AT_FDCWD, source->draft ? source->draft : source->path,
                                  EF_IMAGE_SIZE_MAX, bytes, size);

        return result < 0 ? ef_fail(error, result, "%m") : 0;
    }

    int result = source->guarded ? ef_path_check_trusted(source->path, error) : 0;

    if (result == 0)
        result = ef_file_read_trusted(source->path, EF_IMAGE_SIZE_MAX, bytes, size, error);
    if (result == -EPERM && source->met_untrusted)
        *source->met_untrusted = true;
    return result;
}

static int read_file(const struct ef_policy_source *source, struct ef_document *document,
                     struct ef_diagnostics *diagnostics, struct ef_error *error)
{
    EF_FREE char *bytes = NULL;
    EF_FREE char *text = NULL;
    size_t size = 0;
    int result = read_bytes(source, &bytes, &size, error);

    if (result == 0 && (ends_with(source->path, ".efc") || ef_image_has_magic(bytes, size)))
        return read_image(bytes, size, document, error);
    if (result == -EFBIG || size > EF_POLICY_FILE_MAX)
        return ef_fail(error, -EFBIG, "it is larger than %u MiB, the limit for a policy",
                       EF_POLICY_FILE_MAX >> 20);
    if (result < 0)
        return result;
    result = ef_text_decode(bytes, size, &text, error);
    if (result == 0)
        ef_document_parse(document, text, diagnostics);
    return result;
}

int ef_policy_source_read(const struct ef_policy_source *source, struct ef_document *document,
                          struct ef_diagnostics *diagnostics, struct ef_error *error)
{
    document->path = ef_strdup(source->path);
    document->built_in = source->preset != NULL;
    if (source->preset) {
        ef_document_parse(document, source->preset->text, diagnostics);
        return 0;
    }

    int result = read_file(source, document, diagnostics, error);

    if (result < 0) {
        EF_FREE char *shown = ef_escape(source->path, strnlen(source->path, 1000));

        ef_error_set(error, "cannot use %s: %s", shown, error->text);
    }
    return result;
}
