name: Ralph
description: Turn a PRD into a pull request in which every story is verified
branding:
  icon: git-pull-request
  color: yellow

inputs:
  token:
    description: The job's own token. With the App it is used only to report that the App cannot be reached.
    default: ${{ github.token }}
  app-url:
    description: The address of the Ralph App, at which the job trades its OIDC identity for a token. Never take it from the dispatch form.
  webhook-url:
    description: A Slack-compatible address that also gets the notices.
  issue:
    description: Start from the PRD in the issue of this number.
  prd:
    description: Start from this file or folder in the repository.
  base:
    description: The branch to build on, instead of the configured or default one.
  agent:
    description: The agent to use, instead of the configured one.
  model:
    description: The model to use, instead of the configured one.
  preset:
    description: The preset to use, instead of the configured one.
  limits:
    description: Limits that replace the configured ones, such as "attempts=2, usd=10".
  only:
    description: Do only these stories, given as ids with commas between them.
  max-stories:
    description: Do at most this many stories.
  run:
    description: The run to work on. Ralph sets it when it asks for a job.
  dispatch:
    description: The request that this job answers. Ralph sets it when it asks for a job.
  worker-result:
    description: How the worker's job ended. With it, this job only replaces that worker.

outputs:
  run:
    description: The run's id.
    value: ${{ steps.ralph.outputs.run }}
  status:
    description: One of planning, running, waiting, paused, stopped, blocked, failed, partial and done.
    value: ${{ steps.ralph.outputs.status }}
  branch:
    description: The feature branch.
    value: ${{ steps.ralph.outputs.branch }}
  pull-request:
    description: The pull request's number, once there is one.
    value: ${{ steps.ralph.outputs.pull-request }}

runs:
  using: composite
  steps:
    - id: ralph
      shell: bash
      # The runner signals only the step's own process, so Node must be that process.
      run: exec node "$GITHUB_ACTION_PATH/dist/index.mjs"
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_APP_URL: ${{ inputs.app-url }}
        INPUT_WEBHOOK_URL: ${{ inputs.webhook-url }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_PRD: ${{ inputs.prd }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_PRESET: ${{ inputs.preset }}
        INPUT_LIMITS: ${{ inputs.limits }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_MAX_STORIES: ${{ inputs.max-stories }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_DISPATCH: ${{ inputs.dispatch }}
        INPUT_WORKER_RESULT: ${{ inputs.worker-result }}
        RALPH_JOB_SERVICES: ${{ toJSON(job.services) }}
