/* Small additions to Jansson. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/strings.h"

/* Strings of bytes that somebody else chose, escaped as in base/escape.h. */
json_t *ef_json_bytes(const void *bytes, size_t length);
json_t *ef_json_text(const char *text);

/* A list of such strings, from one that ends with NULL or is NULL, and back. */
json_t *ef_json_texts(char *const *texts);
void ef_json_read_texts(const json_t *list, struct ef_strings *texts);

/* One of our own messages, which is printable already, but may have been cut within a character. */
json_t *ef_json_message(const char *message);

/* These return an object's member, or "" and 0 if it has no such member. */
const char *ef_json_string(const json_t *object, const char *key);
long long ef_json_number(const json_t *object, const char *key);

/* Both give compact text with a newline after it. */
char *ef_json_line(const json_t *value);
void ef_json_print(const json_t *value, FILE *out);
