# Ralph enables this workflow while a run has a job, a deadline or CI to wait for, and disables it afterwards.
# Keep its file name. With the App it does nothing and can be deleted.
name: Ralph sweep

on:
  schedule:
    - cron: "23 * * * *"
  workflow_run: # zizmor: ignore[dangerous-triggers] The job checks out and runs none of the repository's code.
    workflows: [Ralph]
    types: [completed]

permissions: {}

jobs:
  event:
    name: Sweep
    if: >-
      !vars.RALPH_APP_URL
      && (github.event_name == 'schedule' || (github.event.workflow_run.event == 'workflow_dispatch' && github.event.workflow_run.conclusion != 'success'))
    runs-on: ${{ vars.RALPH_RUNS_ON || 'ubuntu-latest' }}
    timeout-minutes: 10
    permissions:
      actions: write # to ask for a worker, and to enable and disable Ralph's workflows
      checks: write # to update the run's check
      contents: write # to save the run's state
      issues: write # to comment and label
      pull-requests: write # to update the pull request
      statuses: read # to see what other CI services report
    steps:
      - uses: _OWNER_/ralph/action@COMMIT # zizmor: ignore[unpinned-uses]
        with:
          webhook-url: ${{ secrets.RALPH_WEBHOOK_URL }} # zizmor: ignore[secrets-outside-env]
