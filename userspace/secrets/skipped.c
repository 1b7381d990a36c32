#include "secrets/skipped.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "secrets/names.h"

static bool has_file(const char *folder, const char *name)
{
    EF_FREE char *path = ef_format("%s/%s", folder, name);

    return access(path, F_OK) == 0;
}

bool ef_project_folder_is_skipped(const char *path)
{
    static const char *const names[] = {".git",          ".hg",          ".svn",
                                        ".jj",           "node_modules", "bower_components",
                                        "site-packages", "vendor",       "Pods",
                                        "__pycache__",   ".tox",         ".nox",
                                        ".terraform",    ".direnv",      ".pnpm-store",
                                        "build",         "dist",         "target",
                                        "_build",        ".next",        ".nuxt",
                                        ".svelte-kit",   ".turbo",       ".cache",
                                        ".*_cache",      ".*-cache",     NULL};

    return ef_any_pattern_matches(names, basename(path)) || has_file(path, "pyvenv.cfg") ||
           has_file(path, "CACHEDIR.TAG");
}

bool ef_home_folder_is_skipped(const char *path)
{
    static const char *const names[] = {
        /* Caches, and what programs have installed */
        "*Cache*", "caches", "_cacache", "_npx", "extensions", "cliextensions", "marketplaces",
        "toolchains", "versions", "installs", "Trash", "logs", ".nvm", ".rustup", ".pyenv",
        ".rbenv", ".rvm", ".sdkman", ".volta", ".asdf", ".vscode-server", ".cursor-server", ".wine",
        ".steam", "Steam", "flatpak", "gems", "pipx", "virtualenvs", ".virtualenvs", "envs", "pkgs",
        "icons", "fonts", ".fonts", ".icons", ".themes", "mime", "man", "elpa",
        /* Browsers, and applications that are built on one */
        ".mozilla", "mozilla", "firefox", ".thunderbird", "google-chrome*", "chromium",
        "BraveSoftware", "microsoft-edge*", "vivaldi", "opera", "org.mozilla.*",
        "com.google.Chrome", "* Storage", "WebStorage", "workspaceStorage", "IndexedDB",
        "Service Worker", "Crashpad", "Partitions",
        /* Encrypted */
        ".password-store", "keyrings", "kwalletd", NULL};
    static const char *const paths[] = {"*/.cargo/registry",
                                        "*/.cargo/git",
                                        "*/.m2/repository",
                                        "*/.gradle/wrapper",
                                        "*/.gradle/daemon",
                                        "*/.gradle/jdks",
                                        "*/.nuget/packages",
                                        "*/.bun/install",
                                        "*/.local/lib",
                                        "*/.kube/*cache",
                                        "*/plugins/cache",
                                        "*/share/containers",
                                        "*/share/pnpm/store",
                                        "*/share/nvim",
                                        "*/share/uv/python",
                                        "*/share/uv/tools",
                                        "*/share/JetBrains",
                                        "*/.oh-my-zsh/plugins",
                                        "*/.oh-my-zsh/themes",
                                        "*/.vim/p*",
                                        "*/.vim/bundle",
                                        "*/.tmux/plugins",
                                        NULL};

    return ef_any_pattern_matches(names, basename(path)) || ef_any_pattern_matches(paths, path) ||
           ef_project_folder_is_skipped(path);
}
