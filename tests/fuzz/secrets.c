/*
 * Any bytes as a file of any kind, with a token and a known value planted among them. The copy
 * holds neither, and has every byte that is no secret's.
 */
#include "fuzz.h"
#include "policy/policy.h"
#include "secrets/copy.h"
#include "secrets/find.h"

#define TOKEN_BODY "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hc1Jd5Fg0SaEuIo"
#define KNOWN "k9/Vw+2m&Qx7Lz"

static const struct ef_stand_in_key key = {{1}};
static struct ef_finder finder;

static void add_rule(enum ef_keyword keyword, const char *name)
{
    struct ef_rule rule = ef_rule_of(keyword, name, NULL);

    ef_definition_add_words(&finder.definition,
                            &(struct ef_policy){.rules = &rule, .rule_count = 1});
}

/* The fuzzers' budget of states is too small to compile the presets. */
static void open_finder(void)
{
    static const char *const shapes[] = {"ghp_*", "sk-????????????????????*"};
    static const char *const suspects[] = {"*PASSWORD*", "*SECRET*", "*TOKEN", "*_KEY", "*_AUTH*"};

    for (size_t i = 0; i < EF_COUNT(shapes); i++)
        add_rule(EF_KEYWORD_SECRET, shapes[i]);
    for (size_t i = 0; i < EF_COUNT(suspects); i++)
        add_rule(EF_KEYWORD_SUSPECT, suspects[i]);
    ef_known_add(&finder.known, &(struct ef_secret){.value = KNOWN});
}

static void check_rest(const char *text, size_t size, const struct ef_secrets *found,
                       const char *copy, size_t copy_size)
{
    const char *rest = copy;
    size_t from = 0;

    for (size_t i = 0; i < found->count; i++) {
        const struct ef_secret *secret = &found->items[i];

        if (i > 0 && secret->spelling == EF_SPELLING_BASE64 && secret->offset == secret[-1].offset)
            continue;
        assert(secret->offset >= from && secret->length > 0 &&
               secret->offset + secret->length <= size);
        rest = memmem(rest, copy_size - (size_t)(rest - copy), text + from, secret->offset - from);
        assert(from == 0 ? rest == copy : rest != NULL);
        rest += secret->offset - from;
        from = secret->offset + secret->length;
    }
    assert(copy_size - (size_t)(rest - copy) >= size - from &&
           (found->count > 0 || copy_size == size));
    assert(memcmp(copy + copy_size - (size - from), text + from, size - from) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {".env", ".zshrc",  "a.yaml", "a.sh",
                                        "a.c",  ".pgpass", "a.log",  "token"};
    static const char *const plants[] = {"", " ghp_" TOKEN_BODY " ", KNOWN};

    if (!finder.definition.shape_starts)
        open_finder();
    if (size < 3 || memmem(data, size, TOKEN_BODY, strlen(TOKEN_BODY)))
        return 0;

    const char *path = paths[data[0] % EF_COUNT(paths)];
    const char *plant = plants[data[1] % EF_COUNT(plants)];
    size_t before = (size - 3) * data[2] / 255;
    size_t plant_length = strlen(plant);
    size_t length = size - 3 + plant_length;
    EF_FREE char *text = ef_alloc(length, 1);

    memcpy(text, data + 3, before);
    for (size_t i = 0; i < plant_length; i++)
        text[before + i] = plant[i];
    memcpy(text + before + plant_length, data + 3 + before, size - 3 - before);

    EF_AUTO(ef_secrets_clear)
    struct ef_secrets found = ef_find_in_file(&finder, path, ef_file_kind_of(path), text, length);
    size_t copy_size = 0;
    EF_FREE char *copy = ef_copy_with_stand_ins(&key, text, length, &found, &copy_size);

    check_rest(text, length, &found, copy, copy_size);
    /* In UTF-16 the planted bytes are other characters, and a file with a NUL gets no copy. */
    if (ef_encoding_detect(text, length).width > 1 || memchr(text, '\0', length))
        return 0;
    assert(!strstr(copy, TOKEN_BODY));
    assert(!strstr(copy, KNOWN));

    EF_AUTO(ef_secrets_clear)
    struct ef_secrets again =
        ef_find_in_file(&finder, path, ef_file_kind_of(path), copy, copy_size);

    /*
     * A stand-in may join its neighbours into a name, where the secret parted them. So in such
     * bytes more may be found, but never a stand-in by itself.
     */
    for (size_t i = 0; i < again.count; i++) {
        for (size_t j = 0; j < found.count; j++) {
            EF_FREE char *stand_in = ef_stand_in_make(&key, &found.items[j]);

            assert(strcmp(again.items[i].value, stand_in) != 0);
        }
    }
    return 0;
}
