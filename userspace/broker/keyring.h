/* Reads gh's token from the desktop's keyring, by the Secret Service API. It executes nothing. */
#pragma once

/* Returns NULL if there is no such item, or it is locked. The caller frees the result. */
char *ef_keyring_read(const char *service, const char *user);
