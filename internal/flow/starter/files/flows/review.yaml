# yaml-language-server: $schema=../flow.schema.json
description: Review a change from several angles at once, and merge the verdicts

inputs:
  base: {type: string, default: HEAD, description: The commit or branch to compare with}
  angles: {type: array, items: string, default: [correctness, security, tests]}

steps:
  diff:
    command: [git, diff, --no-ext-diff, --end-of-options, "${{ inputs.base }}", --]
    rerun: true

  reviews:
    needs: [diff]
    if: steps.diff.stdout != ""
    for_each: inputs.angles
    expert: reviewer
    retries: 1
    prompt: |
      Review this change for ${{ item }}, and for nothing else.

      ${{ steps.diff.stdout }}
    schema: &verdict
      type: object
      properties:
        findings: {type: array, items: string}
        approved: boolean
      required: [findings, approved]
      additionalProperties: false

  merge:
    needs: [reviews]
    if: steps.reviews.ok
    expert: triager
    prompt: |
      Merge these reviews into one verdict. Drop what is repeated or wrong, and put
      the gravest first. Approve only if nothing that is left must be fixed.

      ${{ map(steps.reviews.items, ({angle: .item, review: .output})) }}
    schema: *verdict

output: |
  ${{ !steps.merge.ok ? "There is nothing to review." : steps.merge.output.approved ? "Approved." : "Changes are needed." }}
  ${{ join(map(steps.merge.output.findings, "- " + #), "\n") }}
