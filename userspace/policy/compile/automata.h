/*
 * A policy has one automaton for each sort of text. Each of these functions fills an empty one: it
 * adds patterns that end in labels, and says how the labels that a text matches give its verdict.
 */
#pragma once

#include "automaton/nfa.h"
#include "policy/policy.h"
#include "policy/resolve/mounts.h"

/* The last starts. Those between enum ef_start and these are for the passes over a program. */
#define EF_NFA_START_TOOLS (EF_NFA_STARTS_MAX - 2)
#define EF_NFA_START_STAND_IN (EF_NFA_STARTS_MAX - 1)

struct ef_compilation {
    const struct ef_policy *policy;
    const struct ef_mounts *mounts;
    /*
     * For each rule, the first of the same line and rank. Such rules give one verdict, so that
     * their ends can share states.
     */
    uint32_t *first_of_line;
    uint16_t after_refusal; /* the `next_pass` of a refused entry, for stand-ins; or 0 */
};

typedef void ef_automaton_make(struct ef_nfa *nfa, const struct ef_compilation *compilation);

ef_automaton_make ef_variables_make; /* NAME=VALUE, by the rules that name a variable */
ef_automaton_make ef_values_make;    /* the same, by the `secret` rules */
ef_automaton_make ef_programs_make;  /* the path of a program, for grants */
ef_automaton_make ef_clients_make;   /* the same, for `lend` */
ef_automaton_make ef_loaders_make;   /* NAME=VALUE in the environment of a lend client */
ef_automaton_make ef_paths_make;     /* files and sockets */
ef_automaton_make ef_stand_ins_make; /* NAME=VALUE, once it has been refused */
ef_automaton_make ef_tools_make;     /* NAME=VALUE, from an insider that holds nothing */

/* In variables.c. Spares most entries the second reading of their name. */
void ef_variables_lead_into_values(struct ef_tables *tables);
