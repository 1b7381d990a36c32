/* Where each known agent keeps its settings, and how it reads them. */
#pragma once

#include <stdbool.h>

#define EF_AGENT_FILES_MAX 3
#define EF_AGENT_SETTINGS_MAX 4

struct ef_agent_kind {
    const char *command;
    /* The user's files, in the folder that this variable names, or else in `folder` of the home. */
    const char *variable;
    const char *folder;
    const char *users_files[EF_AGENT_FILES_MAX];
    const char *projects_files[EF_AGENT_FILES_MAX]; /* in the working folder, or one above it */
    const char *projects_folder; /* whose Markdown files may define servers too; or NULL */
    /* Patterns below a project's folder, for all that names a command to run or a host. */
    const char *projects_settings[EF_AGENT_SETTINGS_MAX];
    const char *servers_key;
    bool lists_projects;     /* as the keys of "projects" in the first of the user's files */
    bool expands_bare_names; /* $NAME is a reference, and not only ${NAME} */
    bool expands_nothing;    /* an entry names its variables in keys of their own */
    bool is_python;
};

/* Ends with a zeroed one. */
extern const struct ef_agent_kind ef_agent_kinds[];

/* Returns NULL unless the command, a name or a path, is one of them. */
const struct ef_agent_kind *ef_agent_kind_of(const char *command);

/* Returns the path of one of the user's files, or NULL if there is no home. */
char *ef_agent_users_file(const struct ef_agent_kind *kind, const char *name);

/* If the command starts an agent through npx or its like, returns that agent's own command. */
const char *ef_agent_behind_launcher(char *const *command);
