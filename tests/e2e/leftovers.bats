# stress: yes
# Runs leave nothing behind.
load helpers

# What the runs could leak, as one line.
inventory() {
    local descriptors=("/proc/$DAEMON_PID/fd/"*)
    echo "cgroups $(find "$BOX" -type d | wc -l)" \
        "files $(find /var/lib/envfence /run/envfence -mindepth 1 | wc -l)" \
        "descriptors ${#descriptors[@]}" \
        "$(envfence status --json | jq -r '"fences \(.fences | length) images \(.images)"')" \
        "entries $(map_entries fences) $(map_entries standings) $(map_entries scripts)" \
        "maps $(bpftool -j map list | jq length)"
}

is_idle() {
    [[ $(inventory) == *'fences 0 images 0 entries 0 0 0 '* ]]
}

inventory_is() {
    local now=$(inventory)
    [[ $now == "$1" ]] || fail "$now"
}

resident_kib() {
    awk '$1 == "VmRSS:" { print $2 }' "/proc/$DAEMON_PID/status"
}

# Each run has an image of its own, and leaves a file in its private folder.
make_runs() {
    as_alice sh -ec "for n in \$(seq $1); do
        envfence run --quiet -p run.policy --allow RUN_\$n -- ./job; done"
}

@test "after 200 runs no cgroup, folder, map entry or descriptor is left, and memory is flat" {
    restart_daemon
    policy run "$BASICS" 'private TMPDIR'
    script job ': >"$TMPDIR/left"'
    make_runs 50
    eventually is_idle
    local before=$(inventory) warm=$(resident_kib)
    make_runs $((200 * STRESS - 50))
    eventually inventory_is "$before"
    assert_equal "$(find "$BOX" /var/lib/envfence/private -name 'envfence-*' -o -name left)" ''
    assert_holds "$(resident_kib) <= $warm + 512 && $(resident_kib) < 16 * 1024"
}
