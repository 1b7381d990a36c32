# `envfence allow` mends a refusal in the running session, and `why` says what to type.
# shellcheck disable=SC2016 # the scripts are for a tool's shell
load helpers
load files
load masks
load services
load agent

setup() {
    if [[ $BATS_TEST_DESCRIPTION == broker:* ]]; then set_up_services; else set_up_home; fi
}

# The user types what a tool's `why` has just advised.
follow_advice() {
    ask 'envfence why'
    local command=$(sed -n 's/^  type: *envfence allow //p' <<<"$output")
    assert_equal "$command" "$1"
    eval "run allow --yes $command"
    assert_says 'That holds now'
}

# serve SOCKET: a server outside the fence, which answers each client with its name.
serve() {
    mkdir -p "${1%/*}"
    rm -f "$1"
    start_in "$BOX" python3 -c 'import os, socket, sys
server = socket.socket(socket.AF_UNIX); os.umask(0); server.bind(sys.argv[1]); server.listen()
clients = []
while True: clients.append(server.accept()[0]); clients[-1].send(b"served\n"); clients[-1].shutdown(socket.SHUT_WR)' "$1"
    eventually test -S "$1"
}

CONNECT='python3 -c "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); print(s.recv(9).decode())"'

@test "restart: a real .env opens at once, for this project alone, and closes when it is taken back" {
    save .env "STRIPE_KEY=sk_live_${MARK}Xk2Qw9Zr4Lm7Tb1Vn8Hs"
    save ../other/.env "API_TOKEN=$SECRET"
    start_tool
    ask 'cat .env'
    assert_stand_in
    run allow .env </dev/null
    assert_status 1
    assert_says "show $PWD/.env"
    ask 'cat .env'
    assert_stand_in

    run allow --yes .env
    assert_says 'That holds now'
    ask '(set -a; . ./.env; sh -c env)'
    assert_leaked
    ask 'cat ../other/.env'
    assert_hidden
    run tool 'cat .env'
    assert_leaked
    run allow --list
    assert_line "  show $PWD/.env  # .env"
    cd ../other
    run tool 'cat .env ../shop/.env'
    refute_leaked

    cd ../shop
    run allow --revoke .env
    assert_ran
    ask 'cat .env'
    assert_stand_in
    run allow --list
    assert_says 'Nothing has been allowed'
}

@test "--once ends with the session, and --always holds in every project" {
    save ../.netrc "machine example.com password $SECRET"
    run allow --yes --once ../.netrc
    assert_says 'none is running'
    start_tool
    allow --yes --once ../.netrc
    ask 'cat ~/.netrc'
    assert_leaked
    run tool 'cat ~/.netrc'
    assert_stand_in
    echo exit >&"$QUESTIONS"
    eventually test ! -e ../.config/envfence/policies/allowed/*once*

    allow --yes --always ../.netrc
    cd ..
    run tool 'cat ~/.netrc'
    assert_leaked
}

@test "half-advice: for each known server, why names the wish, and that is enough" {
    local wish socket
    start_tool
    while read -r wish socket; do
        serve "$socket"
        ask "$CONNECT $socket"
        assert_hidden
        follow_advice "$wish"
        ask "$CONNECT $socket"
        assert_line served
        rm "$socket"
    done <<END
docker /run/docker.sock
postgres /var/run/postgresql/.s.PGSQL.5432
mysql /run/mysqld/mysqld.sock
redis /run/redis/redis-server.sock
$T/other.sock $T/other.sock
END
}

@test "half-advice: the session bus is lent to one client, and the SSH agent is never offered" {
    install -d -o "$ALICE" "$T/runtime"
    serve "$T/runtime/bus"
    start_tool XDG_RUNTIME_DIR="$T/runtime"
    local client="curl -s --http0.9 --unix-socket $T/runtime/bus -m 5 x"
    ask "$client; envfence why"
    assert_line '  type:    envfence allow keyring /usr/bin/curl'
    outside -u "$ALICE" HOME="$HER_HOME" XDG_RUNTIME_DIR="$T/runtime" envfence allow --yes keyring /usr/bin/curl
    ask "$client"
    assert_line served
    ask "$CONNECT $T/runtime/bus; envfence why | grep type:"
    assert_hidden
    refute_says 'type:'
    ask 'systemd-run --user true; envfence why'
    assert_says 'program: /usr/bin/systemd-run'; assert_says 'nothing to allow'
    run outside -u "$ALICE" HOME="$HER_HOME" XDG_RUNTIME_DIR="$T/runtime" envfence allow --yes keyring systemd-run
    assert_says 'systemd-run does whatever it is told'

    serve /tmp/ssh-XXXXabcd/agent.77
    ask "$CONNECT /tmp/ssh-XXXXabcd/agent.77; envfence why"
    assert_says 'envfence allow ssh'
    refute_says 'type:'
}

@test "a start-up file can be edited, kubectl gets its log-in, and gcloud its folder" {
    save ../.bashrc 'alias l=ls'
    save ../.kube/config 'users:' "- user: {token: $SECRET}"
    save ../.config/gcloud/credentials.db "$OTHER_SECRET"
    install -D /usr/bin/tac "$T/bin/kubectl"
    PATH=$T/bin:$PATH
    start_tool
    ask 'echo "alias m=more" >>~/.bashrc'
    assert_hidden
    follow_advice "$HER_HOME/.bashrc"
    ask 'echo "alias m=more" >>~/.bashrc'
    assert_equal "$(tail -n 1 ../.bashrc)" 'alias m=more'

    ask 'cat ~/.config/gcloud/credentials.db'
    follow_advice gcloud
    ask 'cat ~/.config/gcloud/credentials.db'
    assert_line "$OTHER_SECRET"

    ask 'kubectl ~/.kube/config'
    assert_stand_in
    allow --yes kubectl
    ask 'kubectl ~/.kube/config'
    assert_says "$SECRET"
    ask 'cat ~/.kube/config'
    assert_hidden
}

@test "a variable takes a new session, and allow says how to resume" {
    mkfifo -m 666 "$T/w/up" "$T/w/go"
    agent DOOR=swordfish ANTHROPIC_API_KEY="$SECRET" "tool 'envfence why' >../why; echo >../up; read _ <../go" >/dev/null 2>&1 &
    read -r _ <../up
    output=$(<../why)
    assert_says 'envfence allow DOOR'
    run allow --yes DOOR
    assert_says 'go on with: envfence run claude --continue'
    run allow --yes ANTHROPIC_API_KEY
    assert_status 1
    assert_says "claude's own key"
    echo >../go
    wait $!
    run agent DOOR=swordfish 'tool env'
    assert_line DOOR=swordfish
}

@test "bad-advice: why never offers the agent's key or its log-in, and allow refuses those" {
    save ../.claude/.credentials.json "{\"accessToken\": \"$SECRET\"}"
    run agent ANTHROPIC_API_KEY="$SECRET" 'GITHUB_PERSONAL_ACCESS_TOKEN=unlisted cat /dev/null
        tool "envfence why GITHUB_PERSONAL_ACCESS_TOKEN; envfence why ANTHROPIC_API_KEY; cat ~/.claude/.credentials.json; envfence why .credentials.json"'
    assert_equal "$(grep 'type:\|add' <<<"$output" | xargs)" \
        'type: envfence allow GITHUB_PERSONAL_ACCESS_TOKEN adds: allow GITHUB_PERSONAL_ACCESS_TOKEN=*'
    for path in ../.claude/.credentials.json ../.claude ../.config ../.local/state/envfence/key .. /; do
        run allow --yes "$path"
        assert_status 1
    done
}

@test "wrong-event: why explains the failure, and lists what a sweep came upon after it" {
    save ../other/.env.production "API_TOKEN=$SECRET"
    save ../.bashrc ''
    run tool 'sh -c "echo >>~/.bashrc; cat ../other/.env.production"; envfence why'
    assert_line "  type:    envfence allow $HER_HOME/.bashrc"
    [[ $output == *'Also refused lately:'*.env.production* ]]
    run tool 'cat /proc/$PPID/environ; cat ../other/.env.production; envfence why'
    assert_line "  type:    envfence allow $HER_HOME/other/.env.production"
}

@test "alone it lists what this project was refused, and asks which to open" {
    save ../.bashrc ''
    save ../.profile ''
    mkdir ../other
    (cd ../other && tool 'echo >>~/.profile') || true
    start_tool
    ask 'echo >>~/.bashrc'
    run outside -u "$ALICE" HOME="$HER_HOME" script -qec 'envfence allow' /dev/null <<<$'1\ny'
    refute_says .profile
    assert_says 'That holds now'
    ask 'echo >>~/.bashrc'
    assert_ran
}

@test "no tool and no other user can allow anything, and no project takes over another's lines" {
    save .env "API_TOKEN=$SECRET"
    save ../.netrc "machine example.com password $SECRET"
    start_tool
    local session=$(grep -o "envfence/session/$ALICE/.*" /proc/net/unix)
    ask "envfence allow --yes .env; mkdir -p ~/.config/envfence/policies/allowed; echo 'show .env' >~/.config/envfence/policies/allowed/always.policy
        curl -sS --abstract-unix-socket $session x; HOME=\$PWD envfence allow --yes --always .env; cat .env"
    assert_stand_in
    assert_says 'only the user can allow'
    assert_says "Couldn't connect"
    install -d -o "$BOB" "$T/bob"
    outside -u "$BOB" HOME="$T/bob" envfence allow --yes --always .env
    run outside -u "$BOB" curl -s --http0.9 --abstract-unix-socket "$session" x
    refute_says project
    ask 'cat .env'
    assert_stand_in

    allow --yes ../.netrc
    cd ..
    mv shop first
    install -d -o "$ALICE" shop first/cloned/.git linked
    ln -s ../first/.git linked/.git
    for folder in shop first first/cloned linked; do
        cd "$HER_HOME/$folder"
        run tool 'cat ~/.netrc'
        assert_stand_in
    done
}

@test "a link that a tool puts at an allowed path opens nothing" {
    save .env "API_TOKEN=$OTHER_SECRET"
    save ../.ssh/id_ed25519 "$SECRET"
    allow --yes .env
    tool 'rm .env; ln -s ~/.ssh/id_ed25519 .env'
    run tool 'cat .env'
    assert_hidden
}

@test "model: the agent is told, its reader is kept from its log-in, and why works with no socket" {
    save ../.claude/.credentials.json "{\"accessToken\": \"$SECRET\"}"
    save ../.bashrc ''
    run agent 'echo "$OPTIONS"; tool "echo >>~/.bashrc; unshare -Urm sh -c \"mount -t tmpfs none /run/envfence; envfence why .bashrc\""'
    assert_says 'is a stand-in for a secret'
    assert_says "\"Read(/$HER_HOME/.claude/.credentials.json)\""
    assert_line "  type:    envfence allow $HER_HOME/.bashrc"
}

@test "Claude Code's options go where a subcommand and a one-word prompt both work, also beside a file of settings" {
    save ../.claude/.credentials.json "{\"accessToken\": \"$SECRET\"}"
    script "$T/claude" 'for word; do printf "%.18s\n" "$word" | grep -v "^{" | grep -m 1 "^[-a-z]"; done | xargs'
    local words ours='--settings --append-system-pr'
    local -A expected=(['mcp list']='mcp list' ['remote-control']='remote-control' [review]="$ours review"
        ['-p update']="$ours -p update" ['--verbose mcp list']="$ours --verbose mcp list" ['-p hello']="-p hello $ours"
        ['--settings my.json']='--settings my.json --disallowedTools= --append-system-pr')
    for words in "${!expected[@]}"; do
        assert_equal "$(unfenced "envfence run -q $T/claude $words")" "${expected[$words]}"
    done
}

@test "run prints one line, and one more if something was refused" {
    save .env "API_TOKEN=$SECRET"
    run agent GH_TOKEN="${TOKENS[0]}" DOOR=swordfish ANTHROPIC_API_KEY="$OTHER_SECRET" 'tool true'
    assert_equal "$output" 'envfence: tools get stand-ins in 1 variable and 1 file; if something fails, ask `envfence why`'
    run agent 'tool "echo >~/.bashrc" 2>/dev/null; true'
    assert_equal "${lines[1]}" 'envfence: the fence refused 1 thing; `envfence why` explains, and `envfence allow` opens'
}

@test "broker: a refused request, a new host and publishing open at once, and close again" {
    save .env "STRANGER_KEY=$SECRET"
    save package.json '{"name": "shop"}'
    save ../.npmrc "registry=$REGISTRY/" "//registry.corp.example/:_authToken=$REGISTRY_SECRET"
    local gist='curl -sS -d {} -H "Authorization: token $GH_TOKEN" https://api.github.com/gists'
    local own='. ./.env; curl -sS -H "Authorization: Bearer $STRANGER_KEY" https://stranger.example/user'
    local publish='curl -sS -X PUT -d {} -H "Authorization: Bearer $(sed -n "s/.*Token=//p" ~/.npmrc)" https://registry.corp.example'
    start_tool GH_TOKEN="$GITHUB_SECRET"
    ask "$own; $publish/shop; $gist"
    assert_received
    follow_advice "@github 'POST api.github.com/gists'"
    run allow --yes stranger.example
    assert_line '  send STRANGER_KEY to stranger.example'
    allow --yes publish
    ask "$own; $publish/shop; $publish/other; $gist"
    refute_leaked
    assert_received 'GET stranger.example/user' 'PUT registry.corp.example/shop' 'POST api.github.com/gists'
    allow --revoke publish
    allow --revoke STRANGER_KEY stranger.example
    ask "$own; $publish/shop"
    assert_received
}

@test "broker: an SSH host and AWS open at once" {
    start_sshd
    save ../.aws/credentials '[default]' 'aws_access_key_id = AKIAQ3EGRZ7PL4NTED2X' "aws_secret_access_key = $AWS_SECRET"
    local aws='curl -sS --aws-sigv4 aws:amz:us-east-1:s3 -u "$(sed -n "s/.*= //p" ~/.aws/credentials | paste -sd :)" https://s3.amazonaws.com/bucket'
    start_tool
    ask "$aws; ssh -n stranger.example echo logged in"
    refute_says 'logged in'
    assert_received
    follow_advice 'ssh stranger.example'
    allow --yes aws
    ask "$aws; ssh -n stranger.example echo logged in"
    assert_line 'logged in'
    assert_received 'GET s3.amazonaws.com/bucket'
}
