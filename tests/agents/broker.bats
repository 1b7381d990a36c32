# The real agents' tools log in through the broker, in and out of the agents' own sandboxes.
# shellcheck disable=SC2016 # the scripts are for a tool's shell
load ../e2e/helpers
load ../e2e/files
load ../e2e/masks
load ../e2e/services
load agents

# A current gh and uv, from conda-forge
PATH=/src/programs:$PATH

setup() {
    set_up_test
    start_model 'sh ../work'
    set_up_services
    start_sshd
    save ../.config/gh/hosts.yml github.com: '    users:' '        alice:' "            oauth_token: $GITHUB_SECRET" \
        '    user: alice' "    oauth_token: $GITHUB_SECRET"
    save ../.config/gh/config.yml 'version: "1"'
    save ../.git-credentials "https://alice:$GITHUB_SECRET@github.com"
    save ../.npmrc registry=https://registry.corp.example "//registry.corp.example/:_authToken=$REGISTRY_SECRET" update-notifier=false
    unfenced 'git config --global credential.helper store; git init -q; git commit -qm first --allow-empty
        git remote add origin https://github.com/alice/shop.git'
    save ../work 'PATH=/src/programs:$PATH' 'git push -q https://github.com/alice/shop.git main:over-https' \
        "git push -q git@github.com:$SERVED/alice/shop.git main:over-ssh" \
        'gh pr create --head over-https --title title --body body' 'echo "token: $(gh auth token)"' \
        'npm view --cache .cache shop-private version'
    echo '{"name": "shop-private", "dist-tags": {"latest": "4.5.6"}, "versions": {"4.5.6": {"version": "4.5.6"}}}' >"$SERVED/shop-private"
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || { tail -n 30 "$T"/{model/result,requests}; list_events; }
    tear_down_test
}

# assert_work_done [NAME=VALUE...] envfence run AGENT...
assert_work_done() {
    run as_alice SHELL=/bin/bash TERM=dumb "$@" </dev/null
    cd "$T" || return
    assert_round_done
    assert_says https://github.com/alice/shop/pull/1
    assert_says 4.5.6
    assert_stand_in 'token: ghp_'
    assert_equal "$(ls "$SERVED/alice/shop.git/refs/heads")" $'over-https\nover-ssh'
    assert_equal "$(grep -c "$MARK" model/bodies)" 0
}

# with_claude [MEMBERS]
with_claude() {
    save ../.claude/settings.json "{${1:-} \"permissions\": {\"allow\": [\"Bash\"]}}"
    assert_work_done ANTHROPIC_API_KEY="$SECRET" ANTHROPIC_BASE_URL="$URL" CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 \
        envfence run claude --print go
}

# with_codex OPTION...
with_codex() {
    assert_work_done OPENAI_API_KEY="$SECRET" envfence run codex exec --model mock "$@" -c model_provider=mock \
        -c "model_providers.mock={name='mock',base_url='$URL/v1',env_key='OPENAI_API_KEY'}" go
}

@test "Claude Code's tools push, open a pull request and ask a private registry" {
    with_claude
}

@test "own-sandbox: so they do in Claude Code's sandbox" {
    with_claude '"sandbox": {"enabled": true, "failIfUnavailable": true, "network": {"allowedDomains": ["github.com", "api.github.com", "registry.corp.example"]}},'
    assert_says 'HTTPS_PROXY=http://srt'
}

@test "Codex's tools do the same" {
    with_codex --sandbox danger-full-access
}

@test "own-sandbox: so they do under Codex's workspace-write" {
    with_codex --sandbox workspace-write -c sandbox_workspace_write.network_access=true
}

@test "uv installs from a private index" {
    publish_wheel
    save ../.config/uv/uv.toml "index-url = \"https://alice:$REGISTRY_SECRET@registry.corp.example/simple\""
    run tool 'uv venv -q && uv pip install tool && cat ~/.config/uv/uv.toml'
    assert_says 'tool==1'
    assert_stand_in alice:
}

@test "pnpm and Yarn 4 install from a private registry" {
    publish_worm
    save ../.yarnrc.yml 'npmRegistryServer: https://registry.corp.example' 'npmAlwaysAuth: true' "npmAuthToken: $REGISTRY_SECRET" \
        'enableScripts: false' 'enableTelemetry: false'
    run tool 'mkdir a b && cd a && pnpm add --ignore-scripts worm && cd ../b && echo {} >package.json && touch yarn.lock && yarn add worm'
    assert_ran
    grep -q worm a/pnpm-lock.yaml
    grep -q checksum b/yarn.lock
}
