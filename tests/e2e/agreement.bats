# Random policies, environments and files get the same verdicts from the kernel as from the reference.
load helpers

@test "3,000 random execs run, are stripped or are refused just as the reference evaluator says" {
    # It starts itself each time, which from the shared folder would be several times slower.
    cp "$(command -v agree)" .
    run --separate-stderr ./agree "$FENCE" 20 75
    assert_ran
    read -r ran stripped refused <<<"$output"
    assert_equal $((ran + stripped + refused)) 3000
    ((ran > 100 && stripped > 100 && refused > 100)) || fail "too one-sided: $output"
}

@test "random files are hidden, read-only or open just as the reference evaluator says" {
    cd w
    run --separate-stderr agree-files "$FENCE" 15 150
    assert_ran
    read -r hidden read_only open <<<"$output"
    ((hidden > 100 && read_only > 50 && open > 100)) || fail "too one-sided: $output"
}
