# Runs an agent every day, seals what it did, and publishes its site to GitHub Pages.
# Copy it to .github/workflows/, and follow "Run it on GitHub Actions" in docs/deploy.md.
name: Sealbook

on:
  schedule:
    - cron: "17 14 * * *"
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

# One run at a time, so that an older export never replaces a newer one.
concurrency:
  group: sealbook
  cancel-in-progress: false

jobs:
  record:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false

      # Name a release in place of "latest": this program holds the operator's key.
      - name: Install Sealbook
        run: go install github.com/sealbook/sealbook/cmd/sealbook@latest

      # The ledger is the hosted Postgres. Each record is committed there before it is sealed,
      # so a run that fails at any step loses nothing, and the next one seals and publishes it.
      - name: Run the agent, and seal
        env:
          DATABASE_URL: ${{ secrets.DATABASE_URL }}
          SEALBOOK_RPC_URL: ${{ secrets.SEALBOOK_RPC_URL }}
          SEALBOOK_WEBHOOK_URL: ${{ secrets.SEALBOOK_WEBHOOK_URL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          KEYSTORE: ${{ secrets.OPERATOR_KEYSTORE }}
          PASSPHRASE: ${{ secrets.OPERATOR_PASSPHRASE }}
        run: |
          : "${DATABASE_URL:?is not among the secrets, and a ledger on the runner would be lost with it}"
          printf '%s' "$KEYSTORE" > operator.keystore.json
          printf '%s' "$PASSPHRASE" > operator.passphrase
          unset KEYSTORE PASSPHRASE
          sealbook gateway --upstream https://api.openai.com/v1 --bodies answers --listen 127.0.0.1:0 -- python3 agent.py gpt-5-mini

      - name: Export the site
        env:
          DATABASE_URL: ${{ secrets.DATABASE_URL }}
        run: sealbook export --out public

      - uses: actions/upload-pages-artifact@v3
        with:
          path: public

      - id: pages
        uses: actions/deploy-pages@v4
