/* Counts the finder's misses and false finds on the samples, and checks the copy of each. */
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#include "policy_support.h"
#include "secret_samples.h"
#include "secrets/copy.h"
#include "secrets/find.h"

#define SEEDS 100
#define LABELS_MAX 8

struct form {
    const char *mark;
    size_t mark_size;
    size_t width;
    bool big_endian;
    const char *line_end;
};

struct file {
    char bytes[8192];
    size_t size;
    struct {
        size_t start;
        size_t end;
    } labels[LABELS_MAX];
    size_t label_count;
};

struct counts {
    size_t secrets;
    size_t misses;
    size_t false_finds;
};

static const struct form forms[] = {
    {"", 0, 1, false, "\n"},           {"", 0, 1, false, "\r\n"},
    {"", 0, 1, false, "\r"},           {"\xef\xbb\xbf", 3, 1, false, "\n"},
    {"\xff\xfe", 2, 2, false, "\r\n"}, {"\xfe\xff", 2, 2, true, "\n"},
    {"", 0, 2, false, "\n"},           {"\xff\xfe\0\0", 4, 4, false, "\n"},
};

static struct ef_finder finder;
static unsigned seed;

static bool take(const char **at, const char *marker)
{
    bool is_there = strncmp(*at, marker, strlen(marker)) == 0;

    *at += is_there ? strlen(marker) : 0;
    return is_there;
}

static void put(struct file *file, const struct form *form, char byte)
{
    for (const char *at = byte == '\n' ? form->line_end : (char[]){byte, '\0'}; *at; at++) {
        file->bytes[file->size + (form->big_endian ? form->width - 1 : 0)] = *at;
        file->size += form->width;
    }
}

static void put_random(struct file *file, const struct form *form, const char **at)
{
    static const char all[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+/";
    char sort = **at;
    const char *alphabet = sort == 'h' ? "0123456789abcdef" : all;
    int size = sort == 'h' ? 16 : sort == 'U' ? 36 : sort == 'a' ? 62 : 64;
    char *end = NULL;

    for (long count = strtol(*at + 1, &end, 10); count > 0; count--)
        put(file, form, alphabet[rand_r(&seed) % size]);
    *at = end;
}

static void expand(const char **at, const struct form *form, struct file *file)
{
    while (**at && !take(at, "›")) {
        if (take(at, "«")) {
            file->labels[file->label_count].start = file->size;
        } else if (take(at, "»")) {
            file->labels[file->label_count++].end = file->size;
        } else if (take(at, "¤")) {
            put_random(file, form, at);
        } else if (take(at, "‹")) {
            struct file inner = {0};
            char encoded[1024] = "";

            expand(at, &forms[0], &inner);
            base64_encode_raw(encoded, inner.size, (uint8_t *)inner.bytes);
            for (const char *byte = encoded; *byte; byte++)
                put(file, form, *byte);
        } else {
            put(file, form, *(*at)++);
        }
    }
}

static struct ef_secrets find(const struct sample *sample, const char *bytes, size_t size)
{
    EF_FREE char *path = ef_format("/home/me/%s", sample->path);

    return ef_find_in_file(&finder, path, sample->is_store ? EF_FILE_ENV : ef_file_kind_of(path),
                           bytes, size);
}

/* A find counts only if its span is exactly that of the label. */
static void count(const struct sample *sample, const struct file *file,
                  const struct ef_secrets *found, struct counts *counts)
{
    size_t hits = 0;

    for (size_t i = 0; i < file->label_count; i++) {
        for (size_t j = 0; j < found->count; j++)
            hits += found->items[j].offset == file->labels[i].start &&
                    found->items[j].length == file->labels[i].end - file->labels[i].start;
    }
    if (hits != file->label_count || hits != found->count)
        print_message("%s: %zu labels, %zu finds, %zu alike\n", sample->path, file->label_count,
                      found->count, hits);
    counts->secrets += file->label_count;
    counts->misses += file->label_count - hits;
    counts->false_finds += found->count - hits;
}

static void check_copy(const struct sample *sample, const struct file *file,
                       const struct ef_secrets *found)
{
    size_t size = 0;
    EF_FREE char *copy = ef_copy_with_stand_ins(&(struct ef_stand_in_key){{1}}, file->bytes,
                                                file->size, found, &size);
    EF_AUTO(ef_secrets_clear) struct ef_secrets again = find(sample, copy, size);
    const char *rest = copy;
    size_t from = 0;

    if (again.count > 0)
        fail_msg("the copy of %s has a secret in line %zu:\n%s", sample->path, again.items->line,
                 copy);
    for (size_t i = 0; i < found->count; i++) {
        const struct ef_secret *secret = &found->items[i];

        assert_null(memmem(copy, size, file->bytes + secret->offset, secret->length));
        rest =
            memmem(rest, size - (size_t)(rest - copy), file->bytes + from, secret->offset - from);
        assert_true(i == 0 ? rest == copy : rest != NULL);
        rest += secret->offset - from;
        from = secret->offset + secret->length;
    }
    assert_true(size - (size_t)(rest - copy) >= file->size - from);
    assert_memory_equal(copy + size - (file->size - from), file->bytes + from, file->size - from);
}

static struct counts run_samples(const struct form *form)
{
    struct counts counts = {0};

    for (const struct sample *sample = samples; sample < samples + EF_COUNT(samples); sample++) {
        struct file file = {.size = form->mark_size};
        const char *at = sample->text;

        memcpy(file.bytes, form->mark, form->mark_size);
        expand(&at, form, &file);

        EF_AUTO(ef_secrets_clear) struct ef_secrets found = find(sample, file.bytes, file.size);

        count(sample, &file, &found, &counts);
        check_copy(sample, &file, &found);
    }
    return counts;
}

static void every_label_is_found_and_nothing_else_in_each_encoding(void **state)
{
    (void)state;
    for (size_t i = 0; i < EF_COUNT(forms); i++) {
        seed = 0;

        struct counts counts = run_samples(&forms[i]);

        assert_int_equal(counts.misses, 0);
        assert_int_equal(counts.false_finds, 0);
    }
}

/* A random value may happen to read as words, so a few misses are expected. */
static void with_other_random_values_under_one_in_a_thousand_is_missed(void **state)
{
    struct counts all = {0};

    (void)state;
    for (unsigned i = 1; i <= SEEDS; i++) {
        seed = i;

        struct counts counts = run_samples(&forms[i % EF_COUNT(forms)]);

        all.secrets += counts.secrets;
        all.misses += counts.misses;
        all.false_finds += counts.false_finds;
    }
    print_message("%zu secrets, %zu misses, %zu false finds\n", all.secrets, all.misses,
                  all.false_finds);
    assert_true((all.misses + all.false_finds) * 1000 < all.secrets);
}

static int open_finder(void **state)
{
    if (enter_folder(state) < 0 || load_with("agent sealed", (struct ef_load){0}) < 0)
        return -1;
    ef_definition_add(&finder.definition, &loaded.policy);
    return 0;
}

static int close_finder(void **state)
{
    ef_finder_clear(&finder);
    return leave_folder(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_label_is_found_and_nothing_else_in_each_encoding),
        cmocka_unit_test(with_other_random_values_under_one_in_a_thousand_is_missed),
    };

    return cmocka_run_group_tests(tests, open_finder, close_finder);
}
