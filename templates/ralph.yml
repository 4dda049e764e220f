# Copy the files of this folder to .github/workflows/ on your default branch, and add the secret ANTHROPIC_API_KEY.
# Replace _OWNER_ and COMMIT with your copy of Ralph. With the Ralph App, also set the repository variable RALPH_APP_URL.
name: Ralph
# Ralph finds the job that it asked for by this name.
run-name: ${{ inputs.dispatch && format('Ralph run {0} ({1})', inputs.run, inputs.dispatch) || '' }}

on:
  workflow_dispatch:
    inputs:
      issue:
        description: Number of the issue that holds the PRD
      prd:
        description: Or the path of a PRD in the repository
      base:
        description: Branch to build on
      agent:
        description: Agent to use
      model:
        description: Model to use
      preset:
        description: Preset to use, such as "debug" or "research"
      limits:
        description: Limits, such as "attempts=2, usd=10"
      only:
        description: Only these stories, such as "US-001, US-004"
      max-stories:
        description: At most this many stories
      run:
        description: Leave empty; Ralph sets it
      dispatch:
        description: Leave empty; Ralph sets it

  # With the App, the triggers below and the job `event` do nothing and can be deleted.
  issues:
    types: [labeled, unlabeled, edited, closed]
  issue_comment:
    types: [created, edited]
  pull_request:
    types: [closed, reopened, labeled, unlabeled]
  pull_request_review:
    types: [submitted]
  push:
    branches: ["ralph/**"]
  workflow_run: # zizmor: ignore[dangerous-triggers] The job `event` checks out and runs none of the repository's code.
    workflows: ["*"]
    types: [completed]
    branches: ["ralph/**"]

permissions: {}
# A dispatched job could otherwise write caches that your other workflows trust.
cache-mode: read

jobs:
  work:
    name: Work
    if: github.event_name == 'workflow_dispatch'
    runs-on: ${{ vars.RALPH_RUNS_ON || 'ubuntu-latest' }}
    permissions:
      actions: write # to ask for the next job, and to enable Ralph's other workflows
      checks: write # to show the gates
      contents: write # to push the branch and the run's state
      id-token: write # to prove itself to the App; without the App, delete this line
      issues: write # to comment and label
      pull-requests: write # to open the pull request
    outputs:
      status: ${{ steps.ralph.outputs.status }}
    steps:
      # Install what your project needs here, such as a version of Python. No checkout is needed.
      - uses: &ralph _OWNER_/ralph/action@COMMIT # zizmor: ignore[unpinned-uses]
        id: ralph
        with:
          app-url: ${{ vars.RALPH_APP_URL }}
          webhook-url: ${{ secrets.RALPH_WEBHOOK_URL }} # zizmor: ignore[secrets-outside-env]
          issue: ${{ inputs.issue }}
          prd: ${{ inputs.prd }}
          base: ${{ inputs.base }}
          agent: ${{ inputs.agent }}
          model: ${{ inputs.model }}
          preset: ${{ inputs.preset }}
          limits: ${{ inputs.limits }}
          only: ${{ inputs.only }}
          max-stories: ${{ inputs.max-stories }}
          run: ${{ inputs.run }}
          dispatch: ${{ inputs.dispatch }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }} # zizmor: ignore[secrets-outside-env]
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }} # zizmor: ignore[secrets-outside-env]
          COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }} # zizmor: ignore[secrets-outside-env]
          AMP_API_KEY: ${{ secrets.AMP_API_KEY }} # zizmor: ignore[secrets-outside-env]
          CURSOR_API_KEY: ${{ secrets.CURSOR_API_KEY }} # zizmor: ignore[secrets-outside-env]
          KIRO_API_KEY: ${{ secrets.KIRO_API_KEY }} # zizmor: ignore[secrets-outside-env]
          ANTHROPIC_BASE_URL: ${{ vars.ANTHROPIC_BASE_URL }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          GOOGLE_GEMINI_BASE_URL: ${{ vars.GOOGLE_GEMINI_BASE_URL }}

  # Records what happened and asks for a worker. It has no concurrency group, which would drop events.
  event:
    name: Record the event
    # It also replaces a worker that died, which is one that gave no status.
    needs: work
    # These filters only save minutes. The action checks who may do what.
    if: >-
      always() && !vars.RALPH_APP_URL
      && (github.event_name != 'workflow_dispatch' || (needs.work.result != 'success' && !needs.work.outputs.status))
      && (github.event_name != 'issues' || contains(toJSON(github.event.issue.labels.*.name), 'ralph') || github.event.label.name == 'ralph')
      && (github.event_name != 'issue_comment' || contains(toJSON(github.event.issue.labels.*.name), 'ralph') || contains(github.event.comment.body, 'ralph') || github.event.issue.user.type == 'Bot')
      && (!github.event.pull_request || (github.event.pull_request.head.repo.full_name == github.repository && (github.event.pull_request.user.type == 'Bot' || startsWith(github.event.pull_request.head.ref, 'ralph') || contains(toJSON(github.event.pull_request.labels.*.name), 'ralph') || github.event.label.name == 'ralph')))
      && (github.event_name != 'pull_request' || github.event.action == 'closed' || github.event.action == 'reopened' || github.event.label.name == 'ralph')
      && (github.event_name != 'push' || github.event.sender.type != 'Bot' || !startsWith(github.ref, 'refs/heads/ralph/'))
      && (github.event_name != 'workflow_run' || github.event.workflow_run.conclusion == 'failure')
    runs-on: ${{ vars.RALPH_RUNS_ON || 'ubuntu-latest' }}
    timeout-minutes: 10
    permissions:
      actions: write # to ask for a worker, and to enable Ralph's other workflows
      checks: write # to update the run's check
      contents: write # to save the run's state
      issues: write # to comment and label
      pull-requests: write # to update the pull request
      statuses: read # to see what other CI services report
    steps:
      - uses: *ralph
        with:
          worker-result: ${{ needs.work.result }}
          webhook-url: ${{ secrets.RALPH_WEBHOOK_URL }} # zizmor: ignore[secrets-outside-env]
