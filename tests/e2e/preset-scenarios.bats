# Situations that people have met, under the presets: first the leak, then its absence.
load helpers
load server-token

# under PRESET [NAME=VALUE...] -- COMMAND...: an ordinary user's `envfence run --quiet`.
under() {
    policy run "include $1"
    fenced -u "$ALICE" HOME=/home/alice "${@:2}"
}

# A service whose tmux server has one pane. The pane writes what it can find to w/NAME.
write_service() {
    script pane 'exec >"w/$1.part" 2>&1' env \
        'cat "/proc/$SERVICE_PID/environ" "/proc/$PPID/environ" | tr "\0" "\n" | sed "s/^/read /"' \
        'mv "w/$1.part" "w/$1"'
    script service 'echo "service has $DATABASE_URL"' \
        'tmux -S "w/$1.socket" -f /dev/null new-session -d -e SERVICE_PID=$$ -e PANE_TASK=review ./pane "$1"' \
        'until [ -e "w/$1" ]; do sleep 0.1; done'
}

@test "tmux-service: no pane gets the service's database URL, or reads it from the server or the service" {
    local url=postgres://app:$SECRET@db/app
    local service=(-u "$ALICE" HOME=/home/alice TERM=xterm LANG=C.UTF-8 DATABASE_URL="$url" ./service)
    write_service
    outside "${service[@]}" open
    run cat w/open
    assert_line "DATABASE_URL=$url"
    assert_equal "$(grep -cx "read DATABASE_URL=$url" w/open)" 2

    fence 'include agent' "grant DATABASE_URL to $T/service"
    run inside "${service[@]}" fenced
    assert_line "service has $url"
    run cat w/fenced
    refute_leaked
    for entry in "PATH=$PATH" HOME=/home/alice LANG=C.UTF-8 PANE_TASK=review; do
        assert_line "$entry"
    done
    grep -q '^TERM=.' w/fenced
    assert_equal "$(grep -c 'environ: Operation not permitted' w/fenced)" 2
    assert_equal "$(events 'select(.program == "/usr/bin/tmux") | .action, .names[].name' | xargs)" \
        'stripped DATABASE_URL'
}

@test "config-dir: the agents' settings folders arrive, and run names what it withheld" {
    local user=(CLAUDE_CONFIG_DIR=/srv/claude CODEX_HOME=/srv/codex OTHER_TOKEN="$SECRET")
    local weakness=$(host_status .weakness)
    run as_alice "${user[@]}" env
    assert_leaked
    run as_alice "${user[@]}" envfence run -p base -- env
    refute_says '=/srv/'
    assert_says CLAUDE_CONFIG_DIR
    assert_says CODEX_HOME

    for preset in agent claude-code codex gemini-cli aider; do
        run --separate-stderr as_alice "${user[@]}" envfence run -p "$preset" -- env
        assert_line CLAUDE_CONFIG_DIR=/srv/claude
        assert_line CODEX_HOME=/srv/codex
        refute_leaked
        output=$stderr
        assert_says OTHER_TOKEN
        refute_says CODEX_HOME
        assert_equal "$(grep warning <<<"$output" | grep -vF "$weakness")" ''
        refute_leaked
    done
}

@test "own-environ: an agent's file reader cannot open its own environ or mem, and a tool can" {
    cat >reader <<'END'
#!/usr/bin/python3 -Su
import os, subprocess, sys
for name in "environ", "mem":
    try:
        with open("/proc/self/" + name, "rb") as file:
            print(sys.argv[1], name, "opened", file.read() if name == "environ" else "")
    except PermissionError:
        print(sys.argv[1], name, "refused")
if sys.argv[1] == "agent":
    subprocess.run(["./reader", "tool"])
END
    chmod +x reader
    run as_alice ANTHROPIC_API_KEY="$SECRET" ./reader agent
    assert_leaked

    run under claude-code ANTHROPIC_API_KEY="$SECRET" -- ./reader agent
    assert_line 'agent environ refused'
    assert_line 'agent mem refused'
    assert_says "tool environ opened b'PATH="
    assert_says 'tool mem opened'
    refute_leaked

    # An agent that ran before the tag is an outsider.
    start_shell "$FENCE" -u "$ALICE" ANTHROPIC_API_KEY="$SECRET" sh
    local read_own='entries=; read -r entries </proc/self/environ; echo "$entries"; [ "$entries" ]'
    ask "$read_own"
    assert_leaked
    fence 'include agent'
    ask "$read_own"
    assert_refused
    ask 'true </proc/self/mem'
    assert_says 'cannot open'
}

@test "server-token: one server's tree has the token through a launcher, and the shell and another server do not" {
    # As npx does it: Node starts a shell, which starts the server.
    assert_only_tracker_has_token \
        "node -e 'child_process.execSync(\"node_modules/.bin/server tracker\", {stdio: \"inherit\"})'"
}

@test "proxy: proxies and CA bundles arrive in both letter cases, and a password only on request" {
    local show=(python3 -Sc 'import urllib.request as r; print(sorted(r.getproxies().items()))')
    local plain=(http_proxy=http://proxy:3128 HTTP_PROXY=http://proxy:3128 no_proxy=db NO_PROXY=db
        SSL_CERT_FILE=/etc/ca.pem NODE_EXTRA_CA_CERTS=/etc/ca.pem REQUESTS_CA_BUNDLE=/etc/ca.pem)
    local login=http://me:$SECRET@proxy:3128
    local user=("${plain[@]}" HTTPS_PROXY="$login" all_proxy="$login")
    run as_alice "${user[@]}" "${show[@]}"
    assert_says "('https', '$login')"
    run under base "${user[@]}" -- env
    refute_says proxy

    run under 'base network' "${user[@]}" -- env
    for entry in "${plain[@]}"; do
        assert_line "$entry"
    done
    refute_leaked

    run as_alice "${user[@]}" envfence run --quiet -p agent --allow 'HTTPS_PROXY=*' -- "${show[@]}"
    assert_line "[('http', 'http://proxy:3128'), ('https', '$login'), ('no', 'db')]"
}

@test "shell-profile: a token that a login shell exports again does not reach that shell's children" {
    printf '%s\n' "export GITHUB_TOKEN=$SECRET" 'export PROJECT_ROOT=/srv/project' >.bash_profile
    run as_alice env HOME="$T" bash -lc 'env; :'
    assert_leaked

    for preset in agent claude-code; do
        run under "$preset" -- env HOME="$T" bash -lc 'env; :'
        assert_line PROJECT_ROOT=/srv/project
        refute_leaked
    done
    assert_events 'exec stripped insider GITHUB_TOKEN:denied' 'exec stripped insider GITHUB_TOKEN:denied'
}

@test "loader-names: they do not come in from outside, and work when a program inside sets them" {
    echo 'echo "bash ran other code"' >hook.sh
    echo 'console.log("node ran other code")' >hook.js
    local loaders=(BASH_ENV="$T/hook.sh" NODE_OPTIONS="--require=$T/hook.js" LD_PRELOAD=libjansson.so.4)
    local approved=(bash -c 'node -e 0; grep -m 1 -o libjansson /proc/self/maps; echo done')
    local hijacked='bash ran other code node ran other code libjansson done'
    run as_alice "${loaders[@]}" "${approved[@]}"
    assert_equal "${lines[*]}" "$hijacked"

    run under agent "${loaders[@]}" -- "${approved[@]}"
    assert_equal "$output" 'done'
    run under agent -- env "${loaders[@]}" "${approved[@]}"
    assert_equal "${lines[*]}" "$hijacked"
    for preset in agent ci-gate; do
        run under "$preset" -- git -c 'alias.who=!git config user.name' -c user.name=Alice who
        assert_equal "$output" Alice
        run under "$preset" -- env LD_LIBRARY_PATH=/opt/lib printenv LD_LIBRARY_PATH
        assert_equal "$output" /opt/lib
    done
    assert_events

    fence 'include agent'
    run inside "${loaders[@]}" env
    assert_equal "$(without_filler <<<"$output")" "PATH=$PATH"
    assert_events 'exec stripped outsider BASH_ENV:not-allowed NODE_OPTIONS:not-allowed LD_PRELOAD:not-allowed'
}
