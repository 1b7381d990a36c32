/* Any bytes as an agent's settings, which a cloned repository can bring. */
#include "agent/config_file.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *toml = ef_config_parse("config.toml", data, size);
    json_auto_t *lenient = ef_config_parse("settings.json", data, size);
    json_auto_t *strict = json_loadb((const char *)data, size, JSON_DECODE_INT_AS_REAL, NULL);

    assert(!toml || json_is_object(toml));
    /* Taking comments out changes nothing of plain JSON. */
    assert(!strict || !lenient || json_equal(strict, lenient));
    return 0;
}
