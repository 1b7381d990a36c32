/*
 * The secrets that tools have stand-ins for, as broker/settings.h describes them. Here each has
 * only the routes that its own file gives. table.h adds the others.
 */
#pragma once

#include <jansson.h>

#include "secrets/search.h"
#include "secrets/stand_in.h"

json_t *ef_credentials_of_file(const struct ef_stand_in_key *key, const struct ef_found_file *file,
                               const char *project);
json_t *ef_credentials_of_variable(const struct ef_stand_in_key *key,
                                   const struct ef_found_variable *variable);

/*
 * A running program may still hold the stand-in of a token that has been renewed. So each of
 * `before` that has a successor in `now` is added to that list, with the new value.
 */
void ef_credentials_renew(const json_t *before, json_t *now);

/*
 * gh's hosts.yml names no token for a host whose token is in the keyring. Returns the text with a
 * stand-in for each such host, which is added to `credentials`; or NULL if there is none.
 */
char *ef_credentials_of_keyring(const struct ef_stand_in_key *key, const char *text,
                                json_t *credentials);
bool ef_place_is_gh_hosts(const struct ef_place *place);
