# What runs where: tests/plan.txt, and the suites of make test.
load cli

CHECKOUT=$BATS_TEST_DIRNAME/../..
RUN_TESTS=$CHECKOUT/tools/run-tests

# runs COLUMNS [OPTION...]: the runs, on one line, in a checkout whose one file has that row.
runs() {
    mkdir -p tools tests/e2e
    cp -r "$RUN_TESTS" "$CHECKOUT/tools/guest.d" tools/
    touch tests/e2e/a.bats
    echo "e2e/a.bats $1" >tests/plan.txt
    tools/run-tests --list "${@:2}" >listed || return
    cut -d ' ' -f 2- listed | paste -sd ,
}

@test "'any' is the five default configurations, or the one that is asked for" {
    same "$(runs '- - 1 any' --all)" '7.x 1,stock-ubuntu 1,6.1 1,6.12 1,7.x-nolsm 1'
    same "$(runs '- - 1 any' --config 6.12-nolsm)" '6.12-nolsm 1'
    same "$(runs '- - 1 6.12' --config 6.1)" ''
}

@test "make test and CI each take their own column, and the first number of CPUs" {
    same "$(runs '7.x 6.1,6.12 2,1 any')" '7.x 2'
    same "$(runs '7.x 6.1,6.12 2,1 any' --remaining)" '6.1 2,6.12 2'
    same "$(runs '7.x - 1 any' --remaining)" ''
}

@test "stress runs only the files that ask for it, with each of their CPU counts" {
    same "$(runs '- - 1,2 6.1' --stress)" ''
    echo '# stress: yes' >tests/e2e/a.bats
    same "$(runs '- - 1,2 6.1' --stress)" '6.1 1,6.1 2'
}

@test "a file with no row, two rows or the wrong number of columns is an error" {
    for row in '- - 1' '7.x, 6.1 - 1 any' $'- - 1 any\ne2e/a.bats - - 1 any'; do
        run runs "$row"
        expect 125 'needs one row of five columns'
    done
    touch tests/e2e/b.bats
    run runs '- - 1 any'
    expect 125 'tests/e2e/b.bats has no row in tests/plan.txt'
}

@test "every row names a file" {
    cd "$CHECKOUT/tests"
    awk '/^[^#]/ { print $1 }' plan.txt | xargs ls >/dev/null
}

@test "make test-all runs every end-to-end file and each run of CI, which repeats none" {
    "$RUN_TESTS" --list --all | sort >all
    { "$RUN_TESTS" --list && "$RUN_TESTS" --list --remaining; } | sort >ci
    same "$(cut -d ' ' -f 1 all | sort -u)" "$(cd "$CHECKOUT" && printf '%s\n' tests/e2e/*.bats | sort)"
    same "$(uniq -d ci)" ''
    same "$(comm -23 ci all)" ''
}

@test "an unknown suite is an error that lists the suites" {
    run make -C "$CHECKOUT" test SUITE=agent
    expect 2 "there is no suite 'agent'; the suites are: remaining stress agents"
}
