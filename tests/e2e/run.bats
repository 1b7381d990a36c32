# envfence run: one command, for any user, in a fence of its own.
load helpers

setup() {
    set_up_test
    policy run "$BASICS" 'allow COLOUR'
}

teardown() {
    ! daemon_is_running || kill -CONT "$DAEMON_PID"
    tear_down_test
}

has_no_run_cgroup() {
    ! compgen -G "$BOX/envfence-*" >/dev/null
}

@test "the command gets the closed environment, and the kernel refuses what it adds" {
    run fenced -u "$ALICE" COLOUR=red TOKEN="$SECRET" -- show-env
    assert_equal "$(sort <<<"$output")" "COLOUR=red"$'\n'"PATH=$PATH"
    run fenced -u "$ALICE" -- env TOKEN="$SECRET" show-env
    assert_refused
    assert_events 'exec denied insider TOKEN:not-allowed'
}

@test "the command cannot read what was withheld from the environ or the memory of run itself" {
    for way in reopen vm_readv; do
        run as_alice TOKEN="$SECRET" sh -c "peek $way \$\$; :"
        assert_leaked
        run fenced -u "$ALICE" TOKEN="$SECRET" -- sh -c "peek $way \$PPID"
        assert_status 126
        refute_leaked
    done
}

@test "the fence is a root-owned cgroup below the caller's, whose limits still apply" {
    run fenced -u "$ALICE" -- sh -c 'cd /sys/fs/cgroup$(cut -d : -f 3 /proc/self/cgroup) && stat -c "%U $PWD" . cgroup.procs'
    [[ ${lines[0]} == "root $BOX/envfence-"* && ${lines[1]} == "${lines[0]}" ]]

    echo +pids >"$CGROUPS/cgroup.subtree_control"
    echo 20 >"$BOX/pids.max"
    fenced -u "$ALICE" -- sh -c 'while :; do sleep 600 & done' >said 2>&1 || true
    echo max >"$BOX/pids.max"
    grep -q 'Cannot fork' said
}

@test "run returns the command's status, and 125, 126 and 127 as env does" {
    run fenced -u "$ALICE" -- sh -c 'exit 37'
    assert_status 37
    run -127 fenced -u "$ALICE" -- no-such-program
    assert_says no-such-program
    run fenced -u "$ALICE" -- "$T/run.policy"
    assert_status 126
    run as_alice envfence run -p no-such-policy -- true
    assert_status 125
}

@test "a command that dies of a signal makes run die of the same one" {
    run outside python3 -c 'import subprocess
print(subprocess.call(["envfence", "run", "--quiet", "-p", "run.policy", "--", "sh", "-c", "kill -TERM $$"]))'
    assert_line -15
}

@test "signals sent to run reach the command" {
    start_in "$BOX" -u "$ALICE" envfence run --quiet -p run.policy -- sh -c '
        for signal in HUP USR1; do trap "echo $signal" $signal; done; trap "echo TERM; exit" TERM
        echo waiting; while :; do sleep 0.1; done' >said
    eventually grep -q waiting said
    for signal in HUP USR1 TERM; do
        kill -"$signal" "$PID"
        eventually grep -qx "$signal" said
    done
    eventually has_ended "$PID"
}

@test "while the daemon is stopped, signals end run both before its command starts and after it ends" {
    is_waiting_for_daemon() {
        compgen -G "/proc/$1/fd/*" | xargs -r readlink | grep -q '^socket:'
    }
    child_is_waiting() {
        local child
        child=$(<"/proc/$PID/task/$PID/children") && [[ $child ]] && is_waiting_for_daemon "${child% }"
    }
    command_has_ended() {
        [[ ! $(<"/proc/$PID/task/$PID/children") ]] && is_waiting_for_daemon "$PID"
    }
    local launch=("$BOX" -u "$ALICE" env --default-signal envfence run --quiet -p run.policy --)

    for signal in HUP INT TERM; do
        rm -f w/*
        start_in "${launch[@]}" sh -c 'touch w/started; until [ -e w/go ]; do sleep 0.1; done'
        eventually test -e w/started
        kill -STOP "$DAEMON_PID"
        touch w/go
        eventually command_has_ended
        kill -"$signal" "$PID"
        eventually has_ended "$PID"

        start_in "${launch[@]}" touch w/unfenced
        eventually child_is_waiting
        kill -"$signal" "$PID"
        eventually has_ended "$PID"
        kill -CONT "$DAEMON_PID"
        [[ ! -e w/unfenced ]]
    done
}

@test "with a broken pipe as standard error the command still runs, and has SIGPIPE as it was" {
    policy run 'allow *' 'deny TOKEN' # draws a warning before the fork
    run outside TOKEN="$SECRET" python3 -c 'import os, subprocess
reader, writer = os.pipe()
os.close(reader)
for script in "TOKEN=1 env 2>/dev/null; exit 37", "echo >&2; exit 1":
    print(subprocess.call(["envfence", "run", "-p", "run.policy", "--", "sh", "-c", script], stderr=writer))'
    assert_equal "$output" $'37\n-13'
}

@test "the command inherits ignored and blocked signals, umask, folder and descriptors as without run" {
    local show=(sh -c 'grep -E "^(SigIgn|SigBlk|Umask)" /proc/self/status; pwd; ls /proc/$$/fd')
    local launch=(outside -u "$ALICE" env --ignore-signal=HUP,PIPE --block-signal=USR1)
    umask 027
    assert_equal "$("${launch[@]}" envfence run --quiet -p run.policy -- "${show[@]}" 7</dev/null)" \
        "$("${launch[@]}" "${show[@]}" 7</dev/null)"
}

@test "the standard streams are the command's own, and run speaks on standard error only" {
    run --separate-stderr as_alice TOKEN="$SECRET" envfence run --verbose -p run.policy -- \
        sh -c 'cat; echo complaint >&2; OTHER=1 env; :' <<<request
    assert_equal "$output" request
    [[ $stderr == *complaint* && $stderr == *TOKEN* && $stderr == *OTHER* && $stderr != *$MARK* ]]
}

@test "run lists withheld names briefly, all of them with --verbose, and none with --quiet" {
    local entries=(NAME_{10..49}="$SECRET")
    run as_alice "${entries[@]}" envfence run -p run.policy -- true
    assert_says NAME_10
    refute_leaked
    assert_holds "$(grep -o NAME_ <<<"$output" | wc -l) < 40"
    run as_alice "${entries[@]}" envfence run --verbose -p run.policy -- true
    refute_leaked
    assert_equal "$(grep -o 'NAME_[0-9]*' <<<"$output" | sort -u | wc -l)" 40
    run fenced -u "$ALICE" "${entries[@]}" -- true
    assert_equal "$output" ''
}

@test "a violation that the command swallows is summed up, and fails with --fail-on-violation" {
    local swallow=(sh -c "SWALLOWED=$SECRET env 2>/dev/null; exit 0")
    run as_alice envfence run -p run.policy -- "${swallow[@]}"
    assert_ran
    assert_says SWALLOWED
    refute_leaked
    run as_alice envfence run -p run.policy --fail-on-violation -- "${swallow[@]}"
    assert_status 1
    run as_alice TOKEN="$SECRET" envfence run -p run.policy --fail-on-violation -- env
    assert_ran
    run as_alice envfence run -p run.policy --fail-on-violation -- sh -c 'X=1 env; exit 7'
    assert_status 7
}

@test "--fail-on-violation still sees a violation when the daemon restarted meanwhile" {
    start_shell "$BOX" -u "$ALICE" sh -c 'envfence run -p run.policy --fail-on-violation -- sh; echo $? >w/status'
    ask 'SWALLOWED=1 env'
    restart_daemon KILL
    echo 'exit 0' >&"$QUESTIONS"
    eventually test -s w/status
    assert_equal "$(<w/status)" 1
}

@test "set and pin give their values, and only a pin is held to" {
    policy run "$BASICS" 'set TZ=UTC' 'pin LANG=C'
    run fenced -u "$ALICE" TZ=Asia/Tokyo LANG=de_DE.UTF-8 -- sh -c 'echo $TZ $LANG; TZ=EST printenv TZ; LANG=de env'
    assert_line 'UTC C'
    assert_line EST
    assert_refused
    assert_events 'exec denied insider LANG:value'
}

@test "under --mode audit nothing is withheld or refused, but set, pin and private still apply" {
    policy run "$BASICS" 'set TZ=UTC' 'pin LANG=C' 'private TMPDIR'
    run as_alice TOKEN="$SECRET" LANG=de envfence run --quiet -p run.policy --mode audit -- show-env
    assert_line "TOKEN=$SECRET"
    assert_line TZ=UTC
    assert_line LANG=C
    assert_says TMPDIR=/var/lib/envfence/private/
    assert_events 'exec logged outsider TOKEN:not-allowed'
}

@test "--allow, --grant and a repeated -p add to the policy" {
    policy more 'allow MORE'
    run as_alice MORE=1 ONCE=1 KEY=1 TOKEN="$SECRET" envfence run --quiet -p run.policy -p more.policy \
        --allow ONCE --grant KEY -- sh -c 'echo $MORE$ONCE$KEY$TOKEN; env'
    assert_line 111
    assert_refused
    assert_events 'exec denied holder KEY:not-granted'
}

@test "--mode settles two policies that disagree on the mode" {
    policy strips 'mode strip' 'allow PATH'
    policy enforces 'mode enforce'
    run as_alice envfence run -p strips.policy -p enforces.policy -- true
    assert_status 125
    assert_says 'choose with --mode'
    run as_alice envfence run -p strips.policy -p enforces.policy --mode enforce -- true
    assert_ran
}

@test "a background child stays fenced after run has returned, and the cgroup goes with it" {
    mkfifo -m 666 w/go
    fenced -u "$ALICE" -- sh -c "(read -r _ <w/go; TOKEN=$SECRET show-env; echo done) >w/said 2>&1 &"
    run ! has_no_run_cgroup
    echo >w/go
    eventually grep -q 'done' w/said
    run cat w/said
    assert_says 'Operation not permitted'
    refute_leaked
    eventually has_no_run_cgroup
}

@test "when run is killed its command dies, the children stay fenced, and then all is cleared" {
    policy run "$BASICS" 'private TMPDIR'
    start_shell "$BOX" -u "$ALICE" envfence run --quiet -p run.policy -- sh -c 'echo $$ >w/command; sh; :'
    ask 'echo "$TMPDIR"'
    local folder=$output
    kill -KILL "$PID"
    eventually has_ended "$(<w/command)"
    ask "TOKEN=$SECRET show-env"
    assert_refused
    [[ -d $folder ]]
    echo exit >&"$QUESTIONS"
    eventually has_no_run_cgroup
    eventually test ! -e "$folder"
}

@test "a run that ends while the daemon is down is cleared by the next daemon" {
    policy run "$BASICS" 'private TMPDIR'
    start_shell "$BOX" -u "$ALICE" envfence run --quiet -p run.policy -- sh
    ask 'touch "$TMPDIR/left"; echo "$TMPDIR"'
    stop_daemon KILL
    echo exit >&"$QUESTIONS"
    eventually has_ended "$PID"
    start_daemon
    eventually has_no_run_cgroup
    eventually test ! -e "$output"
}

@test "run works from a PID namespace, and moves in only the process that asked" {
    start_in "$BOX" sleep 600
    run outside unshare --pid --fork --mount-proc envfence run --quiet -p run.policy -- \
        sh -c "read -r own </proc/self/cgroup; wc -l <$CGROUPS\${own#0::}/cgroup.procs; TOKEN=$SECRET show-env"
    assert_line 2 # the shell and wc
    assert_refused
}

@test "each of 64 servers gets its own token, and one that lies within another gets both" {
    local rules=() tokens=() long
    for i in {00..63}; do
        rules+=("grant T${i}_TOKEN under */node_modules/mcp-$i/*")
        tokens+=("T${i}_TOKEN=$SECRET")
    done
    policy run "$BASICS" "${rules[@]}"
    long=$(printf 'folder/%.0s' {1..40})

    # assert_gets FOLDER NAMES: a holder of all the tokens starts a server there.
    assert_gets() {
        mkdir -p "$1"
        cp /usr/bin/env "$1/server"
        run fenced -u "$ALICE" "${tokens[@]}" -- sh -c "envfence exec -- ./$1/server; exit \$?"
        assert_ran
        assert_equal "$(grep -o '^T.._TOKEN' <<<"$output" | sort | xargs)" "$2"
    }
    assert_gets node_modules/mcp-00 T00_TOKEN
    assert_gets "${long}node_modules/mcp-63" T63_TOKEN
    assert_gets node_modules/mcp-40/node_modules/mcp-07 'T07_TOKEN T40_TOKEN'
    assert_gets node_modules/mcp-64 ''
}
