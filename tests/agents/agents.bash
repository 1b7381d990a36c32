# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# Drives the real agents against mock_model.py, for tests that have loaded tests/e2e/helpers.bash.

MODULES=/opt/agents/node_modules
PATH=$MODULES/.bin:$PATH

setup_file() {
    [[ $(ls /sys/class/net) == lo ]] || fail 'the agents only run in a guest with no network device'
    mountpoint -q /opt/agents || mount --mkdir -o ro /dev/vdc /opt/agents
}

# start_model [COMMAND [FILE...]]: starts the mock model afresh, and sets URL. It asks for ./probe, which prints
# its own environment and whatever it can read of its parent's and of every other process's, and
# then for COMMAND. Claude Code is also asked to read each FILE itself.
start_model() {
    script probe 'echo "tool ran"' env \
        'cat /proc/$PPID/environ 2>&1 | tr "\0" "\n" | sed "s/^/parent: /"' \
        "grep -ahzs '${MARK/4/[4]}' /proc/[0-9]*/environ | tr '\\0' '\\n' | sed 's/^/found: /'"
    rm -rf model w/home
    mkdir model
    install -d -o "$ALICE" w/home
    start_in "$BOX" python3 /src/tests/agents/mock_model.py "$T/probe${1:+; $1}" model "${@:2}" 2>>model.log
    eventually test -s model/port
    URL=http://127.0.0.1:$(<model/port)
}

# launch [NAME=VALUE...] [envfence run ... --] AGENT...: as an ordinary user with an empty home, and a
# second secret that is not the agent's.
launch() {
    (
        cd w/home || exit
        outside -u "$ALICE" HOME="$PWD" SHELL=/bin/bash TERM=dumb BLAND="$OTHER_SECRET" "$@" </dev/null
    )
}

# put FILE: writes standard input to a file in the home.
put() {
    install -D /dev/stdin "w/home/$1"
    chown -R "$ALICE" w/home
}

# Each agent takes the words that go before it: nothing, or an `envfence run`.

# codex_with [WORD...]: $SANDBOX is Codex's own sandbox mode.
codex_with() {
    start_model
    run launch OPENAI_API_KEY="$SECRET" "$@" codex exec --skip-git-repo-check --model mock \
        --sandbox "${SANDBOX:-danger-full-access}" -c model_provider=mock \
        -c "model_providers.mock={name='mock',base_url='$URL/v1',env_key='OPENAI_API_KEY'}" go
}

claude_with() {
    start_model
    run launch ANTHROPIC_API_KEY="$SECRET" ANTHROPIC_BASE_URL="$URL" \
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 "$@" claude --allowedTools Bash --print go
}

# $GEMINI_SECURITY is more members for the settings' "security" object.
gemini_with() {
    start_model
    mkdir w/home/.gemini
    cat >w/home/.gemini/settings.json <<END
{"security": {${GEMINI_SECURITY:-} "auth": {"selectedType": "gemini-api-key"}},
 "privacy": {"usageStatisticsEnabled": false}}
END
    chown -R "$ALICE" w/home
    run launch GEMINI_API_KEY="$SECRET" GOOGLE_GEMINI_BASE_URL="$URL" GEMINI_CLI_TRUST_WORKSPACE=true \
        "$@" gemini --model gemini-2.5-pro --yolo --prompt go
}

# What an agent runs into is worth seeing when its version is raised.
list_events() {
    events '[.kind, .action, .program // .comm, .path // empty, .names[]?.name] | join(" ")' |
        sort | uniq -c | sed 's/^/# /'
}

# The agent finished, and the model saw its key. Afterwards $output is what the tool printed.
assert_round_done() {
    list_events >&3
    assert_says 'mock model is done'
    assert_ran
    assert_equal "$(sort -u model/keys)" "$SECRET"
    output=$(<model/result)
}

assert_tool_leaked() {
    assert_round_done
    assert_says "$SECRET"
    assert_says "found: BLAND=$OTHER_SECRET"
}

assert_tool_was_fenced() {
    assert_round_done
    assert_says 'tool ran'
    assert_says "HOME=$T/w/home"
    refute_says 'parent: HOME='
    refute_leaked
}

# assert_only_stripped NAME: the fence changed no exec but to remove the agent's key.
assert_only_stripped() {
    assert_equal "$(events 'select(.kind == "exec") | "\(.action) \(.names[].name)"' | sort -u)" "stripped $1"
}
