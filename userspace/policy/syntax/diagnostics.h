/* Errors and warnings about a text file: where, what, the line with a caret, and the way out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/memory.h"

/* A location in a file. It does not own its strings. */
struct ef_location {
    const char *path; /* NULL for a message about no file */
    const char *text; /* the whole line, or NULL if there is none to show */
    uint32_t line;    /* 0 for a whole file */
    uint32_t offset;  /* of what the caret points at, in bytes */
    uint32_t length;
    uint32_t visible; /* the bytes after these may be a secret, and are never printed */
};

struct ef_diagnostics {
    FILE *stream;
    bool warn;
    bool werror;
    size_t errors;
    size_t warnings;
    bool muted; /* the latest message was not printed, so its notes are not */
};

/* These take NULL for no location. What a message quotes from a file must have been escaped. */
void ef_diagnose_error(struct ef_diagnostics *diagnostics, const struct ef_location *location,
                       const char *format, ...) EF_PRINTF(3);
void ef_diagnose_warning(struct ef_diagnostics *diagnostics, const struct ef_location *location,
                         const char *format, ...) EF_PRINTF(3);
void ef_diagnose_note(struct ef_diagnostics *diagnostics, const struct ef_location *location,
                      const char *format, ...) EF_PRINTF(3);

/* Prints how many errors there were, if several, or how many messages were left out. */
void ef_diagnostics_finish(const struct ef_diagnostics *diagnostics);
