#include "policy/resolve/bare_names.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/path.h"
#include "base/tree.h"

#define HOME_DEPTH_MAX 4

struct search {
    struct ef_bare_names *names;
    bool is_project;
    bool is_repository;
};

void ef_bare_names_clear(struct ef_bare_names *names)
{
    ef_strings_clear(&names->patterns);
    ef_set_clear(&names->links);
    ef_set_clear(&names->files);
}

static bool is_worth_entering(const struct search *search, const struct ef_tree_entry *entry)
{
    if (!search->is_project && (entry->depth >= HOME_DEPTH_MAX || entry->name[0] == '.'))
        return false;
    return strcmp(entry->name, ".git") != 0 && strcmp(entry->name, "node_modules") != 0 &&
           strcmp(entry->name, "site-packages") != 0;
}

static bool visit(const struct ef_tree_entry *entry, void *context)
{
    const struct search *search = context;
    const struct ef_strings *patterns = &search->names->patterns;

    if (entry->type == DT_DIR)
        return is_worth_entering(search, entry);
    if (entry->type != DT_LNK &&
        (entry->type != DT_REG || !(search->is_repository || search->names->wants_all_files)))
        return false;
    for (size_t i = 0; i < patterns->count; i++) {
        /* Most patterns start with a dot, and most names do not. */
        if ((*patterns->items[i] == '.' && *entry->name != '.') ||
            !ef_pattern_matches(patterns->items[i], entry->name))
            continue;

        EF_FREE char *path = ef_format("%s/%s", entry->folder, entry->name);

        ef_set_add(entry->type == DT_LNK ? &search->names->links : &search->names->files, path);
    }
    return false;
}

void ef_bare_names_search(struct ef_bare_names *names)
{
    EF_FREE char *here = getcwd(NULL, 0);
    EF_FREE char *top = here ? ef_repository_around(here) : NULL;
    EF_FREE char *home = getenv("HOME") ? realpath(getenv("HOME"), NULL) : NULL;

    if (names->patterns.count == 0)
        return;
    if (top)
        ef_tree_search(top, EF_PROJECT_SEARCH_MAX, visit, &(struct search){names, true, true});
    /* The repository may be too large for its search to get this far. */
    if (here && here[1] && (!top || strcmp(top, here) != 0))
        ef_tree_search(here, EF_PROJECT_SEARCH_MAX, visit, &(struct search){names, true, top});
    if (home && home[1])
        ef_tree_search(home, EF_HOME_SEARCH_MAX, visit, &(struct search){names, false, false});
}
