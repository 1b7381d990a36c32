# Turns the samples of tools/bench/starts and tools/bench/costs, one file for each guest, into a Markdown table.

{
    host = FILENAME
    sub(/.*\//, "", host)
    key = host ":" $1
    for (i = ++count[key]; i > 1 && sample[key, i - 1] > $2; i--)
        sample[key, i] = sample[key, i - 1]
    sample[key, i] = $2
}

# The mean without the highest and the lowest fifth, in which the guest's own chores fall.
function mean(key,    cut, i, sum) {
    if (!(key in count)) {
        print "table.awk: no samples of " key >"/dev/stderr"
        exit 1
    }
    cut = int(count[key] / 5)
    for (i = cut + 1; i <= count[key] - cut; i++)
        sum += sample[key, i]
    return sum / (count[key] - 2 * cut)
}

# The square of that mean's standard error, after Yuen.
function variance(key,    cut, kept, i, at, sum, squares) {
    cut = int(count[key] / 5)
    kept = count[key] - 2 * cut
    for (i = 1; i <= count[key]; i++) {
        at = i <= cut ? cut + 1 : i > cut + kept ? cut + kept : i
        sum += sample[key, at]
        squares += sample[key, at] ^ 2
    }
    return (squares - sum ^ 2 / count[key]) / (kept * (kept - 1))
}

function baseline(key) {
    sub(/\..*/, ".absent", key)
    return key
}

function added(key) {
    return mean(key) - mean(baseline(key))
}

function grouped(number,    text) {
    text = sprintf("%.0f", number)
    while (text ~ /[0-9][0-9][0-9][0-9]/)
        sub(/[0-9][0-9][0-9]($|,)/, ",&", text)
    return text
}

function row(label, instructions, result) {
    printf "| %s | %s | %s |\n", label, instructions, result
}

function overhead(label, key,    base, error) {
    base = mean(baseline(key))
    error = 2 * sqrt(variance(key) + variance(baseline(key)))
    row(label, grouped(mean(key)), sprintf("%+.2f%% ± %.2f", 100 * added(key) / base, 100 * error / base))
}

function peer(label, key,    base) {
    base = mean("lsm:tool.absent")
    row(label, grouped(mean(key)), sprintf("adds %s times what envfence does", grouped((mean(key) - base) / added("lsm:tool.daemon"))))
}

function start(label, key, other, name) {
    row(label, grouped(mean("starts:" key)), sprintf("%.2f times %s", mean("starts:" key) / mean("starts:" other), name))
}

END {
    row("`envfence run true`, start to exit", "Instructions", "Against")
    row("---", "---:", "---")
    start("in a small home", "small", "firejail", "firejail")
    start("with 100,000 files in the home, 20,000 of them in the project, and 30 secrets", "large", "srt", "sandbox-runtime there")
    start("the same", "large", "medium", "a tenth of the files")
    start("the same, where git tracks none of the project", "untracked", "srt", "sandbox-runtime")
    if (!events)
        exit
    print ""
    row("Work", "Instructions", "Against no guard")
    row("---", "---:", "---")
    overhead("a tool call, whose key is stripped: in the kernel", "lsm:tool.kernel")
    overhead("with the daemon's handling of the event", "lsm:tool.daemon")
    overhead("under lockdown", "lockdown:tool.daemon")
    peer("the tool call wrapped in bubblewrap", "lsm:bwrap")
    peer("in firejail", "lsm:firejail")
    peer("in sandbox-runtime", "lsm:srt")
    overhead("an exec further down in the sealed fence", "lsm:exec.sealed")
    overhead("under `enforce`, with ten name rules", "lsm:exec.names")
    overhead("the same among 1,000 fences", "lsm:exec.many")
    overhead("outside any fence", "lsm:exec.outside")
    overhead("open and close outside any fence", "lsm:open.outside")
    overhead("while a sealed fence exists", "lsm:open.beside")
    overhead("in the sealed fence", "lsm:open.sealed")
    overhead("in a project in the home, under a user's `run`", "lsm:home.run")
    overhead("under 5 path rules", "lsm:open.rules5")
    overhead("under 500", "lsm:open.rules500")
    overhead("a C build of four files in the sealed fence", "lsm:build.sealed")
    overhead("`grep -r` over 10,000 files there", "lsm:grep.sealed")
    overhead("without the bpf LSM: the tool call, in the kernel", "nolsm:tool.kernel")
    overhead("the exec further down", "nolsm:exec.sealed")
    overhead("the exec under `enforce`", "nolsm:exec.names")
    overhead("the exec outside", "nolsm:exec.outside")
    overhead("the C build", "nolsm:build.sealed")
    overhead("on `stock-ubuntu`: the tool call", "ubuntu:tool.daemon")
    overhead("the exec further down", "ubuntu:exec.sealed")
    overhead("open and close outside any fence", "ubuntu:open.outside")
    overhead("while a sealed fence exists", "ubuntu:open.beside")
    overhead("in the sealed fence", "ubuntu:open.sealed")
    overhead("under a user's `run`", "ubuntu:home.run")
    overhead("the C build", "ubuntu:build.sealed")
    row("events written as JSON, on the host", "", grouped(events) " a second")
    row("an idle daemon, over a minute", "", mean("lsm:wakes") " wakes")
    row("kernel memory of the guard", "", grouped(mean("lsm:memory") / 1024) " KiB")
}
