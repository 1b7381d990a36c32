# The helper that writes to a process's memory is in the kernel only once a policy needs it, and
# never if root says so.
load helpers

# bpftool reads all of /proc/kallsyms for each program, which takes seconds here. It gets an excerpt.
writing_helper_is_loaded() {
    [[ -e symbols ]] || grep -wF -e bpf_probe_write_user -e __bpf_call_base /proc/kallsyms >symbols
    bpftool -j link list | jq -r '.[] | "prog dump xlated id \(.prog_id)"' >dumps
    unshare -m sh -c 'mount --bind symbols /proc/kallsyms && bpftool batch file dumps' >instructions
    grep -q 'call bpf_probe_write_user' instructions
}

@test "the writing helper is loaded with the first stripping policy, while other fences hold" {
    unload_guard
    start_daemon
    tag "$BOX/enforcing" "$BASICS"
    tag "$BOX/auditing" 'mode audit' "$BASICS"
    run ! writing_helper_is_loaded

    start_in "$BOX/enforcing" nice -n 19 exec-loop "$T/stop" TOKEN="$SECRET" >forbidden
    fence 'mode strip' "$BASICS"
    run inside TOKEN="$SECRET" show-env
    assert_ran
    refute_leaked
    touch stop
    writing_helper_is_loaded

    eventually test -s forbidden
    read_tally "$(<forbidden)"
    assert_holds "$refused > 0 && $leaked + $clean + $other == 0"
}

# assert_stripped_by kernel|daemon
assert_stripped_by() {
    run inside TOKEN="$SECRET" show-env
    assert_ran
    refute_leaked
    assert_equal "$(host_status '"\(.can_strip) \(.strip_by)"')" "true $1"
}

@test "--strip-in-daemon takes the writing helper out of the kernel, and a start without it puts it back" {
    fence 'mode strip' "$BASICS"
    assert_stripped_by kernel
    stop_daemon
    start_daemon --strip-in-daemon
    assert_stripped_by daemon
    tag "$BOX/later" 'mode strip' "$BASICS" 'allow LATER'
    run ! writing_helper_is_loaded
    restart_daemon
    assert_stripped_by kernel
    writing_helper_is_loaded
}
