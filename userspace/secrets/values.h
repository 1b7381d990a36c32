/* What a value tells by itself. Each of these is a guess, and takes time linear in the value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Letters and digits alternate as they do in no word, number or identifier. */
bool ef_value_is_random(const char *value, size_t length);
/* Letters and what parts words, with no digit and no other symbol. */
bool ef_value_is_words(const char *value);
/* A whole value such as `changeme`, or one with a placeholder in it. */
bool ef_value_is_dummy(const char *value);
/* Has a part such as `xxxxxx` or `EXAMPLE`. */
bool ef_value_has_placeholder(const char *value);
/* Says where the secret is, as ${NPM_TOKEN}, $(pass x) and op://vault/item do, or is encrypted. */
bool ef_value_is_reference(const char *value);
/* A switch, a small number, a version or a path. */
bool ef_value_is_setting(const char *value);
/* Whether the text starts with a name of this host, which a port or a path may follow. */
bool ef_host_is_local(const char *host);
