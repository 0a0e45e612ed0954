# yaml-language-server: $schema=../flow.schema.json
# Every night: reins schedule add --cron "0 3 * * *" --flow triage
description: Go through the day's commits and the tests, and say what needs attention

inputs:
  since: {type: string, default: 24 hours ago, description: How far back to look}

timeout: 1h

steps:
  commits:
    command: [git, log, --stat, "--since=${{ inputs.since }}"]
    rerun: true

  test:
    command: TEST_COMMAND
    timeout: 20m
    allow_failure: true
    rerun: true

  # A quiet day costs nothing.
  report:
    needs: [commits, test]
    if: steps.commits.stdout != "" || !steps.test.ok
    team: triage
    prompt: |
      Give the morning's report: what is broken, what is risky, and what can wait.

      ${{ steps.test.ok ? "The tests pass." : "The tests fail:\n\n" + steps.test.text }}

      The commits since ${{ inputs.since }}:

      ${{ steps.commits.stdout }}

output: '${{ steps.report.ok ? steps.report.text : "No commits, and the tests pass." }}'
