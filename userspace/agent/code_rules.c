/* Protects the code of every agent's servers and helpers, in this run and in later ones. */
#include <fcntl.h>

#include "agent/code.h"
#include "agent/setup.h"
#include "automaton/pattern.h"
#include "base/file.h"
#include "host/state_folder.h"
#include "policy/load/load.h"
#include "policy/path_pattern.h"

#define CODE_FOLDER                                                                                \
    "code" /* in the state folder: a file for each agent, with a PATH on each line */
#define CODE_SIZE_MAX (1U << 20)

static void remember_code(const struct ef_setup *setup)
{
    EF_FREE char *relative = ef_format(CODE_FOLDER "/%s", setup->kind->command);
    EF_FREE char *path = ef_state_prepare(relative);
    EF_FREE char *text = ef_strings_join(&setup->code.list, "\n");

    if (path && *text)
        ef_file_replace(path, 0600, text, strlen(text));
    else if (path)
        remove(path);
}

/* The tools of any run could change what another agent's servers and helpers will run. */
void ef_setup_protect_code(struct ef_setup *setup)
{
    EF_AUTO(ef_strings_clear) struct ef_strings agents = {0};
    EF_FREE char *folder = ef_path_at_home(EF_USERS_STATE_FOLDER "/" CODE_FOLDER);
    EF_FREE char *servers = ef_servers_folder();
    EF_FREE char *hidden = servers ? ef_path_quote(servers) : NULL;

    if (setup->kind)
        remember_code(setup);
    if (folder)
        ef_folder_list(AT_FDCWD, folder, &agents);
    for (size_t i = 0; i < agents.count; i++) {
        EF_FREE char *path = ef_format("%s/%s", folder, agents.items[i]);
        EF_FREE char *text = NULL;

        ef_file_read(AT_FDCWD, path, CODE_SIZE_MAX, &text, NULL);
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
            if (*line && strchr("/~$", *line) && ef_pattern_is_valid(line) &&
                !ef_code_is_at_work(line))
                ef_set_add(&setup->code, line);
        }
    }
    for (size_t i = 0; i < setup->code.list.count; i++)
        ef_policy_add_found(setup->found, EF_KEYWORD_PROTECT, setup->code.list.items[i],
                            EF_FROM_TOOLS);
    if (hidden)
        ef_policy_add_found(setup->found, EF_KEYWORD_HIDE, hidden, NULL);
}
