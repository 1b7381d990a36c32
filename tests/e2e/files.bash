# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# For the tests of hidden files, which have loaded helpers.bash.

# plant FILE...: each holds the secret, and it and its folders are Alice's.
plant() {
    local file
    for file; do
        [[ $file != */* || -d ${file%/*} ]] || mkdir -p "${file%/*}"
        echo "$SECRET" >"$file"
    done
    chown -hR "$ALICE:$ALICE" .
}

# tool SCRIPT: a child of the command of Alice's `envfence run`, whose home is $HER_HOME, or else
# the working folder.
tool() {
    fenced -u "$ALICE" HOME="${HER_HOME:-$PWD}" -- sh -c 'sh -c "$0"; exit $?' "$1"
}

assert_hidden() {
    assert_holds "$status != 0"
    assert_says 'Permission denied'
    refute_leaked
}

# unfenced [NAME=VALUE...] SCRIPT: as `tool`, but in no fence.
unfenced() {
    outside -u "$ALICE" HOME="${HER_HOME:-$PWD}" "${@:1:$#-1}" sh -c "${!#}"
}

# tool_with NAME=VALUE... SCRIPT: as `tool`, where the caller of `run` has these variables.
tool_with() {
    fenced -u "$ALICE" HOME="${HER_HOME:-$PWD}" "${@:1:$#-1}" -- sh -c 'sh -c "$0"; exit $?' "${!#}"
}

# put FILE LINE...: writes a file of Alice's.
put() {
    [[ $1 != */* || -d ${1%/*} ]] || mkdir -p "${1%/*}"
    printf '%s\n' "${@:2}" >"$1"
    chown -hR "$ALICE:$ALICE" .
}

# Prints all that matters about the working folder, but for its subfolder tmp/.
describe_home() {
    find . -path ./tmp -prune -o -type f -printf '%p %m %s %n\n' -o -type d -printf '%p/ %m\n' -o -printf '%p %y %l\n'
}

# assert_each_changes_only_unfenced SCRIPT...: as a tool none changes the working folder, and each is
# refused. With no fence each does change it. The scripts may use tmp/ as they like.
assert_each_changes_only_unfenced() {
    local attempt before number=0
    install -d -o "$ALICE" tmp
    before=$(describe_home | sort)
    for attempt; do
        number=$((number + 1))
        printf '(mkdir tmp/%d; W=tmp/%d; %s) 2>&1 | sed "s/^/%d: /"\n' "$number" "$number" "$attempt" "$number"
    done >"$T/attempts"
    run tool_with "${VARIABLES[@]}" "sh $T/attempts"
    assert_equal "$(diff <(echo "$before") <(describe_home | sort))" ''
    assert_equal "$(grep -i 'permission denied\|could not write\|resource busy\|read-only file' <<<"$output" | cut -d : -f 1 | uniq | xargs)" "$(seq "$#" | xargs)"

    rm -rf tmp/*
    tar -cf "$T/home.tar" .
    for attempt; do
        unfenced "${VARIABLES[@]}" "W=tmp; $attempt" >/dev/null 2>&1 || true
        [[ $(describe_home | sort) != "$before" ]] || fail "changes nothing even with no fence: $attempt" || return
        find . -mindepth 1 -delete
        tar -xf "$T/home.tar"
    done
}

# assert_read_only_unfenced [NAME=VALUE...] -- FILE...: with no fence each is printed, and as a tool
# each is refused or has a stand-in.
assert_read_only_unfenced() {
    local variables=()
    while [[ $1 != -- ]]; do
        variables+=("$1")
        shift
    done
    shift
    run unfenced "cat ${*@Q}"
    assert_equal "$(grep -c "$MARK" <<<"$output")" "$#"
    run tool_with "${variables[@]}" "cat ${*@Q}"
    refute_leaked
    assert_equal "$(grep -c 'Permission denied\|^envfence[0-7]' <<<"$output")" "$#"
}

# Prints a line for each event about a file: what was done, why it was refused, and the file's name.
file_events() {
    events 'select(.kind == "file") | "\(.operation) \(.cause) \(.path | sub(".*/"; ""))"'
}
