/* The MCP servers in an agent's settings. */
#pragma once

#include "agent/kinds.h"
#include "base/strings.h"

#define EF_SERVERS_MAX 200

/* A text of an entry, with the references to variables filled in as the agent will. */
struct ef_server_text {
    char *name; /* of the variable that it is the value of; NULL for a word of the command */
    char *value;
    struct ef_strings references;
};

struct ef_server {
    char *name;   /* as an `approve` line has it */
    char *file;   /* that has the entry */
    char *digest; /* of the entry as it is written */
    char *url;    /* as it is written; NULL for a server that is started here */
    bool is_projects;
    bool is_unreadable; /* it stands for a whole file of the project, which could refer to anything
                         */
    struct ef_server_text *words; /* of its command */
    size_t word_count;
    struct ef_server_text *variables;
    size_t variable_count;
    struct ef_strings references; /* in any part of the entry */
};

struct ef_servers {
    struct ef_server *items;
    size_t count;
};

void ef_servers_clear(struct ef_servers *servers);

/* Appends those of the user's files, and those of the files in and above the working folder. */
void ef_servers_read(const struct ef_agent_kind *kind, struct ef_servers *servers);
