# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# For the tests of masks, which have loaded helpers.bash and files.bash.

STAND_IN='envfence[0-7][0-9a-z]{15,}'

# Alice's home is $T/w, and she works in its folder shop/ under the default policy.
set_up_home() {
    set_up_test
    HER_HOME=$T/w
    mkdir "$HER_HOME/shop"
    chown -R "$ALICE:$ALICE" "$HER_HOME"
    cd "$HER_HOME/shop" || return
    policy run 'include agent sealed'
}

# save FILE LINE...: Alice writes a file from outside the fence.
save() {
    outside -u "$ALICE" sh -c 'mkdir -p "$(dirname "$0")" && printf "%s\n" "$@" >"$0"' "$@"
}

# start_tool [NAME=VALUE...]: a tool's shell that `ask` gives commands. PID is that of `run`.
start_tool() {
    start_shell "$BOX" -u "$ALICE" HOME="$HER_HOME" "$@" envfence run -q -p "$T/run.policy" -- sh -c 'sh; exit $?'
}

# tool_sees TEXT SCRIPT: for `eventually`. It ends the test if the script ever prints a planted value.
tool_sees() {
    ask "$2"
    refute_leaked || exit
    [[ $output == *"$1"* ]]
}

assert_stand_in() {
    refute_leaked
    [[ $output =~ ${1:-}$STAND_IN ]] || fail "expected a stand-in after '${1:-}' in: ${output:0:2000}"
}
