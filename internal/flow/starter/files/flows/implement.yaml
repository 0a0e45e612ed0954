# yaml-language-server: $schema=../flow.schema.json
description: Implement a task, test it, and have another vendor review it until approved

inputs:
  task: {type: string, description: What to build or fix}
  rounds: {type: integer, minimum: 1, default: 3, description: The most attempts}

# Your files stay as they are until `reins worktree merge`.
worktree: true

steps:
  work:
    loop:
      until: steps.review.output.approved
      max: inputs.rounds
    steps:
      # It keeps its session from round to round, so it needs only the news.
      implement:
        expert: implementer
        prompt: |
          ${{ round == 1 ? inputs.task
            : !previous.test.ok ? "The tests fail. Fix that.\n\n" + previous.test.text
            : "The reviewer asks for changes:\n\n" + previous.review.output.feedback }}

      test:
        needs: [implement]
        command: TEST_COMMAND
        timeout: 20m
        allow_failure: true
        rerun: true

      review:
        needs: [test]
        if: steps.test.ok
        expert: reviewer
        prompt: |
          Review the work on this task. The tests pass.

          The task: ${{ inputs.task }}

          What its author says: ${{ steps.implement.text }}
        schema:
          type: object
          properties:
            feedback: {type: string, description: What must change}
            approved: boolean
          required: [feedback, approved]
          additionalProperties: false

output: |
  Approved in round ${{ steps.work.rounds }}. ${{ steps.work.steps.implement.text }}
