# Under run, a program in a real terminal behaves as it does without it.
load helpers
load terminal

setup() {
    set_up_terminal
}

teardown() {
    tear_down_terminal
}

@test "in an interactive bash under run, Ctrl-Z, fg, Ctrl-C and resizing work" {
    type_line 'envfence run -p base -p sealed -- bash --norc'
    eventually shows '^bash-[0-9.]+\$ *$'
    type_line "TOKEN=x env; sleep 600"
    eventually shows 'Operation not permitted'
    eventually sleep_is S+
    terminal send-keys C-z
    eventually shows 'Stopped +sleep'
    type_line fg
    eventually sleep_is S+
    terminal send-keys C-c
    eventually sleep_is ''
    type_line 'echo "status $?"'
    eventually shows '^status 130'

    terminal resize-window -x 77 -y 33
    eventually reports_size
    type_line 'exit 5'
    eventually shows '^outer> *$'
    type_line 'echo "left with $?"'
    eventually shows '^left with 5'
}

reports_size() {
    type_line 'echo "size $COLUMNS $LINES"'
    sleep 0.3
    shows '^size 77 33'
}

@test "Ctrl-Z stops a plain command together with run, fg resumes it, and Ctrl-C ends a loop of runs" {
    type_line 'envfence run --quiet -p base -- sleep 600'
    eventually sleep_is S+
    terminal send-keys C-z
    eventually shows 'Stopped +envfence run'
    eventually sleep_is T
    type_line fg
    eventually sleep_is S+
    terminal send-keys C-c
    eventually sleep_is ''

    type_line 'clear; for n in 1 2; do envfence run --quiet -p base -- sleep 600; done'
    eventually sleep_is S+
    terminal send-keys C-c
    eventually sleep_is ''
    type_line 'echo "status $?"'
    eventually shows '^status 130'
}

@test "a bash whose profile exports a token runs its jobs without it, and Ctrl-Z and fg work" {
    printf '%s\n' "export GITHUB_TOKEN=$SECRET" 'PS1="inner> "' >profile
    type_line "bash --rcfile profile -ic 'env | grep -c $MARK' | sed 's/^/unfenced /'"
    eventually shows '^unfenced 1'
    type_line 'clear; envfence run --quiet -p agent -- bash --rcfile profile'
    eventually shows '^inner>'
    type_line "echo \"shell \${GITHUB_TOKEN:+has it}, tools \$(env | grep -c $MARK)\""
    eventually shows '^shell has it, tools 0'
    type_line 'for n in 1 2 3 4 5 6 7 8; do env | cat >/dev/null; /bin/true & wait $!; done; echo "done $?"'
    eventually shows '^done 0'
    run ! grep -E 'Stopped|Killed|not permitted' screen

    type_line 'clear; sleep 600'
    eventually sleep_is S+
    terminal send-keys C-z
    eventually shows 'Stopped +sleep'
    eventually sleep_is T
    type_line fg
    eventually sleep_is S+
    run tr '\0' '\n' <"/proc/$(pgrep -u "$ALICE" -x sleep)/environ"
    assert_line "PATH=$PATH"
    refute_leaked
    terminal send-keys C-c
    eventually sleep_is ''
    type_line 'echo "status $? with $(jobs | wc -l) jobs"'
    eventually shows '^status 130 with 0 jobs'
    assert_equal "$(events '"\(.action) \(.names[].name)"' | sort -u)" 'stripped GITHUB_TOKEN'
}
