# Ralph enables this workflow while a run has a pull request or a plan file that a push can affect, and disables it
# afterwards. Keep its file name. With the App it does nothing and can be deleted.
name: Ralph watch

on:
  push:
    branches: [main, master] # your default branch

permissions: {}

jobs:
  event:
    name: Record the push
    if: ${{ !vars.RALPH_APP_URL }}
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
