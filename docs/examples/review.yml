# Copy to .github/workflows/review.yml. Replace OWNER with where you keep review-loop.
name: review
on: pull_request

permissions: {}

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    # A run for a fork or for Dependabot gets no secrets, so it could not call the reviewer.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository
      && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read # With write, the threads of fixed findings are resolved too.
      issues: read # The issue that the pull request closes.
      checks: read # The head's CI.
      statuses: read
      pull-requests: write # Only for post.
      security-events: write # Only for the SARIF upload.
      actions: read # Only for that upload, in a private repository.
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Install Codex, and let its sandbox start
        run: |
          npm install -g @openai/codex@0.177.3
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - id: review
        uses: OWNER/review-loop@main
        with:
          post: true
        env:
          CODEX_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: ${{ !cancelled() && steps.review.outputs.sarif != '' }}
        continue-on-error: true # A private repository without Code Security refuses the upload.
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.review.outputs.sarif }}
          category: review-loop
