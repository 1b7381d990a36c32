# The Helm chart on a real cluster. Each test goes on from where the one before it ended.
load ../e2e/helpers
load ../e2e/container-files
load cluster

export PATIENCE=900
SHARED=/var/tmp/shared
ENVFENCE=/opt/envfence/envfence

setup_file() {
    start_cluster
    make_container_root /var/tmp/root
    import_image /var/tmp/root localhost/pause:1 /bin/tini /bin/sleep 100000
    import_image /var/tmp/root localhost/app:1 /bin/app
    ctr -n k8s.io images import /src/build/image.tar
    kubectl create secret generic key --from-literal API_KEY="$SECRET"
    cp /etc/containerd/config.toml /var/tmp/config-before.toml
    mkdir -m 777 "$SHARED"
}

setup() {
    :
}

teardown() {
    [[ ! ${BATS_TEST_COMPLETED:-} ]] || return 0
    kubectl get pods --all-namespaces
    grep -h " stderr " /var/log/pods/kube-system_*/*/*.log | tail -n 20
    journalctl -o short >"$OUT/journal"
}

# chart install|upgrade [OPTION...]
chart() {
    helm "$1" envfence /src/tools/kubernetes/chart --namespace kube-system --wait --timeout 15m "${@:2}"
}

# pod NAME JQ-FILTER SCRIPT: a pod whose entry point runs SCRIPT, with the Secret in its environment.
pod() {
    jq -n --arg name "$1" --arg script "$3" --arg shared "$SHARED" '{apiVersion: "v1", kind: "Pod",
        metadata: {name: $name}, spec: {hostNetwork: true, terminationGracePeriodSeconds: 0,
        volumes: [{name: "shared", hostPath: {path: $shared}}],
        containers: [{name: "app", image: "localhost/app:1", command: ["/bin/sh", "-c", $script],
            env: [{name: "COLOUR", value: "blue"}], envFrom: [{secretRef: {name: "key"}}],
            volumeMounts: [{name: "shared", mountPath: "/shared"}]}]}} | '"$2" >"$STATE/pod.json"
    kubectl create --validate=false -f "$STATE/pod.json"
}

# under POLICY: a filter for `pod`.
under() {
    echo ".spec.runtimeClassName = \"envfence\" | .metadata.annotations[\"envfence/policy\"] = \"$1\""
}

# The entry point notes that it has the key, and has a child list its own environment.
REPORT='{ echo "entry point ${API_KEY:+has the key}"; /bin/tool; }'

# has_lines COUNT PATTERN FILE
has_lines() {
    sleep 2
    [[ -e $3 ]] && (($(grep -c "$2" "$3") >= $1))
}

daemon_log() {
    kubectl logs --namespace kube-system daemonset/envfence
}

@test "before the chart, a pod's child has the pod's Secret" {
    pod plain . "$REPORT >/shared/plain; exec sleep 100000"
    eventually has_lines 1 COLOUR "$SHARED/plain"
    run cat "$SHARED/plain"; assert_leaked
    run kubectl exec plain -- /bin/tool; assert_leaked
}

@test "after helm install, the entry point keeps the Secret, and neither its child nor kubectl exec gets it" {
    chart install --set-string policies.mine='include container'
    pod web "$(under mine)" "while :; do $REPORT >>/shared/web; sleep 3; done"
    eventually has_lines 1 COLOUR "$SHARED/web"
    run cat "$SHARED/web"; assert_line 'entry point has the key'; refute_leaked
    run kubectl exec web -- /bin/sh -c '/bin/tool; cat /proc/1/environ'
    assert_line COLOUR=blue; assert_refused
    run kubectl exec plain -- /bin/tool; assert_leaked
    kubectl delete pod plain
}

@test "the daemon's log names the pod in JSON, and its counters are served" {
    run daemon_log; refute_leaked
    assert_equal "$(grep '^{' <<<"$output" | jq -rs 'map("\(.namespace) \(.pod) \(.container) \(.kind)") | unique[]')" \
        $'default web app environ\ndefault web app exec'
    run curl -fsSi "http://$ADDRESS:9467/metrics.txt"
    assert_says 'text/plain'; assert_line 'envfence_up 1'
    assert_line 'envfence_violations_total{policy="mine",kind="environ",action="denied"} 1'
}

@test "a pod that asks keeps its service account's token and a mounted Secret to its entry point, and a child has the service links" {
    kubectl create service clusterip secret-store --tcp 80
    pod files '.spec.runtimeClassName = "envfence" | .metadata.annotations["envfence/grant"] = "'"$ACCOUNT"'/token /etc/key" |
        .spec.volumes += [{name: "key", secret: {secretName: "key"}}] |
        .spec.containers[0].volumeMounts += [{name: "key", mountPath: "/etc/key"}]' \
        "{ read -r key </etc/key/API_KEY; read -r token <$ACCOUNT/token; echo \"entry point has \${key:+key} \${token:+token}\"
        /bin/cat /etc/key/API_KEY $ACCOUNT/token $ACCOUNT/namespace; echo; /bin/tool; } >/shared/files 2>&1; exec sleep 100000"
    eventually has_lines 1 COLOUR "$SHARED/files"
    run cat "$SHARED/files"; refute_leaked
    assert_line 'entry point has key token'; assert_line default; assert_line SECRET_STORE_SERVICE_PORT=80
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 2
    run kubectl exec web -- /bin/cat "$ACCOUNT/token"; assert_says eyJ
    run kubectl exec files -- /bin/cat "$ACCOUNT/token"; assert_says 'Permission denied'; refute_says eyJ
    kubectl delete pod files
}

@test "an unknown policy keeps a pod from starting, and an annotation without the RuntimeClass is refused" {
    says_why() {
        sleep 5
        kubectl get events --field-selector involvedObject.name=unknown | grep -q "no policy is named 'none'"
    }
    pod unknown "$(under none)" "$REPORT >/shared/unknown"
    eventually says_why
    kubectl delete pod unknown
    [[ ! -e $SHARED/unknown ]]
    run pod classless "$(under mine) | del(.spec.runtimeClassName)" true
    assert_status 1; assert_says 'needs runtimeClassName: envfence'
}

@test "20 restarts of a pod leak nothing, though the daemon's pod is deleted meanwhile" {
    pod restarts '.spec.runtimeClassName = "envfence"' "$REPORT >>/shared/restarts"
    eventually has_lines 5 COLOUR "$SHARED/restarts"
    before=$("$ENVFENCE" status --json | jq .daemon_pid)
    kubectl delete pod --namespace kube-system --selector app.kubernetes.io/name=envfence
    eventually has_lines 21 COLOUR "$SHARED/restarts"
    kubectl delete pod restarts
    assert_holds "$("$ENVFENCE" status --json | jq .daemon_pid) != $before"
    run sort -u "$SHARED"/{restarts,web}; refute_leaked
    assert_equal "$(grep '^entry point' <<<"$output")" 'entry point has the key'
}

@test "helm upgrade swaps the policy of a running pod, whose children never get the Secret" {
    chart upgrade --set-string policies.mine=$'include container\ndeny COLOUR'
    rounds=$(grep -c '^entry point' "$SHARED/web")
    eventually has_lines $((rounds + 3)) '^entry point' "$SHARED/web"
    run sort -u "$SHARED/web"; refute_leaked
    assert_equal "$(grep '^entry point' <<<"$output")" 'entry point has the key'
    run tac "$SHARED/web"
    output=$(awk '/^entry point/ && ++seen == 2 { exit } 1' <<<"$output")
    assert_says PATH=; refute_says COLOUR
    assert_equal "$(kubectl get pod web -o jsonpath='{.status.containerStatuses[0].restartCount}')" 0
    echo "# the daemon: $(grep VmRSS "/proc/$("$ENVFENCE" status --json | jq .daemon_pid)/status" | xargs)," \
        "the maps: $(bpftool -j map list | jq 'map(.bytes_memlock) | add / 1024 | round') kB" >&3
}

@test "helm uninstall waits for the last fenced pod, and then leaves the node clean" {
    helm uninstall envfence --namespace kube-system --timeout 15m 3>&- &
    is_waiting() {
        sleep 2
        grep -qs 'waiting for the daemon' /var/log/pods/kube-system_envfence-cleanup-*/clean/*.log &&
            ! "$ENVFENCE" status >/dev/null 2>&1
    }
    eventually is_waiting
    sleep 15
    [[ -d $PINS ]]
    kubectl delete pod web
    wait $!
    run sort -u "$SHARED/web"; refute_leaked
    cmp /etc/containerd/config.toml /var/tmp/config-before.toml
    for path in "$PINS" /opt/envfence /run/envfence /etc/envfence /var/lib/envfence; do
        [[ ! -e $path ]] || fail "$path is left"
    done
    assert_equal "$(kubectl get daemonsets,jobs,runtimeclasses --all-namespaces -o name)" ''
    pod after . "$REPORT >/shared/after; exec sleep 100000"
    eventually has_lines 1 COLOUR "$SHARED/after"
}
