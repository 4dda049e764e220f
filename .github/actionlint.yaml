self-hosted-runner:
  # actionlint 1.7.12 predates this image.
  labels: [ubuntu-26.04]

paths:
  templates/ralph.yml:
    ignore:
      # actionlint 1.7.12 predates this key.
      - 'unexpected key "cache-mode" for "workflow" section'
