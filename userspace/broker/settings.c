#include "broker/settings.h"

#include <pthread.h>
#include <string.h>

#include "base/escape.h"
#include "base/json.h"
#include "broker/keyring.h"
#include "policy/target.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *latest;
static json_t *helped; /* by stand-in */

bool ef_settings_read(FILE *from)
{
    json_t *settings = json_loadf(from, JSON_DISABLE_EOF_CHECK, NULL);

    if (!settings)
        return false;
    pthread_mutex_lock(&lock);
    json_decref(latest);
    latest = settings;
    pthread_mutex_unlock(&lock);
    return true;
}

json_t *ef_settings_get(void)
{
    pthread_mutex_lock(&lock);

    json_t *settings = json_incref(latest);

    pthread_mutex_unlock(&lock);
    return settings;
}

json_t *ef_settings_credentials(const json_t *settings)
{
    json_t *all = json_array();
    const char *stand_in = NULL;
    json_t *credential = NULL;

    json_array_extend(all, json_object_get(settings, "credentials"));
    pthread_mutex_lock(&lock);
    json_object_foreach (helped, stand_in, credential)
        json_array_append(all, credential);
    pthread_mutex_unlock(&lock);
    return all;
}

void ef_settings_add_credential(json_t *credential)
{
    pthread_mutex_lock(&lock);
    helped = helped ? helped : json_object();
    json_object_set_new(helped, ef_json_string(credential, "stand_in"), credential);
    pthread_mutex_unlock(&lock);
}

bool ef_settings_intercept(const json_t *settings, const char *host, unsigned port)
{
    const json_t *text = NULL;
    struct ef_target target;
    size_t index = 0;

    json_array_foreach (json_object_get(settings, "hosts"), index, text) {
        if (!ef_target_parse(json_string_value(text), &target) && !target.is_plain &&
            ef_target_port(&target) == port && ef_target_has_host(&target, host))
            return true;
    }
    return false;
}

char *ef_credential_value(const json_t *credential)
{
    const char *service = ef_json_string(credential, "keyring");

    return *service ? ef_keyring_read(service, ef_json_string(credential, "user"))
                    : ef_unescape(ef_json_string(credential, "value"));
}
