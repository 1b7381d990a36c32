/* What the tests of the policy compiler share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "policy/load/load.h"

/* A test that runs in an empty folder of its own, where names are looked up in ./installed. */
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int enter_folder(void **state);
int leave_folder(void **state);

/* The latest load's image, and what it printed. */
extern struct ef_image loaded;
extern char *printed;

void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);

/* `policies` are separated by blanks. */
int load_with(const char *policies, struct ef_load load);
/* Saves the text as t.policy, and loads that. */
int load_text(const char *text);

/* These two fail the test unless the policy compiles, or is refused with `message`. */
void given(const char *text);
void assert_refused(const char *text, const char *message);
void assert_printed(const char *part);

/* Of `loaded`: the reason's name, or "passes", for an exec with no entitlement. */
const char *for_outsider(const char *entry);
const char *for_insider(const char *entry);
/* The lines of `loaded`, as `compile --dump` has them. It stays valid until the next call. */
const char *dumped(void);

/* The verdict of a text's first pass, where it lies in the tables. */
union ef_verdict *first_verdict(const struct ef_tables *tables, enum ef_start start,
                                const char *text);
