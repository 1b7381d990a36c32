# Work that a fence must not break, each beside what it must still keep.
load helpers

# under PRESET [NAME=VALUE...] -- COMMAND...
under() {
    policy run "include $1"
    fenced -u "$ALICE" HOME=/home/alice "${@:2}"
}

@test "wrong-account, half-a-setting: a tool gets each name of a setting, and no key beside it" {
    local settings=(KUBECONFIG=sandbox.yaml AWS_PROFILE=readonly CLAUDE_CODE_USE_VERTEX=1 CLOUD_ML_REGION=us-east5
        CLAUDE_CODE_CLIENT_CERT=/a.crt CLAUDE_CODE_CLIENT_KEY=/a.key CONDA_SHLVL=2 CONDA_PREFIX_1=/opt/conda)
    for preset in claude-code claude-code-sealed; do
        run under "$preset" "${settings[@]}" AWS_SECRET_ACCESS_KEY="$SECRET" -- sh -c 'show-env; true'
        for entry in "${settings[@]}"; do
            assert_line "$entry"
        done
        refute_leaked
    done
}

@test "mcp-config-token: a token from the client's own configuration reaches its server, and no tool" {
    script server 'show-env'
    script client "export MCP_TOKEN=$SECRET" 'show-env >w/before' ./server 'sh -c ./server >w/tool' 'exit'
    policy run 'include agent' "grant MCP_TOKEN under $T/server"
    run fenced -u "$ALICE" -- ./client
    assert_line "MCP_TOKEN=$SECRET"
    run cat w/before w/tool
    assert_says PATH=
    refute_leaked
}

@test "dev-database: a local address passes, and for another why gives a line that works" {
    local tool='sh -c "DATABASE_URL=postgres://app:dev@$0/app show-env"; envfence why'
    run under 'agent sealed' -- sh -c "$tool" localhost
    assert_line DATABASE_URL=postgres://app:dev@localhost/app
    run under 'agent sealed' -- sh -c "$tool" db
    refute_says app:dev
    assert_says 'warning:'
    sed -n 's/^  adds: *//p' <<<"$output" >>run.policy
    run fenced -u "$ALICE" HOME=/home/alice -- sh -c "$tool" db
    assert_line DATABASE_URL=postgres://app:dev@db/app
}

@test "proxy-login: the broker keeps a proxy's log-in, --allow opens it, and a line that has no effect says so" {
    local proxy=HTTPS_PROXY=http://me:$SECRET@proxy:3128 flag
    policy mine 'include agent sealed' 'allow DATABASE_URL'
    run as_alice "$proxy" "DATABASE_URL=postgres://me:$SECRET@db.example.com/app" envfence run -p ./mine.policy show-env
    assert_says 'refuses its value; `allow DATABASE_URL=*` would give it'
    assert_says HTTPS_PROXY=http://127.0.0.1:
    refute_leaked
    for flag in HTTPS_PROXY 'HTTPS_PROXY=*'; do
        run as_alice "$proxy" envfence run --allow "$flag" show-env
        assert_line "$proxy"
    done
}

@test "direnv-diff: a variable that packs others reaches no tool" {
    script direnv "export DIRENV_DIFF=$SECRET __MISE_DIFF=$SECRET DIRENV_DIR=/shop" 'exec "$@"'
    run as_alice ./direnv sh -c 'show-env; true'
    assert_leaked
    run under claude-code -- ./direnv sh -c 'show-env; true'
    assert_line DIRENV_DIR=/shop
    refute_leaked
}

@test "ide-scope: in an editor's bound scope a run gives the agent its key, and its tools none" {
    local agent='echo "agent has ${#ANTHROPIC_API_KEY}"; show-env; true'
    start_shell "$FENCE" -u "$ALICE" HOME=/home/alice ANTHROPIC_API_KEY="$SECRET" sh
    fence 'include claude-code'
    ask "envfence run -p claude-code sh -c '$agent'"
    assert_line "agent has ${#SECRET}"
    refute_leaked
    ask "sh -c 'envfence run -p claude-code sh -c \"\$0\"' '$agent'"
    assert_line 'agent has 0'
}
