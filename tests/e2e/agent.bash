# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# A shell that plays an agent under that agent's default policy, for tests that have loaded masks.bash.
# It starts servers and tools as Claude Code does: each in a fork, with its whole environment.

TOKENS=(ghp_${MARK}{A,B,C,D,E}k2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc)

# agent [NAME=VALUE...] SCRIPT: $AGENT, by default claude, runs the script in its own process. There
# `tool SCRIPT` is a tool call, $OPTIONS are its options, and $SETTINGS is the value of --settings.
agent() {
    mkdir -p "$T/bin"
    # shellcheck disable=SC2016 # these are for the agent's shell
    script "$T/bin/${AGENT:-claude}" 'while [ $# -gt 1 ]; do OPTIONS="$OPTIONS $1"; [ "$1" != --settings ] || SETTINGS=$2; shift; done' \
        'tool() { sh -c ". ${CLAUDE_ENV_FILE:-/dev/null}; $1"; }' 'eval "$1"'
    outside -u "$ALICE" HOME="$HER_HOME" "${@:1:$#-1}" env PATH="$T/bin:$PATH" envfence run "${AGENT:-claude}" -p "${!#}"
}

# server FILE: a program of Alice's that prints its variables, each after its first argument.
server() {
    # shellcheck disable=SC2016
    save "$1" '#!/bin/sh' 'export -p | sed "s/^/$1: /"'
    chmod +x "$1"
}

# allow WORD...: Alice types it in the working folder, outside the fence.
allow() {
    outside -u "$ALICE" HOME="$HER_HOME" envfence allow "$@"
}

# assert_has WHO VALUE...: of the planted values, the lines that start with WHO have exactly these.
assert_has() {
    assert_equal "$(grep "^$1: " <<<"$output" | grep -o "[a-z_]*$MARK[-A-Za-z0-9]*" | sort -u | xargs)" \
        "$(printf '%s\n' "${@:2}" | sort -u | xargs)"
}
