# status --prometheus and daemon --metrics-file. The package suite also gives them to promtool.
load helpers

has_line() {
    grep -qsxF "$2" "$1"
}

# A preemptible kernel can skip a check at any moment, so two readings of that counter may differ.
without_skips() {
    sed -E 's/^(envfence_runs_skipped_total) [0-9]+$/\1 N/'
}

@test "counters are per policy, kind and action, and outlast their fence" {
    local series='envfence_violations_total{policy="coun\"ted",kind='
    FENCE=$BOX/'coun"ted'
    fence "$BASICS"
    run inside TOKEN="$SECRET" show-env
    run inside TOKEN="$SECRET" show-env
    run inside cat /proc/1/environ
    rmdir "$FENCE"
    run envfence status --prometheus
    assert_ran
    assert_line 'envfence_up 1'
    assert_line "$series"'"exec",action="denied"} 2'
    assert_line "$series"'"environ",action="denied"} 1'
    assert_line "$series"'"exec",action="stripped"} 0'
    assert_says $'\nenvfence_events_lost_total '
    assert_says $'\nenvfence_runs_skipped_total '
}

@test "the metrics file follows the counters, is renewed when idle, and shows a stopped daemon" {
    stop_daemon
    start_daemon --metrics-file "$T/envfence.prom"
    FENCE=$BOX/filed
    fence "$BASICS"
    run inside TOKEN="$SECRET" show-env
    eventually has_line envfence.prom 'envfence_violations_total{policy="filed",kind="exec",action="denied"} 1'
    assert_equal "$(as_alice cat envfence.prom | without_skips)" "$(envfence status --prometheus | without_skips)"
    rm envfence.prom
    eventually has_line envfence.prom 'envfence_up 1'
    stop_daemon
    has_line envfence.prom 'envfence_up 0'
    run envfence status --prometheus
    assert_status 1
    assert_line 'envfence_up 0'
}
