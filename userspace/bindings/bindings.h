/*
 * The bindings file: lines of `CGROUP-PATTERN POLICY`.
 *
 * A bad line is kept, with its `fault` set, because leaving it out would give its cgroups the
 * policy of a later and wider line, or none. A caller that must refuse bad lines calls
 * ef_bindings_check.
 */
#pragma once

#include <stdbool.h>

#include "abi/tables.h"
#include "base/error.h"
#include "bindings/binding_pattern.h"

#define EF_BINDINGS_FOLDER "/etc/envfence"
#define EF_BINDINGS_FILE EF_BINDINGS_FOLDER "/bindings"
#define EF_BINDINGS_MAX 256

struct ef_binding {
    char *pattern;
    char
        *policy; /* a relative path is made absolute, from the file's folder; "" if there is none */
    unsigned line;
    char *fault;  /* NULL if the line is good */
    bool guessed; /* the line's pattern is bad, and this is one of the ways to read it */
    bool ignored; /* it matches nothing */
};

struct ef_bindings {
    struct ef_binding *items; /* the first that matches counts */
    size_t count;
    char *fault;              /* one that lies in no single line, or NULL */
    struct ef_tables *tables; /* NULL if nothing is matched */
    unsigned deepest;
};

void ef_bindings_clear(struct ef_bindings *bindings);

/* Reads the lines, good and bad, and leaves the tables to ef_bindings_compile. */
void ef_bindings_parse(const char *bytes, size_t size, struct ef_bindings *bindings);
/*
 * The same for EF_BINDINGS_FILE. Fails if that cannot be read or trusted; a missing one is empty.
 */
int ef_bindings_read(struct ef_bindings *bindings, struct ef_error *error);

/* Inserts a copy of `binding` before the item at `index`. */
void ef_bindings_insert(struct ef_bindings *bindings, size_t index,
                        const struct ef_binding *binding);
/* Gives the binding this fault, unless it has one. */
void ef_binding_set_fault(struct ef_binding *binding, const char *fault);

/*
 * Makes the tables. A line that earlier ones cover gets a fault and moves to the front, so that its
 * cgroups do not get a laxer line's policy. Yields -EINVAL if the patterns are too complex.
 */
int ef_bindings_compile(struct ef_bindings *bindings, struct ef_error *error);

/* Yields -EINVAL, with the file and the line, if there is any fault. */
int ef_bindings_check(const struct ef_bindings *bindings, struct ef_error *error);

/* Returns the number, from 1, of the first item that matches, or 0. */
size_t ef_bindings_match(const struct ef_bindings *bindings, const char *path);

/* Returns the tables' verdicts. The `binding` of each is a number as from ef_bindings_match. */
union ef_verdict *ef_bindings_verdicts(struct ef_tables *tables);
