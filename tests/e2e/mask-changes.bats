# A run follows what the user does to files from outside. A known file never shows a real value meanwhile.
load helpers
load files
load masks

setup() {
    set_up_home
}

# keep_reading FILE [CONDITION]: reads it without pause in the background, whenever the condition
# holds, and keeps every line that it ever had in ../seen.
keep_reading() {
    ask "(while [ ! -e ../stop ]; do ${2:-:} && while read -r line; do echo \$line; done <$1; done 2>/dev/null | uniq >../seen; touch ../stopped) &"
}

assert_never_read_secret() {
    touch ../stop
    eventually test -e ../stopped
    run cat ../seen
    assert_stand_in
}

@test "an edit in place, a replacement and a rename from outside each give a new copy" {
    save .env "API_TOKEN=$SECRET" PORT=1
    start_tool
    keep_reading .env
    unfenced "echo PORT=2 >>.env; echo NEW_TOKEN=$OTHER_SECRET >>.env"
    eventually tool_sees NEW_TOKEN=envfence 'cat .env'
    unfenced 'sed -i s/PORT=2/PORT=3/ .env'
    eventually tool_sees PORT=3 'cat .env'
    unfenced 'mv .env .env~; sed s/PORT=3/PORT=4/ .env~ >.env'
    eventually tool_sees PORT=4 'cat .env .env~'
    assert_never_read_secret
}

@test "pasted-in: a clean file, a tool's own and a start-up file are masked once the user writes a key into them" {
    save .env PORT=1
    save ../.bashrc 'alias l=ls'
    start_tool
    ask 'echo PORT=2 >.env.local'
    # The kernel judges an open. One from before the user's write stays usable, as the threat model says.
    touch -d '2 hours ago' .env
    touch -d '1 hour ago' ../before
    eventually tool_sees PORT=1 'cat .env'
    keep_reading .env '[ .env -nt ../before ]'
    local file
    for file in .env .env.local ../.bashrc ../.zshenv; do
        unfenced "echo export API_TOKEN=$SECRET >>$file"
        eventually tool_sees API_TOKEN=envfence "cat $file"
    done
    assert_never_read_secret
    save .env PORT=5
    eventually tool_sees PORT=6 'echo PORT=6 >>.env; cat .env'
}

@test "a new file is masked wherever the search goes, and stays so when it is replaced" {
    start_tool
    save .env.production "API_TOKEN=$SECRET"
    eventually tool_sees API_TOKEN=envfence 'cat .env.production'
    save ../.cache/huggingface/token "hf_${MARK}Zx81Kq0vB7nT4mWc9LdE2aH5sYu"
    eventually tool_sees hf_envfence 'cat ~/.cache/huggingface/token'
    local file
    for file in deploy/new/values.yaml ../.config/tool/config.yml; do
        save "$file" "api_key: $SECRET"
        eventually has_copy "$file"
    done
    eventually has_rule deploy/new/values.yaml
    keep_reading deploy/new/values.yaml
    unfenced 'sed -i "\$aport: 2" deploy/new/values.yaml'
    eventually tool_sees 'port: 2' 'cat deploy/new/values.yaml'
    assert_never_read_secret
}

has_copy() {
    ask "cat $1"
    [[ $output =~ $STAND_IN ]]
}

# A folder above a masked path cannot be renamed.
has_rule() {
    ask "python3 -c 'import os; os.rename(\"${1%%/*}\", \"moved\"); os.rename(\"moved\", \"${1%%/*}\")'"
    [[ $output == *'Permission denied'* ]]
}

@test "what a tool writes is not masked, however much it looks like a secret" {
    start_tool
    ask "mkdir tests; echo 'api_key: $SECRET' >tests/fixture.yml"
    save later.yml "api_key: $OTHER_SECRET"
    eventually has_copy later.yml
    ask 'echo more >>tests/fixture.yml && cat tests/fixture.yml'
    assert_ran
    assert_leaked
}

@test "a file that an editor holds open stays closed until it is done" {
    save .env PORT=1
    start_tool
    exec 7>>.env
    touch .env
    sleep 2
    echo "API_TOKEN=$SECRET" >&7
    ask 'cat .env'
    refute_leaked
    exec 7>&-
    eventually tool_sees API_TOKEN=envfence 'cat .env'
}

@test "a later copy reaches a sandbox that the agent has started" {
    save .env "API_TOKEN=$SECRET" PORT=1
    start_shell "$BOX" -u "$ALICE" HOME="$HER_HOME" envfence run -q -p "$T/run.policy" -- unshare -rm --propagation slave sh
    unfenced 'sed -i s/PORT=1/PORT=2/ .env'
    eventually tool_sees PORT=2 'cat .env'
}

@test "a watcher that a tool kills or stops is back, and finds what it has missed" {
    save .env "API_TOKEN=$SECRET" PORT=1
    start_tool
    local signal
    for signal in KILL STOP; do
        eventually pgrep -x envfence-watch
        ask "pkill -$signal -x envfence-watch"
        assert_ran
        unfenced "sed -i /PORT/s/=.*/=$signal/ .env"
        eventually tool_sees "PORT=$signal" 'cat .env'
    done
}

@test "with the helper, the daemon or run itself killed, the real file stays closed and whole" {
    save .env "API_TOKEN=$SECRET" PORT=1
    start_tool
    pkill -KILL -f '^envfence-mask'
    stop_daemon KILL
    kill -KILL "$PID"
    ask 'cat .env'
    assert_stand_in
    pkill -KILL -x envfence-watch
    unfenced 'sed -i s/PORT=1/PORT=2/ .env'
    ask 'cat .env; rm .env; echo >.env'
    assert_hidden
    assert_equal "$(<.env)" "API_TOKEN=$SECRET"$'\nPORT=2'
}

@test "a rule for a new find reaches the kernel once the daemon is back" {
    start_tool
    stop_daemon
    save deploy/values.yaml "api_key: $SECRET"
    eventually has_copy deploy/values.yaml
    start_daemon
    eventually has_rule deploy/values.yaml
}

@test "changes are followed when inotify has no room" {
    local limit=/proc/sys/fs/inotify/max_user_watches before
    before=$(<"$limit")
    save .env "API_TOKEN=$SECRET" PORT=1
    echo 0 >"$limit"
    start_tool
    unfenced 'sed -i s/PORT=1/PORT=2/ .env'
    run eventually tool_sees PORT=2 'cat .env'
    echo "$before" >"$limit"
    assert_ran
}

@test "the watcher and the helper outlast the command while the fence has a process, and no longer" {
    save .env "API_TOKEN=$SECRET" PORT=1
    tool '(until grep -qs PORT=2 .env; do sleep 0.2; done; touch seen) >/dev/null 2>&1 &'
    unfenced 'sed -i s/PORT=1/PORT=2/ .env'
    eventually test -e seen
    eventually have_ended
}

have_ended() {
    ! pgrep -r R,S,D -x envfence-watch && ! pgrep -f '^envfence-mask'
}
