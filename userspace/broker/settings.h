/*
 * What `run` tells the broker: a line of JSON on its standard input, and another after each change.
 *
 *     fence, cgroup  the id and the path of the fence whose processes it serves
 *     authority      the run's CA and its key, in PEM
 *     roots          the files of CAs that the user trusts, beside the system's
 *     key            of the stand-ins, in hexadecimal
 *     hosts          the targets at which TLS is ended here. All others are only tunnelled to
 *     takes_allow    whether `envfence allow` can add to the policy
 *     services       for each service, such as "@git", its targets
 *     credentials    each with `stand_in`, `name`, and `value` or else `keyring`; perhaps `user`
 *                    and `group`; `routes`, each a `service` and the `base` of its host's URLs; and
 *                    `targets`, from the user's `send` lines
 *
 * Values are escaped as in base/escape.h.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Returns false once `run` has gone. */
bool ef_settings_read(FILE *from);

/* Returns a reference to the latest. No thread changes it. */
json_t *ef_settings_get(void);

/* Returns a list of the settings' credentials and of those that git's helpers have given. */
json_t *ef_settings_credentials(const json_t *settings);

/* Takes over a credential of git's helper, in place of an earlier one with that stand-in. */
void ef_settings_add_credential(json_t *credential);

bool ef_settings_intercept(const json_t *settings, const char *host, unsigned port);

/* Returns its secret, which the caller frees; or NULL if the keyring does not give it. */
char *ef_credential_value(const json_t *credential);
