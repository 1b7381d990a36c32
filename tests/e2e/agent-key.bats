# The agent-key scenario, with stripping and through `envfence exec`.
load helpers

# An agent that hands its whole environment to the shell named by its argument. The shell runs the
# agent's own file again, as a search tool.
write_agent() {
    cat >agent <<'END'
#!/usr/bin/python3 -Su
import os, subprocess, sys
role = "search" if sys.argv[1] == "--search" else "agent"
print(role, "has", os.environ.get("ANTHROPIC_API_KEY", "nothing"))
if role == "agent":
    subprocess.run([sys.argv[1], "-c", 'echo "shell has ${ANTHROPIC_API_KEY:-nothing}"; ./agent --search'],
                   check=True)
END
    chmod +x agent
    policy run 'include claude-code' "grant ANTHROPIC_API_KEY to $T/agent"
    run as_alice ANTHROPIC_API_KEY="$SECRET" ./agent bash
    assert_equal "${lines[*]}" "agent has $SECRET shell has $SECRET search has $SECRET"
}

@test "agent-key: the agent has its key, its shell works without it, and its own re-run does not get it back" {
    write_agent
    run fenced -u "$ALICE" ANTHROPIC_API_KEY="$SECRET" -- ./agent bash
    assert_equal "${lines[*]}" "agent has $SECRET shell has nothing search has nothing"
    assert_events 'exec stripped holder ANTHROPIC_API_KEY:not-granted'
}

@test "agent-key: with envfence-bash as the agent's shell, the same holds with no stripping" {
    write_agent
    ln -s /src/build/envfence envfence-bash
    run --separate-stderr fenced -u "$ALICE" ANTHROPIC_API_KEY="$SECRET" -- ./agent ./envfence-bash
    assert_equal "${lines[*]}" "agent has $SECRET shell has nothing search has nothing"
    assert_events
}
