#include "broker/keyring.h"

#include <systemd/sd-bus.h>

#include "base/memory.h"

#define NAME "org.freedesktop.secrets"
#define OBJECT "/org/freedesktop/secrets"
#define SERVICE "org.freedesktop.Secret.Service"
#define MESSAGE EF_AUTO(sd_bus_message_unrefp) sd_bus_message *

/* The first list of the answer has the items that are unlocked. */
static char *find_item(sd_bus *bus, const char *service, const char *user)
{
    MESSAGE found = NULL;
    const char *item = NULL;

    if (sd_bus_call_method(bus, NAME, OBJECT, SERVICE, "SearchItems", NULL, &found, "a{ss}", 2,
                           "service", service, "username", user) < 0 ||
        sd_bus_message_enter_container(found, 'a', "o") < 0 ||
        sd_bus_message_read(found, "o", &item) <= 0)
        return NULL;
    return ef_strdup(item);
}

/* gh keeps the token of the active account under an empty name too. */
char *ef_keyring_read(const char *service, const char *user)
{
    EF_AUTO(sd_bus_flush_close_unrefp) sd_bus *bus = NULL;
    MESSAGE opened = NULL;
    MESSAGE secret = NULL;
    const char *session = NULL;
    const void *value = NULL;
    size_t size = 0;

    if (sd_bus_open_user(&bus) < 0)
        return NULL;

    EF_FREE char *item = find_item(bus, service, "");

    item = item ? item : find_item(bus, service, user);
    if (!item ||
        sd_bus_call_method(bus, NAME, OBJECT, SERVICE, "OpenSession", NULL, &opened, "sv", "plain",
                           "s", "") < 0 ||
        sd_bus_message_skip(opened, "v") < 0 || sd_bus_message_read(opened, "o", &session) < 0 ||
        sd_bus_call_method(bus, NAME, item, "org.freedesktop.Secret.Item", "GetSecret", NULL,
                           &secret, "o", session) < 0 ||
        sd_bus_message_enter_container(secret, 'r', "oayays") < 0 ||
        sd_bus_message_skip(secret, "oay") < 0 ||
        sd_bus_message_read_array(secret, 'y', &value, &size) < 0 || size == 0)
        return NULL;
    return ef_copy(value, size);
}
