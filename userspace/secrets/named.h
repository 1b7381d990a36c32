/* The secrets that are known by the name beside them, or by the kind of file that they stand in. */
#pragma once

#include "secrets/definition.h"
#include "secrets/file_kind.h"
#include "secrets/secret.h"

/* `file_name` is the name of a value that stands alone in the text. */
void ef_find_named(struct ef_definition *definition, const char *text, const char *file_name,
                   enum ef_file_kind kind, struct ef_secrets *found);

/* Judges all of the text as the value of a variable. */
void ef_find_named_value(struct ef_definition *definition, const char *text, const char *name,
                         struct ef_secrets *found);
