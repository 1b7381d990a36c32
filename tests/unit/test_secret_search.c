/* What `run` asks of a search, and `scan` does not. tests/cli/scan.bats has the rest. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "policy_support.h"
#include "secrets/git_index.h"
#include "secrets/search.h"

#define BODY "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hc1Jd5Fg0SaEuIo"

static void search_home(struct ef_secret_search *search)
{
    EF_FREE char *home = getcwd(NULL, 0);
    EF_FREE char *entry = ef_format("HOME=%s", home);
    char *made_up[] = {entry, NULL};
    char **callers = environ;

    environ = made_up;
    assert_int_equal(load_with("agent sealed", (struct ef_load){.subject = EF_SUBJECT_CALLER}), 0);
    ef_definition_add(&search->finder.definition, &loaded.policy);
    mkdir("project", 0700);
    assert_int_equal(chdir("project"), 0);
    ef_secret_search_run(search, (char *[]){"A_TOKEN=" BODY, NULL});
    environ = callers;
    assert_int_equal(chdir(".."), 0);
}

static void a_quick_search_names_the_transcripts_that_it_leaves_out(void **state)
{
    EF_AUTO(ef_secret_search_clear) struct ef_secret_search quick = {.scope.is_quick = true};
    EF_AUTO(ef_secret_search_clear) struct ef_secret_search full = {0};

    (void)state;
    mkdir(".codex", 0700);
    mkdir(".codex/sessions", 0700);
    write_text(".codex/sessions/1.jsonl", BODY);
    search_home(&quick);
    search_home(&full);
    assert_int_equal(quick.file_count, 0);
    assert_string_equal(basename(quick.gaps.paths[EF_GAP_TRANSCRIPTS].list.items[0]), "sessions");
    assert_int_equal(full.file_count, 1);
    assert_true(full.files->secrets.is_whole);
}

static int search_again(struct ef_secret_search *search, struct ef_found_file *file)
{
    EF_CLOSE int fd = ef_place_open(search->places.items);

    return ef_secret_search_file(search, search->places.items, fd, file);
}

static void a_file_can_be_searched_again_with_what_the_search_has_learned(void **state)
{
    EF_AUTO(ef_secret_search_clear) struct ef_secret_search search = {0};
    EF_AUTO(ef_found_file_clear) struct ef_found_file file = {0};

    (void)state;
    write_text(".zshrc", "alias l=ls\n");
    search_home(&search);
    assert_int_equal(search.file_count, 0);
    assert_int_equal(search.places.count, 1);
    write_text(".zshrc", "login " BODY "\n");
    assert_int_equal(search_again(&search, &file), 0);
    assert_int_equal(file.secrets.count, 1);
    assert_string_equal(file.bytes, "login " BODY "\n");
    ef_found_file_clear(&file);
    unlink(".zshrc");
    mkfifo(".zshrc", 0600);
    assert_int_equal(search_again(&search, &file), -EINVAL);
}

static bool may_track(const char *path)
{
    EF_AUTO(ef_git_index_clear) struct ef_git_index index = {0};

    return ef_git_may_track(&index, ".", path);
}

static void only_an_index_that_spells_out_its_paths_rules_a_file_out(void **state)
{
    /* A header, an entry of 72 bytes and a checksum. A split index has an extension before that. */
    char whole[12 + 72 + 8 + 20] = "DIRC\0\0\0\2\0\0\0\1";
    static const char compressed[] = "DIRC\0\0\0\4....";

    (void)state;
    mkdir(".git", 0700);
    memcpy(whole + 12 + 60, "\0\6a/.env\0\0\0\0link", 17);
    write_bytes(".git/index", whole, sizeof(whole));
    assert_true(may_track("./b/.env"));
    write_bytes(".git/index", whole, sizeof(whole) - 8);
    assert_true(may_track("./a/.env"));
    assert_false(may_track("./b/.env"));
    write_bytes(".git/index", compressed, sizeof(compressed));
    assert_true(may_track("./b/.env"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_quick_search_names_the_transcripts_that_it_leaves_out),
        IN_FOLDER(a_file_can_be_searched_again_with_what_the_search_has_learned),
        IN_FOLDER(only_an_index_that_spells_out_its_paths_rules_a_file_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
