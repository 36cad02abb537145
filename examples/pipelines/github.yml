# Save as .github/workflows/vpn.yml, and fill in the action's repository, commit and checksum below.
# docs/pipelines.md in certledger's repository explains each choice. In the repository's settings:
#
# The variable CERTLEDGER_ID is the ledger id that `certledger status` shows.
# The environment "vpn", open to main only, has these secrets:
#   CERTLEDGER_SIGNING_KEY   the private key of a writer (`certledger signer add ci KEY.pub`)
#   CERTLEDGER_DEPLOY_KEY    a deploy key with write access; let deploy keys bypass main's ruleset
# Beside those, set only what your gateways need:
#   ARM_TENANT_ID, ARM_SUBSCRIPTION_ID, ARM_CLIENT_ID
#                            for Azure: an identity that trusts this environment by OIDC
#   ARM_CLIENT_SECRET        only if you cannot use OIDC
#   AWS_REGION, AWS_ROLES    for AWS: the ARN of a role that trusts this environment by OIDC.
#                            For each profile of the setting aws-profile, add " PROFILE=ARN".
#   SERVERS_SSH_KEY          for OpenVPN servers, a private key that may log in to them
#   SERVERS_KNOWN_HOSTS      those servers' lines of your ~/.ssh/known_hosts
#   CA_KEY                   for a CRL, the CA's private key, unless Terraform's state has it
# The OIDC subject is repo:OWNER@ID/NAME@ID:environment:vpn. It has no @ID unless the repository was
# made, renamed or moved since 15 July 2026. Azure shows it in the error of the first login.
# To see plans in reviews, set the variable CERTLEDGER_REVIEW_PLANS to true, and give a read-only
# identity to the environment "vpn-review". It must require a reviewer: a plan reads the CA's key.
# In a private repository, environments and rulesets need a paid plan, and reviewers Enterprise.
#
# Make "review" a required check.
name: vpn

on:
  pull_request:
  merge_group:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      revoke:
        description: Urgent, in place of a deployment - the name to revoke at once
        type: string
      reason:
        description: Why that name is revoked
        type: choice
        options: [keyCompromise, affiliationChanged, privilegeWithdrawn]
        default: keyCompromise
      ticket:
        description: The ticket to record in the ledger
        type: string
      allow_mass_revoke:
        description: Revoke even most or all certificates
        type: boolean
        default: false

permissions:
  contents: read

defaults:
  run:
    shell: bash
    working-directory: . # Where Terraform runs.

env:
  # TF_WORKSPACE: NAME # Only with workspaces, and not if a cloud block names one.
  CERTLEDGER_ID: ${{ vars.CERTLEDGER_ID }}
  CERTLEDGER_ORDER: id

jobs:
  # This needs no secret and no variable, so it also works for a fork.
  review:
    if: github.event_name == 'pull_request' || github.event_name == 'merge_group'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - &checkout
        uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - &certledger
        uses: OWNER/NAME@COMMIT
        with:
          version: 0.2.0
          sha256: THE-CHECKSUM-OF-THE-ARCHIVE
      - name: Review the ledger
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
        run: |
          certledger diff "$BASE" HEAD --format markdown >>"$GITHUB_STEP_SUMMARY" || true
          printf '\n%s\n' "No plan was seen here. Only the plan job shows whom a change to Terraform removes." |
            tee -a "$GITHUB_STEP_SUMMARY"
          certledger diff "$BASE" HEAD --format github

  # This runs the branch's Terraform, so it must never get the signing key or the deploy key.
  plan:
    needs: review
    if: >-
      github.event_name == 'pull_request' && vars.CERTLEDGER_REVIEW_PLANS == 'true' &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment: vpn-review
    permissions: &oidc
      contents: read
      id-token: write
    env: &clouds
      ARM_USE_OIDC: "true"
      ARM_TENANT_ID: ${{ secrets.ARM_TENANT_ID }}
      ARM_SUBSCRIPTION_ID: ${{ secrets.ARM_SUBSCRIPTION_ID }}
      ARM_CLIENT_ID: ${{ secrets.ARM_CLIENT_ID }}
      ARM_CLIENT_SECRET: ${{ secrets.ARM_CLIENT_SECRET }}
      AWS_REGION: ${{ secrets.AWS_REGION }}
    steps:
      - *checkout
      - *certledger
      - &terraform
        uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
          terraform_wrapper: false
      - &login
        name: Set up the logins
        env:
          AWS_ROLES: ${{ secrets.AWS_ROLES }}
          SERVERS_SSH_KEY: ${{ secrets.SERVERS_SSH_KEY }}
          SERVERS_KNOWN_HOSTS: ${{ secrets.SERVERS_KNOWN_HOSTS }}
        run: |
          umask 077
          private=$RUNNER_TEMP/private
          mkdir "$private"
          # Each of these programs stands before the real one of its name, if there is one.
          mkdir "$private/tools"
          tool() {
            { printf '#!/bin/bash\nset -eo pipefail\nprivate=%q PATH=%q\n' "$private" "$PATH" && cat; } >"$private/tools/$1"
            chmod +x "$private/tools/$1"
          }
          tool oidc <<'END'
          curl -fsS --retry 3 -H @- "$ACTIONS_ID_TOKEN_REQUEST_URL&audience=$1" \
            <<<"Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN" | jq -j .value
          END
          # az cannot renew an OIDC login, and a gateway's update can outlast one. So it logs in anew.
          [ -z "$ARM_CLIENT_ID" ] || tool az <<'END'
          exec 9>>"$private/az.lock" && flock 9
          if [ -z "$(find "$private" -name az.login -mmin -4)" ]; then
            how=--password token=$ARM_CLIENT_SECRET
            [ -n "$token" ] || how=--federated-token token=$("$private/tools/oidc" api://AzureADTokenExchange)
            printf %s "$token" | az login -o none --service-principal -u "$ARM_CLIENT_ID" -t "$ARM_TENANT_ID" "$how=@-"
            touch "$private/az.login"
          fi
          exec az "$@" 9>&-
          END
          # Terraform and aws run this whenever they need credentials.
          tool aws-login <<'END'
          "$private/tools/oidc" sts.amazonaws.com | AWS_CONFIG_FILE=/dev/null aws sts assume-role-with-web-identity \
            --role-arn "$1" --role-session-name certledger --web-identity-token file:///dev/stdin --output json \
            --query 'merge(Credentials, {Version: `1`})'
          END
          for role in $AWS_ROLES; do
            [[ $role != arn:* ]] || role=default=$role
            export AWS_CONFIG_FILE=$private/aws-config
            printf '[profile %s]\ncredential_process = "%s" %s\n' "${role%%=*}" "$private/tools/aws-login" "${role#*=}" >>"$AWS_CONFIG_FILE"
          done
          if [ -n "$SERVERS_SSH_KEY" ]; then
            tr -d '\r' <<<"$SERVERS_SSH_KEY" >"$private/ssh-key"
            tr -d '\r' <<<"$SERVERS_KNOWN_HOSTS" >"$private/known-hosts"
            tool ssh <<'END'
          exec ssh -i "$private/ssh-key" -o "UserKnownHostsFile=$private/known-hosts" "$@"
          END
          fi
          echo "$private/tools" >>"$GITHUB_PATH"
          [ -z "$AWS_ROLES" ] || echo "AWS_CONFIG_FILE=$AWS_CONFIG_FILE" >>"$GITHUB_ENV"
      - name: Show who gains and loses access
        run: |
          terraform init -input=false
          certledger plan --format markdown -- -lock=false >>"$GITHUB_STEP_SUMMARY"

  # Each night it runs as "renew", which signs a CRL that is due and ends the overlap of a renewal.
  # An urgent run has a concurrency group of its own, so a deployment can neither hold it up nor cancel it.
  # This job's own push starts none, which could displace one that waits for its turn.
  deploy:
    name: ${{ inputs.revoke && 'urgent' || github.event_name == 'schedule' && 'renew' || 'deploy' }}
    if: >-
      github.ref == 'refs/heads/main' && github.event_name != 'pull_request' &&
      github.event.head_commit.committer.email != 'certledger@example.invalid'
    runs-on: ubuntu-24.04
    timeout-minutes: 190
    environment: vpn
    concurrency: vpn${{ inputs.revoke && github.run_id || '' }}
    permissions: *oidc
    env: *clouds
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main # Its newest commit, also when an old run is repeated.
          fetch-depth: 0
          ssh-key: ${{ secrets.CERTLEDGER_DEPLOY_KEY }}
      - *certledger
      - *terraform
      - *login
      - &sign
        name: Set up the keys
        env:
          SIGNING_KEY: ${{ secrets.CERTLEDGER_SIGNING_KEY }}
          CA_KEY: ${{ secrets.CA_KEY }}
        run: |
          : "${CERTLEDGER_ID:?set it to the ledger id}"
          private=$RUNNER_TEMP/private
          (umask 077 && tr -d '\r' <<<"$SIGNING_KEY" >"$private/key" && tr -d '\r' <<<"$CA_KEY" >"$private/ca-key")
          echo "CERTLEDGER_KEY=$private/key" >>"$GITHUB_ENV"
          [ -z "$CA_KEY" ] || echo "CERTLEDGER_CA_KEY_COMMAND=cat '$private/ca-key'" >>"$GITHUB_ENV"
          git config user.name certledger
          git config user.email certledger@example.invalid
      # To cancel, the runner signals only the step's shell, so certledger takes the shell's place.
      - name: Apply, or revoke at once
        timeout-minutes: 180 # A gateway can take 90 minutes. The rest of the job's time is for the push.
        env:
          NAME: ${{ inputs.revoke }}
          REASON: ${{ inputs.reason }}
          TICKET: ${{ inputs.ticket }}
          MERGED: ${{ github.event_name == 'push' && github.sha || '' }}
          RUN: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
          MASS: ${{ inputs.allow_mass_revoke && '--allow-mass-revoke' || '' }}
          CERTLEDGER_TRUST: ${{ vars.CERTLEDGER_TRUST }}
        run: |
          trap 'exit 1' INT TERM
          request=${MERGED:+$(git log -1 --format=%s "$MERGED" | sed -nE 's/^Merge pull request (#[0-9]+).*|.*\((#[0-9]+)\)$/\1\2/p')}
          note=${TICKET:+$TICKET, }${request:+pull request $request, }$RUN
          if [ -n "$NAME" ]; then
            [[ $NAME != -* ]] || { echo "Give a name or a thumbprint, not an option."; exit 1; }
            timeout 120 terraform init -input=false || echo "Going on without Terraform."
            exec certledger revoke "$NAME" --now --reason "$REASON" --note="$note" --yes --push
          fi
          terraform init -input=false
          exec certledger apply --note="$note" --yes --push ${MASS:+"$MASS"} -- -lock-timeout=10m
      - &forget
        name: Remove the keys
        if: always()
        run: rm -rf "$RUNNER_TEMP/private"

  # It signs nothing, and has the keys only to see that they would work tonight.
  check:
    needs: deploy
    if: always() && github.event_name == 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: vpn
    permissions: *oidc
    env: *clouds
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0
      - *certledger
      - *terraform
      - *login
      - *sign
      - name: Check that everyone who should be out is out
        run: |
          status=0
          terraform init -input=false || status=$?
          certledger check || status=$?
          if grep -qs '"type": "azurerm"' .terraform/terraform.tfstate; then
            certledger adopt --state-history --check || status=$?
          else
            echo "Old states were not read, since the backend is not azurerm."
          fi
          exit "$status"
      - *forget
