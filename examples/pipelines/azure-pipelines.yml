# Save as azure-pipelines.yml, and fill in the archive's address and checksum below.
# docs/pipelines.md in certledger's repository explains each choice. In Azure DevOps:
#
# The pipeline's variable CERTLEDGER_ID is the ledger id that `certledger status` shows.
# The service connection "vpn" uses workload identity federation (OIDC). It and the variable group
# "vpn" have the check Branch control, for main only. The group holds:
#   CERTLEDGER_SIGNING_KEY   secret: the private key of a writer (`certledger signer add ci KEY.pub`)
#   CERTLEDGER_PUSH_TOKEN    secret: a token with Code (Read & write), of an account that may bypass
#                            main's policies when pushing. The build service must not be able to.
# Beside those, set only what your gateways need:
#   ARM_TENANT_ID, ARM_SUBSCRIPTION_ID, ARM_CLIENT_ID
#                            for Azure: those of the service connection
#   ARM_CLIENT_SECRET        secret, and only if you cannot use OIDC
#   AWS_REGION, AWS_ROLES    for AWS: the ARN of a role that trusts the service connection by OIDC.
#                            For each profile of the setting aws-profile, add " PROFILE=ARN".
#   SERVERS_SSH_KEY          secret: for OpenVPN servers, a private key that may log in to them
#   SERVERS_KNOWN_HOSTS      those servers' lines of your ~/.ssh/known_hosts
#   CA_KEY                   secret: for a CRL, the CA's private key, unless Terraform's state has it
# The connection's page shows its issuer and subject, and its audience is api://AzureADTokenExchange.
# With neither cloud, make no connection, and delete the AzureCLI tasks.
# The variable group "vpn-turn" has any one variable, and the check Exclusive lock.
# To see plans in reviews, set reviewPlans below, and make a read-only service connection and group
# named "vpn-review". Both must have an Approvals check: a plan reads the CA's key.
#
# In Azure Repos, add this pipeline to main's build validation. Install Microsoft DevLabs' Terraform
# extension. The free tier runs one job at a time, for 60 minutes: a gateway needs longer, and an urgent
# run needs a second parallel job.
parameters:
  - name: revoke
    displayName: Urgent, in place of a deployment - the name to revoke at once
    type: string
    default: (nobody)
  - name: reason
    displayName: Why that name is revoked
    type: string
    values: [keyCompromise, affiliationChanged, privilegeWithdrawn]
    default: keyCompromise
  - name: ticket
    displayName: The ticket to record in the ledger
    type: string
    default: (none)
  - name: allowMassRevoke
    displayName: Revoke even most or all certificates
    type: boolean
    default: false

trigger:
  branches:
    include: [main]

pr: [main]

schedules:
  - cron: "17 3 * * *"
    branches:
      include: [main]
    always: true

pool:
  vmImage: ubuntu-24.04

variables:
  TF_DIRECTORY: . # Where Terraform runs.
  # TF_WORKSPACE: NAME # Only with workspaces, and not if a cloud block names one.
  CERTLEDGER_URL: THE-ADDRESS-OF-THE-ARCHIVE
  CERTLEDGER_SHA256: THE-CHECKSUM-OF-THE-ARCHIVE
  CERTLEDGER_ORDER: id
  ARM_USE_OIDC: "true"
  ARM_CLIENT_ID: ""
  ARM_CLIENT_SECRET: ""
  AWS_ROLES: ""
  SERVERS_SSH_KEY: ""
  CA_KEY: ""
  TICKET: ${{ replace(replace(parameters.ticket, '(none)', ''), '$', '') }} # The agent would expand a variable in it.
  reviewPlans: "false"
  terraformVersion: 1.15.5
  # Every script starts with this.
  prepare: >-
    set -eo pipefail;
    trap 'exit 1' INT TERM;
    private=$AGENT_TEMPDIRECTORY/private;
    mkdir -m 700 "$private";
    curl -fsSL --retry 3 -o "$private/archive" "$CERTLEDGER_URL";
    echo "$CERTLEDGER_SHA256  $private/archive" | sha256sum -c;
    tar -xzf "$private/archive" -C "$private" --strip-components=1;
    PATH=$private/bin:$PATH;
    cd "$TF_DIRECTORY"
  # A service connection's id is known only to a task that names it.
  connect: echo "##vso[task.setvariable variable=ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID]$AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"
  login: |
    # A secret variable loses its line ends when it is pasted.
    keep() { (umask 077 && sed -E 's/\r//g; s/ *(-----[A-Z ]+-----) */\n\1\n/g' <<<"$2" | sed -E '/^-/!s/ +/\n/g' | grep . >"$private/$1"); }
    # Each of these programs stands before the real one of its name, if there is one.
    mkdir "$private/tools"
    tool() {
      { printf '#!/bin/bash\nset -eo pipefail\nprivate=%q PATH=%q\n' "$private" "$PATH" && cat; } >"$private/tools/$1"
      chmod +x "$private/tools/$1"
    }
    tool oidc <<'END'
    curl -fsS --retry 3 -H @- --json '' "$SYSTEM_OIDCREQUESTURI?api-version=7.1&serviceConnectionId=$ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID" \
      <<<"Authorization: Bearer $SYSTEM_ACCESSTOKEN" | jq -j .oidcToken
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
      keep ssh-key "$SERVERS_SSH_KEY"
      xargs -rn 3 <<<"$SERVERS_KNOWN_HOSTS" >"$private/known-hosts"
      tool ssh <<'END'
    exec ssh -i "$private/ssh-key" -o "UserKnownHostsFile=$private/known-hosts" "$@"
    END
    fi
    PATH=$private/tools:$PATH
  sign: |
    : "${CERTLEDGER_ID:?set it to the ledger id}"
    export CERTLEDGER_KEY=$private/key
    keep key "$SIGNING_KEY"
    if [ -n "$CA_KEY" ]; then
      keep ca-key "$CA_KEY"
      export CERTLEDGER_CA_KEY_COMMAND="cat '$private/ca-key'"
    fi
    unset SIGNING_KEY CA_KEY SERVERS_SSH_KEY
    git config user.name certledger
    git config user.email certledger@example.invalid
    git config --replace-all credential.helper ''
    git config --add credential.helper '!f() { echo username=certledger; echo "password=$PUSH_TOKEN"; }; f'
    # Its newest commit, also when an old run is repeated.
    git fetch -q origin +refs/heads/main:refs/remotes/origin/main
    git checkout -q -B main origin/main
    request=
    [[ $BUILD_REASON != *CI ]] || request=$(git log -1 --format=%s "$BUILD_SOURCEVERSION" | sed -nE 's/^Merged PR ([0-9]+).*/\1/p')
    note="${TICKET:+$TICKET, }${request:+pull request $request, }run $BUILD_BUILDID"

stages:
  # This needs no secret, so it also works for a fork.
  - ${{ if eq(variables['Build.Reason'], 'PullRequest') }}:
      - stage: review
        jobs:
          - job: review
            timeoutInMinutes: 15
            steps:
              - checkout: self
                fetchDepth: 0
              - bash: |
                  $(prepare)
                  echo "No plan was seen here. Only the plan stage shows whom a change to Terraform removes."
                  certledger diff "origin/${SYSTEM_PULLREQUEST_TARGETBRANCH#refs/heads/}" HEAD

  # This runs the branch's Terraform, so it must never get the signing key or the token.
  - ${{ if and(eq(variables['Build.Reason'], 'PullRequest'), eq(variables['reviewPlans'], 'true')) }}:
      - stage: plan
        condition: and(succeeded(), ne(variables['System.PullRequest.IsFork'], 'True'))
        variables:
          - group: vpn-review
        jobs:
          - job: plan
            timeoutInMinutes: 30
            steps:
              - checkout: self
                fetchDepth: 0
                persistCredentials: true
              - task: TerraformInstaller@1
                inputs:
                  terraformVersion: $(terraformVersion)
              - task: AzureCLI@2
                inputs: { azureSubscription: vpn-review, scriptType: bash, scriptLocation: inlineScript, inlineScript: $(connect) }
              - bash: |
                  $(prepare)
                  $(login)
                  terraform init -input=false
                  status=0
                  certledger plan --format markdown -- -lock=false >"$AGENT_TEMPDIRECTORY/Access.md" || status=$?
                  echo "##vso[task.uploadsummary]$AGENT_TEMPDIRECTORY/Access.md"
                  exit "$status"
                env:
                  SYSTEM_ACCESSTOKEN: $(System.AccessToken)
                  ARM_CLIENT_SECRET: $(ARM_CLIENT_SECRET)
                  SERVERS_SSH_KEY: $(SERVERS_SSH_KEY)

  # Each night it runs too, to sign a CRL that is due and to end the overlap of a renewal.
  # To cancel, the agent signals only the step's shell, so certledger takes the shell's place.
  - ${{ if and(eq(variables['Build.SourceBranch'], 'refs/heads/main'), eq(parameters.revoke, '(nobody)')) }}:
      - stage: deploy
        lockBehavior: sequential # Otherwise a push cancels a run that waits for its turn.
        variables:
          - group: vpn
          - group: vpn-turn
        jobs:
          - job: deploy
            timeoutInMinutes: 190
            cancelTimeoutInMinutes: 10
            workspace:
              clean: all
            steps:
              - checkout: self
                fetchDepth: 0
              - task: TerraformInstaller@1
                inputs:
                  terraformVersion: $(terraformVersion)
              - task: AzureCLI@2
                inputs: { azureSubscription: vpn, scriptType: bash, scriptLocation: inlineScript, inlineScript: $(connect) }
              - bash: |
                  $(prepare)
                  $(login)
                  $(sign)
                  # This job's own push deploys nothing.
                  [[ $BUILD_REASON != *CI || $(git log -1 --format=%ce "$BUILD_SOURCEVERSION") != certledger@example.invalid ]] || exit 0
                  terraform init -input=false
                  mass=$([ "$MASS" != true ] || echo --allow-mass-revoke)
                  exec certledger apply --note="$note" --yes --push ${mass:+"$mass"} -- -lock-timeout=10m
                timeoutInMinutes: 180 # A gateway can take 90 minutes. The rest is for the push.
                env:
                  SYSTEM_ACCESSTOKEN: $(System.AccessToken)
                  ARM_CLIENT_SECRET: $(ARM_CLIENT_SECRET)
                  SERVERS_SSH_KEY: $(SERVERS_SSH_KEY)
                  CA_KEY: $(CA_KEY)
                  SIGNING_KEY: $(CERTLEDGER_SIGNING_KEY)
                  PUSH_TOKEN: $(CERTLEDGER_PUSH_TOKEN)
                  MASS: ${{ lower(parameters.allowMassRevoke) }}
              - bash: rm -rf "$AGENT_TEMPDIRECTORY/private"
                condition: always()

  # It takes no lock, so a deployment can neither hold it up nor cancel it.
  - ${{ if and(eq(variables['Build.SourceBranch'], 'refs/heads/main'), ne(parameters.revoke, '(nobody)')) }}:
      - stage: urgent
        variables:
          - group: vpn
        jobs:
          - job: urgent
            timeoutInMinutes: 190
            cancelTimeoutInMinutes: 10
            workspace:
              clean: all
            steps:
              - checkout: self
                fetchDepth: 0
              - task: TerraformInstaller@1
                inputs:
                  terraformVersion: $(terraformVersion)
              - task: AzureCLI@2
                inputs: { azureSubscription: vpn, scriptType: bash, scriptLocation: inlineScript, inlineScript: $(connect) }
              - bash: |
                  $(prepare)
                  $(login)
                  $(sign)
                  [[ $NAME != -* ]] || { echo "Give a name or a thumbprint, not an option."; exit 1; }
                  timeout 120 terraform init -input=false || echo "Going on without Terraform."
                  exec certledger revoke "$NAME" --now --reason ${{ parameters.reason }} --note="$note" --yes --push
                timeoutInMinutes: 180 # A gateway can take 90 minutes. The rest is for the push.
                env:
                  SYSTEM_ACCESSTOKEN: $(System.AccessToken)
                  ARM_CLIENT_SECRET: $(ARM_CLIENT_SECRET)
                  SERVERS_SSH_KEY: $(SERVERS_SSH_KEY)
                  CA_KEY: $(CA_KEY)
                  SIGNING_KEY: $(CERTLEDGER_SIGNING_KEY)
                  PUSH_TOKEN: $(CERTLEDGER_PUSH_TOKEN)
                  NAME: ${{ replace(parameters.revoke, '$', '') }} # The agent would expand a variable in it.
              - bash: rm -rf "$AGENT_TEMPDIRECTORY/private"
                condition: always()

  # It signs nothing, and has the keys only to see that they would work tonight.
  - ${{ if and(eq(variables['Build.SourceBranch'], 'refs/heads/main'), eq(variables['Build.Reason'], 'Schedule')) }}:
      - stage: check
        condition: succeededOrFailed()
        variables:
          - group: vpn
        jobs:
          - job: check
            timeoutInMinutes: 60
            workspace:
              clean: all
            steps:
              - checkout: self
                fetchDepth: 0
              - task: TerraformInstaller@1
                inputs:
                  terraformVersion: $(terraformVersion)
              - task: AzureCLI@2
                inputs: { azureSubscription: vpn, scriptType: bash, scriptLocation: inlineScript, inlineScript: $(connect) }
              - bash: |
                  $(prepare)
                  $(login)
                  $(sign)
                  unset CERTLEDGER_TRUST
                  status=0
                  terraform init -input=false || status=$?
                  certledger check || status=$?
                  if grep -qs '"type": "azurerm"' .terraform/terraform.tfstate; then
                    certledger adopt --state-history --check || status=$?
                  else
                    echo "Old states were not read, since the backend is not azurerm."
                  fi
                  exit "$status"
                env:
                  SYSTEM_ACCESSTOKEN: $(System.AccessToken)
                  ARM_CLIENT_SECRET: $(ARM_CLIENT_SECRET)
                  SERVERS_SSH_KEY: $(SERVERS_SSH_KEY)
                  CA_KEY: $(CA_KEY)
                  SIGNING_KEY: $(CERTLEDGER_SIGNING_KEY)
                  PUSH_TOKEN: $(CERTLEDGER_PUSH_TOKEN)
              - bash: rm -rf "$AGENT_TEMPDIRECTORY/private"
                condition: always()
