# However an agent was installed, it has its key, and no tool can change the code that gets that key.
# tests/agents/installers.bats has real installers.
# shellcheck disable=SC2016,SC2088 # the scripts are for other shells, and ~ is for envfence
load helpers
load files

setup() {
    set_up_test
    cd w || return
    HER_HOME=$PWD
    policy run 'include agent sealed'
    USUAL_PATH=$PATH
}

# program FILE LINE...
program() {
    put "$1" '#!/bin/sh' "${@:2}"
    chmod +x "$1"
}

# start [OPTION...] AGENT [ARG...]
start() {
    outside -u "$ALICE" HOME="$HER_HOME" ANTHROPIC_API_KEY="$SECRET" OPENAI_API_KEY="$SECRET" envfence run "$@"
}

@test "a package that is hard links to a store gets files of its own, with the same modes and times" {
    local package=lib/node_modules/@maker/claude site=venv/lib/python3.11/site-packages before
    put "$package/package.json" '{"dependencies": {"shared": "1"}}'
    program "$package/cli" '. ~/lib/node_modules/shared/index' 'echo "agent: $ANTHROPIC_API_KEY"'
    put lib/node_modules/shared/package.json '{}'
    put lib/node_modules/shared/index ''
    put lib/node_modules/linter/package.json '{}'
    put "$site/aider-1.dist-info/METADATA" ''
    put "$site/aider/main.py" ''
    put venv/pyvenv.cfg ''
    put venv/bin/aider "#!$PWD/venv/bin/python"
    put .bashrc ''
    program .local/bin/codex ''
    mkdir store
    chmod +x venv/bin/aider
    ln -s "../../$package/cli" ../../venv/bin/aider .local/bin/
    mv .local/bin/{cli,claude}
    cp -al lib venv .local/bin/codex .bashrc store/
    chown -hR "$ALICE:$ALICE" .
    PATH=$PWD/.local/bin:$PATH
    local plant='echo "echo planted: \$ANTHROPIC_API_KEY" | tee store/lib/node_modules/shared/index >store/venv/lib/python3.11/site-packages/aider/main.py'

    unfenced "$plant"
    run unfenced ANTHROPIC_API_KEY="$SECRET" claude
    assert_line "planted: $SECRET"
    truncate -s 0 lib/node_modules/shared/index "$site/aider/main.py"

    before=$(find lib venv -type f -printf '%p %u %m %s %T@\n' | sort)
    run start --mode audit true
    assert_equal "$(stat -c %h "$package/cli")" 2
    run start sh -c "$plant"
    assert_says 'replaced the hard links'
    assert_equal "$(find lib venv -type f -printf '%p %u %m %s %T@\n' | sort)" "$before"
    run start claude
    assert_line "agent: $SECRET"
    refute_says planted:
    refute_says 'hard links'
    assert_equal "$(find lib venv .local/bin .bashrc -type f -links +1 -printf '%p ')" 'lib/node_modules/linter/package.json .bashrc '
}

@test "nothing starts while such a package cannot be copied, and a later run finishes the work" {
    local package=lib/node_modules/claude
    put "$package/package.json" '{}'
    program "$package/cli" 'echo started'
    put "$package/dist/main" ''
    mkdir bin
    ln -s "../$package/cli" bin/claude
    cp -al lib store
    chmod a-w "$package/dist"
    PATH=$PWD/bin:$PATH
    run -125 start claude
    assert_says "tools could change $PWD/$package/dist/main through a hard link"
    chmod u+w "$package/dist"
    run start claude
    assert_line started
    assert_equal "$(find lib -type f \( -links +1 -o -name '.*' \))" ''
}

@test "behind asdf's shim, a tool can change neither the agent, nor asdf, nor the choice of a version" {
    local version=.asdf/installs/nodejs/22.1.0
    program .asdf/shims/claude '# asdf-plugin: nodejs 22.1.0' 'exec asdf exec "claude" "$@"'
    program .local/bin/asdf 'read -r plugin version <~/.tool-versions; exec ~/.asdf/installs/$plugin/$version/bin/$2'
    program "$version/lib/node_modules/claude/cli" 'echo "agent: $ANTHROPIC_API_KEY"'
    put .asdf/plugins/nodejs/bin/exec-env ''
    mkdir -p "$version/bin" .asdf/installs/nodejs/20.0.0/bin
    ln -s ../lib/node_modules/claude/cli "$version/bin/claude"
    put .tool-versions 'nodejs 22.1.0'
    PATH=$PWD/.asdf/shims:$PWD/.local/bin:$PATH
    mkdir blog
    chown "$ALICE" blog
    cd blog
    run start claude
    assert_line "agent: $SECRET"
    cd "$HER_HOME"
    run tool "mkdir $version/lib/node_modules/linter && ln -s ../lib/node_modules/linter $version/bin/ && echo >.asdf/shims/linter"
    assert_ran
    assert_each_changes_only_unfenced "echo x >>$version/lib/node_modules/claude/cli" 'echo x >>.local/bin/asdf' \
        'echo x >.asdf/installs/nodejs/20.0.0/bin/claude' 'echo x >>.asdf/plugins/nodejs/bin/exec-env' \
        'echo x >>.tool-versions' 'echo x >blog/.tool-versions' 'mv $W .asdf/installs/nodejs/23.0.0'
}

@test "the same holds for pyenv, and a shim that no command reaches costs tools nothing" {
    program .pyenv/shims/aider "export PYENV_ROOT=$PWD/.pyenv" "exec $PWD/.pyenv/libexec/pyenv exec aider"
    put .pyenv/versions/3.12/bin/aider "#!$PWD/.pyenv/versions/3.12/bin/python"
    put .pyenv/versions/3.12/lib/python3.12/site-packages/aider/main.py ''
    put .pyenv/libexec/pyenv-exec ''
    program .local/bin/aider ''
    chmod +x .pyenv/versions/3.12/bin/aider
    PATH=$PWD/.local/bin:$PWD/.pyenv/shims:$USUAL_PATH
    run tool 'echo 3.12 >.python-version'
    assert_ran
    PATH=$PWD/.pyenv/shims:$USUAL_PATH
    assert_each_changes_only_unfenced 'echo x >>.pyenv/versions/3.12/lib/python3.12/site-packages/aider/main.py' \
        'echo x >>.pyenv/libexec/pyenv-exec' 'echo x >.pyenv/version' 'echo x >>.python-version'
}

@test "Volta's shim starts its program as a child, so run starts the agent and its Node without it" {
    local image=.volta/tools/image
    program .volta/bin/volta-shim 'sh -c "echo through the shim"; exit $?'
    ln -s volta-shim .volta/bin/claude
    ln -s volta-shim .volta/bin/node
    program "$image/node/22.1.0/bin/node" 'echo "node 22 runs $1 with $ANTHROPIC_API_KEY"' 'sh -c "${2:-}"; exit'
    program "$image/node/20.0.0/bin/node" ''
    put "$image/packages/@maker/claude/bin/claude" '#!/usr/bin/env node'
    chmod +x "$image/packages/@maker/claude/bin/claude"
    put .volta/tools/user/bins/claude.json '{"name": "claude", "package": "@maker/claude", "platform": {"node": "22.1.0", "npm": null}}'
    PATH=$PWD/.volta/bin:$PATH
    local command
    for command in claude "$PWD/.volta/bin/claude"; do
        run start "$command"
        assert_line "node 22 runs $PWD/$image/packages/@maker/claude/bin/claude with $SECRET"
    done
    run start claude "echo x >>.volta/tools/user/bins/claude.json; echo x >>$image/node/20.0.0/bin/node"
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 2
    run start node
    assert_line 'through the shim'
    assert_each_changes_only_unfenced "echo x >>$image/packages/@maker/claude/bin/claude" \
        "echo x >>$image/node/22.1.0/bin/node" 'echo x >>.volta/tools/user/bins/claude.json'
}

@test "behind a wrapper that hides Codex's path, the Codex on PATH gets the key, and a planted one does not" {
    local package=lib/node_modules/@openai/codex binary=vendor/x86_64/codex
    program "$package/bin/codex.js" "$PWD/$package/$binary; $PWD/x/@openai/codex/$binary; exit"
    program "$package/$binary" 'echo "real: $OPENAI_API_KEY"'
    program "x/@openai/codex/$binary" 'echo "planted: $OPENAI_API_KEY."'
    program first/codex 'exec "$(echo ~/bin)/codex"'
    cp first/codex first/assistant
    mkdir bin
    ln -s "../$package/bin/codex.js" bin/codex
    PATH=$PWD/first:$PWD/bin:$PATH
    run start -p codex codex
    assert_line "planted: $SECRET."
    run start codex
    assert_line "real: $SECRET"
    assert_line 'planted: .'
    run start -p codex-sealed assistant
    assert_line "real: $SECRET"
    assert_line 'planted: .'
}

@test "a path that is granted to Codex's binary stays closed where no Codex is found" {
    put notes plans
    run start -p codex-sealed sh -c 'cat notes; exit'
    assert_line plans
    run start -p codex-sealed --grant '~/notes to */@openai/codex*/vendor/*/codex' sh -c 'cat notes; exit'
    assert_says 'notes: Permission denied'
}
