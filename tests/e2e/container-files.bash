# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # dollars are for the container's shell, and variables are shared with the tests
# What the tests put in a container, from the guest's own files.

# make_container_root FOLDER: /bin/app and /bin/tool print their environment. /bin/agent says
# whether it has API_KEY, and then runs its arguments as a child. /bin/reader reads each file that
# it is given, and then has a child read it.
make_container_root() {
    local applet
    mkdir -p "$1"/{bin,tmp,etc,run,var}
    chmod 1777 "$1/tmp"
    cp /bin/busybox "$1/bin/"
    for applet in sh cat sleep true kill cp; do
        ln -sf busybox "$1/bin/$applet"
    done
    cp /usr/bin/tini-static "$1/bin/tini"
    cp "$(type -P show-env)" "$1/bin/app"
    cp "$(type -P show-env)" "$1/bin/tool"
    cp "$(type -P peek)" "$1/bin/"
    script "$1/bin/agent" 'echo "agent has ${API_KEY:+its key}"' '"$@"' 'exit $?'
    script "$1/bin/reader" 'for file; do' '    read -r line <"$file" && echo "own: $line"' \
        '    line=$(/bin/cat "$file") && echo "child: $line"' 'done' 'exit 0'
    ln -sfT ../run "$1/var/run"
    script "$1/bin/entrypoint" 'export PREPARED=yes' 'exec "$@"'
}

# The last `run` was of /bin/agent with /bin/tool as its child.
assert_only_agent_has_key() {
    assert_ran
    assert_line 'agent has its key'
    assert_says 'PATH='
    refute_leaked
}

ACCOUNT=/var/run/secrets/kubernetes.io/serviceaccount

# write_account FOLDER VERSION TOKEN: writes or renews a service account's volume, as the kubelet does.
write_account() {
    mkdir -p "$1/..$2"
    echo "$3" >"$1/..$2/token"
    echo shop >"$1/..$2/namespace"
    ln -s "..$2" "$1/..data_tmp"
    mv -T "$1/..data_tmp" "$1/..data"
    ln -sf ..data/{token,namespace} "$1"
}

# The last `run` was of /bin/reader, with COUNT files that hold a secret.
assert_only_reader_reads() {
    assert_equal "$(grep -c "^own: $MARK" <<<"$output") $(grep -c "$MARK" <<<"$output")" "$1 $1"
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" "$1"
}
