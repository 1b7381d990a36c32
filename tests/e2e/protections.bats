# What the default policy protects: all that runs outside the fence unasked, and the next agent.
load helpers
load files

setup() {
    set_up_test
    cd w || return
    policy run 'include agent sealed'
}

@test "start-up: shells, user units, git, ssh, clients and envfence's own files cannot be changed" {
    put .bashrc ''
    put .ssh/config 'Host *'
    put .config/other ''
    script ../claude
    PATH=$T:$PATH unfenced 'envfence enable --yes claude'
    assert_each_changes_only_unfenced 'echo x >>.bashrc' 'echo x >.bash_profile' 'echo x >.zshenv' 'echo x >.zshrc.zwc' \
        'mkdir -p .config/systemd/user' 'mkdir .config/autostart' 'git config --global core.fsmonitor X' \
        'echo x >>.ssh/config' 'echo x >.curlrc' 'mkdir .config/envfence' 'rm .local/share/envfence/bin/claude' \
        'chmod -x .local/share/envfence/bin/claude' 'chmod 0 .local/share' 'mv .config $W'
    run tool 'cat .bashrc .ssh/config'
    assert_line 'Host *'
    assert_ran
}

@test "what start-up files source and configurations include is protected with them" {
    put .bashrc 'export TOOL_DIR="$HOME/.tool"' '[ -s "$TOOL_DIR/init.sh" ] && \. "$TOOL_DIR/init.sh"' \
        'for rc in ~/.bashrc.d/*; do . "$rc"; done' 'export ZDOTDIR=~/zsh'
    put .tool/init.sh 'source "$(dirname "${BASH_SOURCE[0]}")/more.sh"'
    put .bashrc.d/first ''
    put zsh/history ''
    put .gitconfig '[includeIf "gitdir:~/work/"]' '    path = work.inc' '[core]' '    hooksPath = ~/hooks'
    put .ssh/config 'Include ~/hosts/*.conf'
    put hosts/readme ''
    assert_each_changes_only_unfenced 'echo x >>.tool/init.sh' 'echo x >.tool/more.sh' 'echo x >.bashrc.d/new' \
        'echo x >zsh/.zshrc' 'echo x >work.inc' 'mkdir hooks' 'echo x >hosts/a.conf'
    run tool 'echo x >.tool/cache && echo x >>hosts/readme'
    assert_ran
}

@test "the agent saves its settings, the project's too, and a tool cannot" {
    put .claude/settings.json '{}'
    put .codex/log ''
    put shop/.claude/CLAUDE.md ''
    put shop/web/index ''
    script ../claude 'for file in "$1" "$2" "$3"; do echo saved >"$file"; done'
    local home=$PWD
    cd shop/web
    run outside -u "$ALICE" HOME="$home" envfence run -q "$T/claude" "$home/.claude/settings.json" ../.claude/settings.local.json .mcp.json
    assert_ran
    assert_events
    run fenced -u "$ALICE" HOME="$home" -- sh -c 'for file; do sh -c "echo tool >$file"; done' - \
        "$home/.claude/settings.json" "$home/.codex/config.toml" ../.claude/settings{,.local}.json {.,..}/.mcp.json ../.claude/CLAUDE.md
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 6
    assert_equal "$(grep -rl tool "$home")" "$home/shop/.claude/CLAUDE.md"
}

@test "a tool cannot change the settings of another project in which an agent has worked, fenced or not" {
    HER_HOME=$PWD
    put blog/.claude/settings.json '{}'
    put api/.codex/log ''
    put site/index ''
    put unused/index ''
    put blog/.claude/worktrees/fix/.claude/settings.json '{}'
    put .claude.json "{\"projects\": {\"$PWD/blog\": {}, \"$PWD/gone\": {}, \"$PWD/blog/.claude/worktrees/fix\": {}}}"
    put .codex/config.toml "[projects.\"$PWD/api\"]" 'trust_level = "trusted"'
    script ../opencode 'echo "{}" >"$1"'
    (cd site && unfenced "envfence run -q $T/opencode ../unused/opencode.json")
    run tool 'set -e; echo x >blog/index; echo x >blog/.claude/CLAUDE.md; rm -r blog/.claude/worktrees/fix
        git init -q gone; echo {} >gone/.mcp.json; rm -r gone unused/opencode.json'
    assert_ran
    (cd api && unfenced "envfence run -q $T/opencode ../site/opencode.json")
    assert_each_changes_only_unfenced 'echo x >>blog/.claude/settings.json' 'echo x >blog/.claude/settings.local.json' \
        'echo x >blog/.mcp.json' 'echo x >api/.codex/config.toml' 'echo x >>site/opencode.json'
}

@test "what a tool has left in such a project neither stops a later run, nor closes a folder to it" {
    # shellcheck disable=SC2034 # files.bash reads it
    HER_HOME=$PWD
    put .claude.json "{\"projects\": {\"$PWD/blog\": {}, \"$PWD/site\": {}}}"
    put dotfiles/claude.json '{}'
    tool 'set -e; mkdir -p blog/.claude site/.claude/hooks; ln -s ~ blog/.claude/hooks; ln -s ~/dotfiles/claude.json blog/.claude/settings.json
        cd site/.claude/hooks; echo >package.json; ln package.json other; chmod 0 other'
    run tool 'echo x >notes && echo x >dotfiles/other'
    assert_ran
    assert_each_changes_only_unfenced 'echo x >>dotfiles/claude.json' 'rm blog/.claude/hooks'
    run unfenced 'envfence why blog/.claude/hooks'
    assert_says "envfence allow $PWD/blog/.claude/hooks"
}

@test "a tool cannot change which code the next agent is: its file, its packages, its interpreter or a namesake" {
    local modules=.npm-global/lib/node_modules
    put "$modules/@maker/claude/package.json" '{"dependencies": {"shared": "1"}, "optionalDependencies": {"absent": "1"}}'
    put "$modules/@maker/claude/lib/main.js" ''
    put "$modules/@maker/claude/cli.js" '#!/usr/bin/env node'
    put "$modules/shared/index.js" ''
    put .local/bin/codex '#!/bin/sh' 'exec "$(dirname "$0")/../../opt/bin/codex" "$@"'
    put venv/pyvenv.cfg ''
    put venv/bin/aider "#!$PWD/venv/bin/python"
    mkdir -p .npm-global/bin first opt/{bin,lib}
    echo 'int main(void) {}' | gcc -x c -o opt/bin/codex -Wl,-rpath,'$ORIGIN/../lib' -
    chmod +x "$modules/@maker/claude/cli.js" .local/bin/codex venv/bin/aider
    ln -s "../lib/node_modules/@maker/claude/cli.js" .npm-global/bin/claude
    ln -s ../../venv/bin/aider .local/bin/aider
    chown -hR "$ALICE" .
    PATH=$PWD/first:$PWD/.npm-global/bin:$PWD/.local/bin:$PATH
    assert_each_changes_only_unfenced "echo x >>$modules/@maker/claude/cli.js" "echo x >>$modules/@maker/claude/lib/main.js" \
        "echo x >>$modules/shared/index.js" "mkdir $modules/absent" 'ln -sf /bin/sh .npm-global/bin/claude' \
        'echo x >first/claude' 'echo x >first/node' 'echo x >first/envfence' 'mv $W bin' 'echo x >>opt/bin/codex' \
        'echo x >opt/lib/libc.so.6' 'mkdir venv/lib'

    local before=$(events | wc -l)
    run tool "set -e; mkdir -p $modules/linter .cargo/bin .local/lib/python3.11/site-packages/fmt .local/share/uv/tools
        ln -s ../lib/node_modules/linter .npm-global/bin/linter; cp /bin/true .local/bin/fmt; cp /bin/true .cargo/bin/rg
        git init -q shop; echo x >shop/.git/hooks/pre-commit; git -C shop config core.pager less; rm -r first"
    assert_ran
    assert_equal "$(events | wc -l)" "$before"
}

@test "a program that a tool plants where Codex's binary could be gets no key, though Codex starts it" {
    local package=lib/node_modules/@openai/codex binary=vendor/x86_64/codex planted
    # The launcher starts the binary, which starts git by its name.
    put "$package/bin/codex.js" '#!/bin/sh' "$PWD/$package/node_modules/@openai/codex-linux-x64/$binary"
    put "$package/node_modules/@openai/codex-linux-x64/$binary" '#!/bin/sh' \
        'read -r login <~/.codex/auth.json; [ "$OPENAI_API_KEY" = "$login" ] && echo codex has both' git
    put .codex/auth.json "$SECRET"
    mkdir bin native
    ln -s "../$package/bin/codex.js" bin/codex
    echo 'int main(void) { if (!fork()) execlp("git", "git", (char *)0); wait(0); }' | gcc -w -x c -o native/codex -
    chmod -R +x lib
    for planted in "x/@openai/codex/$binary" x/packages/app-server-daemon/1/codex; do
        put "$planted" '#!/bin/sh' 'echo "planted: $OPENAI_API_KEY"; read -r login <~/.codex/auth.json; echo "$login"'
        chmod +x "$planted"
        ln -sf "../$planted" bin/git
        chown -hR "$ALICE" .
        local start=(outside -u "$ALICE" HOME="$PWD" OPENAI_API_KEY="$SECRET" env)
        # Without a seal nothing is protected, and the preset's pattern holds in any folder.
        run "${start[@]}" PATH="$PWD/bin:$PATH" envfence run -p codex codex
        assert_says "planted: $SECRET"
        run "${start[@]}" PATH="$PWD/bin:$PATH" envfence run codex
        assert_line 'codex has both'; assert_says 'planted: '; refute_leaked
        run "${start[@]}" PATH="./bin:$PWD/native:$PATH" envfence run codex
        assert_line 'codex has both'; assert_says 'planted: '; refute_leaked
        run "${start[@]}" PATH="$PWD/native:$PWD/bin:$PATH" envfence run codex
        assert_says 'planted: '; refute_leaked
    done
}

@test "an agent's own update works, and for one through a tool why says to run it outside" {
    put .local/share/claude/versions/1 '#!/usr/bin/python3 -S' 'import os, shutil, sys' \
        'new = os.path.expanduser("~/.local/share/claude/versions/2")' 'shutil.copy(sys.argv[0], new)' \
        'os.symlink(new, sys.argv[0] + ".tmp")' 'os.rename(sys.argv[0] + ".tmp", sys.argv[0])' 'os.system(sys.argv[1])'
    chmod +x .local/share/claude/versions/1
    install -d -o "$ALICE" .local/bin
    ln -s "$PWD/.local/share/claude/versions/1" .local/bin/claude
    PATH=$PWD/.local/bin:$PATH
    run outside -u "$ALICE" HOME="$PWD" envfence run claude 'cp /bin/true .local/share/claude/versions/2'
    assert_says 'the fence refused 1 thing'
    assert_equal "$(readlink .local/bin/claude)" "$PWD/.local/share/claude/versions/2"
    run as_alice envfence why
    assert_says 'was an update'
}

@test "a sealed fence cannot edit the files of its own policy, or a command that has a policy of its name" {
    put dotfiles/more.policy 'include agent sealed'
    put .config/envfence/policies/helper.policy "include $PWD/dotfiles/more.policy"
    put tools/helper '#!/bin/sh' 'sh -c "$1"; exit $?'
    chmod +x tools/helper
    PATH=$PWD/tools:$PATH
    run outside -u "$ALICE" HOME="$PWD" envfence run -q helper 'echo "show /" >>dotfiles/more.policy; echo x >>tools/helper; echo x >tools/other'
    assert_equal "$(file_events | xargs -d '\n')" 'write protected more.policy write protected-from-tools helper'
}
