# Real installers put a made-up agent in place. It has its key, and no tool can change its code.
# shellcheck disable=SC2016,SC2088 # the scripts are for a tool's shell
load ../e2e/helpers
load ../e2e/files
load ../e2e/masks
load ../e2e/services
load agents

setup() {
    set_up_test
    set_up_services
    PATH=$HER_HOME/.local/bin:/src/programs:$PATH
    mkdir -p "$T/package"
    printf '%s\n' '#!/usr/bin/env node' 'console.log("agent: " + process.env.ANTHROPIC_API_KEY)' >"$T/package/cli.js"
    echo '{"name": "made-up", "version": "1.0.0", "bin": {"claude": "cli.js"}}' >"$T/package/package.json"
    tar -C "$T" -czf "$T/agent.tgz" package
}

# assert_tools_cannot_change AGENT SCRIPT: the script has the agent say "changed", but not if a tool runs it.
assert_tools_cannot_change() {
    cp -a "$HER_HOME" "$T/saved"
    unfenced "$2"
    run unfenced ANTHROPIC_API_KEY="$SECRET" "$1"
    assert_line "changed: $SECRET"
    cd "$T" && rm -r "$HER_HOME" && mv saved "$HER_HOME" && cd "$OLDPWD" || return

    run tool "$2"
    run unfenced ANTHROPIC_API_KEY="$SECRET" "envfence run $1"
    assert_line "agent: $SECRET"
    refute_says changed:
}

# in_place FOLDER: a script that edits each copy of the agent there, and keeps the file's links.
in_place() {
    echo "for file in \$(grep -rl --include '*[!c]' 'agent: ' $1); do text=\$(sed s/agent:/changed:/ \$file); echo \"\$text\" >\$file; done"
}

@test "pnpm: a tool cannot change the agent in pnpm's store" {
    unfenced "PNPM_HOME=~/.local/bin pnpm add -g --store-dir ~/store $T/agent.tgz"
    assert_tools_cannot_change claude "$(in_place '~/store ~/.local/bin')"
}

@test "uv: a tool cannot change the agent in uv's cache" {
    publish_wheel 'def main(): import os; print("agent: " + os.environ["ANTHROPIC_API_KEY"])'
    unfenced "uv tool install -q $SERVED/tool-1-py3-none-any.whl && mv ~/.local/bin/tool ~/.local/bin/aider"
    assert_tools_cannot_change aider "$(in_place '~/.cache/uv ~/.local/share/uv')"
}

@test "mise: a tool can neither add a newer version of the agent nor choose another, and its own shims work" {
    local installs=$HER_HOME/.local/share/mise/installs
    save ../.config/mise/config.toml '[tools]' 'node = "18"'
    unfenced "mkdir -p $installs/node/18.1.0/bin && cp /usr/bin/node $installs/node/18.1.0/bin/
        npm install -g --prefix $installs/node/18.1.0 --offline --no-audit --no-fund $T/agent.tgz && mise reshim"
    PATH=$HER_HOME/.local/share/mise/shims:$PATH
    unfenced "mkdir -p ~/other/bin; sed s/agent:/changed:/ $T/package/cli.js >~/other/bin/claude
        chmod +x ~/other/bin/claude; ln -s /usr/bin/node ~/other/bin/"
    assert_tools_cannot_change claude "cp -a ~/other $installs/node/18.9.0 || rm -r $installs/node/18.9.0"
    assert_tools_cannot_change claude 'echo "node path:$HOME/other" >.tool-versions'
    run tool 'node -p process.execPath'
    assert_equal "$output" "$installs/node/18.1.0/bin/node"
}
