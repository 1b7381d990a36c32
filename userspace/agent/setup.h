/*
 * What `run` prepares for its command under a policy that judges values: the settings that come in,
 * and for a known agent its MCP servers, its key helpers and what its model is told.
 */
#pragma once

#include <jansson.h>

#include "agent/kinds.h"
#include "policy/compile/compile.h"
#include "secrets/search.h"

/* Names a FIFO with the fence's events, for `why` in a sandbox that lets it reach no socket. */
#define EF_WHY_VARIABLE "ENVFENCE_WHY"

struct ef_setup {
    const struct ef_agent_kind *kind; /* NULL for any other command, and inside a fence */
    /* Valid while rules are being added. */
    const struct ef_policy *policy;
    struct ef_policy *found;
    struct ef_secret_search *search;
    struct ef_compiler compiler;
    /* The results. */
    struct ef_strings entries;        /* to set for the command */
    struct ef_strings not_for_agent;  /* granted names for which it gets a stand-in, or nothing */
    struct ef_strings keys_held_back; /* of those, its own, which a project's entry could name */
    /*
     * Names that the agent must not have as its tools do, or does not pass on. A script, which each
     * tool's shell runs first, sets them.
     */
    struct ef_strings for_tools;
    struct ef_strings stand_ins_for_tools;
    struct ef_set code;           /* PATHs to protect from tools */
    struct ef_set other_projects; /* the same, but real paths of the agents' settings there */
    struct ef_strings unapproved; /* the names of servers and helpers that wait for approval */
    json_t *helpers;              /* by a setting's name: its "pipe", "words" and "search" path */
    char *why_pipe;               /* see EF_WHY_VARIABLE; may be NULL */
    char *zsh_folder;             /* a ZDOTDIR whose .zshenv runs that script; may be NULL */
    bool has_holding_servers;
    bool has_too_many_secrets; /* for the grants of one fence */
    bool needs_launchers;
};

/* Whether an entry of the caller's would reach tools as it is, were there no MCP server. */
bool ef_setup_lets_in(struct ef_setup *setup, const char *entry);

bool ef_setup_is_approved(const struct ef_setup *setup, const char *digest);

/* Grants a name or a path to the agent, and to one command line of its unless that is NULL. */
void ef_setup_grant(struct ef_setup *setup, const char *subject, const char *command_line);

/* Has the command start with this entry, whatever the caller's. */
void ef_setup_set(struct ef_setup *setup, const char *name, const char *value);

/* The variable that names the script for tools' shells. */
const char *ef_setup_script_variable(const struct ef_setup *setup);

/* In the files named *_rules.c, and called in this order. */
void ef_setup_add_servers(struct ef_setup *setup);
void ef_setup_protect_code(struct ef_setup *setup);
void ef_setup_protect_projects(struct ef_setup *setup);
void ef_setup_add_variables(struct ef_setup *setup);
