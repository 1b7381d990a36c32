/* The line that has a shell read `enable`'s script, and its place in a start-up file's text. */
#pragma once

#include <stdbool.h>

/* The path tells whether it is for fish. */
const char *ef_startup_line(const char *path);

/* Whether the text reads the script outside a comment, in whichever words. */
bool ef_startup_line_is_in(const char *text);

/* Both return a new text. The second undoes the first, byte for byte. */
char *ef_startup_line_add(const char *path, const char *text);
char *ef_startup_line_remove(const char *path, const char *text);

/* Returns the number of the line that makes the command an alias or a function, or 0. */
unsigned ef_startup_find_definition(const char *text, const char *command);
