# Tries what Ralph's jobs do with their own token, and prints what GitHub says. "npm run smoke" reads the log.
name: Ralph smoke
run-name: Smoke ${{ inputs.name }}

on:
  workflow_dispatch:
    inputs:
      name:
        description: Goes into every ref that the job makes
  push:
    branches: ["smoke-*/by-job"]

permissions: {}

jobs:
  probe:
    name: Probe
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write # to disable and enable this workflow
      checks: write # to make a check run
      contents: write # to push
      id-token: write # to read its own claims
    steps:
      - shell: bash
        env:
          NAME: ${{ inputs.name }}
          TOKEN: ${{ github.token }}
        run: |
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.extraHeader
          GIT_CONFIG_VALUE_0="Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 -w0)"
          export GIT_CONFIG_VALUE_0
          git clone --quiet "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" clone
          cd clone
          commit() { echo "# $NAME" >>"$1" && git add . && git -c user.name=Smoke -c user.email=smoke@example.com commit -qm Smoke; }
          push() { echo "probe:$1=$(git push --porcelain origin "HEAD:$2" 2>&1 | grep '^[!*]' | cut -f3)"; }
          commit smoke.txt
          push custom "refs/ralph/$NAME/by-job"
          push branch "refs/heads/$NAME/by-job"
          commit .github/workflows/ralph-smoke.yml
          push workflow "refs/heads/$NAME/workflow"
          node --input-type=module -e '
            const { env } = process;
            const check = await fetch(env.GITHUB_API_URL + "/repos/" + env.GITHUB_REPOSITORY + "/check-runs", {
              method: "POST",
              headers: { authorization: "Bearer " + env.TOKEN },
              body: JSON.stringify({ name: "Smoke", head_sha: env.GITHUB_SHA, conclusion: "success" }),
            });
            console.log("probe:check=" + check.status);
            const workflow = env.GITHUB_API_URL + "/repos/" + env.GITHUB_REPOSITORY + "/actions/workflows/ralph-smoke.yml";
            const headers = { authorization: "Bearer " + env.TOKEN };
            const switched = [];
            for (const verb of ["disable", "enable", "enable"]) {
              const { status } = await fetch(workflow + "/" + verb, { method: "PUT", headers });
              switched.push(status + " " + (await (await fetch(workflow, { headers })).json()).state);
            }
            console.log("probe:switched=" + switched.join(", "));
            const identity = await fetch(env.ACTIONS_ID_TOKEN_REQUEST_URL + "&audience=smoke", {
              headers: { authorization: "Bearer " + env.ACTIONS_ID_TOKEN_REQUEST_TOKEN },
            });
            console.log("probe:claims=" + Buffer.from((await identity.json()).value.split(".")[1], "base64url"));
          '
