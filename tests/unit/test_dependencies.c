/* What a protected start-up file or configuration brings in, as people really write those. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/resolve/dependencies.h"
#include "policy_support.h"

/* Returns what `file` brings in, with `~` for the home. It stays valid until the next call. */
static const char *brought_in_by(const char *file, const char *text)
{
    static char *list;
    EF_FREE char *home = getcwd(NULL, 0);
    EF_FREE char *path = ef_format("%s/%s", home, file);
    EF_AUTO(ef_variables_clear) struct ef_variables variables = {0};
    EF_AUTO(ef_set_clear) struct ef_set read = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
    EF_AUTO(ef_dependencies_clear) struct ef_dependencies dependencies = {&variables, &read, {}};

    setenv("HOME", home, true);
    write_text(file, text);
    ef_dependencies_add(&dependencies, path);
    ef_dependencies_follow(&dependencies);
    for (size_t content = 0; content < EF_CONTENT_COUNT; content++) {
        for (size_t i = 0; i < dependencies.found[content].list.count; i++) {
            const char *pattern = dependencies.found[content].list.items[i];
            bool is_at_home = strncmp(pattern, home, strlen(home)) == 0;
            EF_FREE char *shown =
                ef_format("%s%s", is_at_home ? "~" : "", pattern + (is_at_home ? strlen(home) : 0));

            if (strcmp(pattern, path) != 0)
                ef_strings_add(&found, shown);
        }
    }
    free(list);
    return list = ef_strings_join(&found, " ");
}

static void each_usual_way_to_source_a_file_is_found(void **state)
{
    static const char *const cases[][2] = {
        {"if [ -f ~/.aliases ]; then\n    . ~/.aliases\nfi", "~/.aliases"},
        {"[[ -r \"$HOME/a b\" ]] && source \"$HOME/a b\" # source ~/no", "~/a b"},
        {"export NVM_DIR=\"$HOME/.nvm\"\n[ -s \"$NVM_DIR/nvm.sh\" ] && \\. \"$NVM_DIR/nvm.sh\"",
         "~/.nvm/nvm.sh"},
        {"source ${NO_SUCH_FOLDER:-$HOME/.config}/sh/env", "~/.config/sh/env"},
        {"for rc in ~/.bashrc.d/*; do\n if [ -f \"$rc\" ]; then . \"$rc\"; fi\ndone",
         "~/.bashrc.d/*"},
        {"for file in ~/.{path,exports}; do source \"$file\"; done;", "~/.path ~/.exports"},
        {"files=(\n ~/a\n ~/b\n)\nfor f in \"${files[@]}\"; do . $f; done", "~/a ~/b"},
        {"source ~/.rc.$(hostname)", "~/.rc.*"},
        {". \"$(dirname \"${BASH_SOURCE[0]}\")/lib\"", "~/lib"},
        {"test -e '/opt/x y' && . '/opt/x y' || true", "/opt/x y"},
        {"case $- in *i*) . ~/interactive ;; esac", "~/interactive"},
        {"echo \"it's\"; alias l='ls; . ~/no'\n{ . ~/yes; } 2>/dev/null", "~/yes"},
        {"true && \\\n    source ~/continued", "~/continued"},
        {"\xef\xbb\xbf. ~/first\r\n. ~/second\r\n", "~/first ~/second"},
        {"set -gx TOOLS ~/tools\nsource $TOOLS/init.fish", "~/tools/init.fish"},
        {"source ~/plugin.zsh", "~/plugin.zsh.zwc ~/plugin.zsh"},
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(cases); i++)
        assert_string_equal(brought_in_by(".bashrc", cases[i][0]), cases[i][1]);
}

static void what_could_be_any_file_protects_nothing(void **state)
{
    static const char *const cases[] = {
        "load() { . \"$1\"; }",
        "load() { . ~/\"$1\"; }",
        "source ~/$name/bin/activate",
        "source .venv/bin/activate",
        ". $PWD/.env",
        "source <(tool completion)",
        ". /dev/stdin <<<x",
        "# . ~/commented",
        "find . ~/folder",
        "\"unclosed ${{{(((`",
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(cases); i++)
        assert_string_equal(brought_in_by(".bashrc", cases[i]), "");
}

static void sourced_files_are_read_in_turn_and_a_circle_ends(void **state)
{
    (void)state;
    write_text("one", "DEEP=~/deep; . ~/two; . ~/.profile");
    write_text("two", ". $DEEP/three; . one");
    assert_string_equal(brought_in_by(".profile", ". ~/one"), "~/one ~/two ~/deep/three");
}

static void the_includes_of_git_and_ssh_are_found(void **state)
{
    (void)state;
    write_text("work", "[init]\r\n\ttemplatedir = \"~/git templates/\"\r\n");
    assert_string_equal(brought_in_by(".gitconfig",
                                      "[submodule \"a\"]\npath = no\n"
                                      "[includeIf \"gitdir:~/w/\"]\n\tpath = work ; for the job\n"
                                      "[core]\n\thooksPath = .husky\n[include] path=/etc/more"),
                        "~/git templates ~/work /etc/more");
    mkdir(".ssh", 0700);
    assert_string_equal(
        brought_in_by(
            ".ssh/config",
            "include config.d/* \"~/my hosts\" # and more\nHost a\n  Include=/x\nIncluded no"),
        "~/.ssh/config.d/* ~/my hosts /x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(each_usual_way_to_source_a_file_is_found),
        IN_FOLDER(what_could_be_any_file_protects_nothing),
        IN_FOLDER(sourced_files_are_read_in_turn_and_a_circle_ends),
        IN_FOLDER(the_includes_of_git_and_ssh_are_found),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
