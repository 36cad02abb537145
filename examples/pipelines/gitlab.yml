# Save as .gitlab-ci.yml, and fill in the archive's address and the two checksums below.
# docs/pipelines.md in certledger's repository explains each choice. In the project's CI/CD variables:
#
# CERTLEDGER_ID is the ledger id that `certledger status` shows.
# These are protected, and scoped to the environment "vpn":
#   CERTLEDGER_SIGNING_KEY   type File: the private key of a writer (`certledger signer add ci KEY.pub`)
#   CERTLEDGER_PUSH_TOKEN    masked: a project access token with write_repository, allowed to push to
#                            the default branch
# Beside those, set only what your gateways need:
#   ARM_TENANT_ID, ARM_SUBSCRIPTION_ID, ARM_CLIENT_ID
#                            for Azure: an identity that trusts the default branch by OIDC
#   ARM_CLIENT_SECRET        masked, and only if you cannot use OIDC
#   AWS_REGION, AWS_ROLES    for AWS: the ARN of a role that trusts the default branch by OIDC.
#                            For each profile of the setting aws-profile, add " PROFILE=ARN".
#   SERVERS_SSH_KEY          type File: for OpenVPN servers, a private key that may log in to them
#   SERVERS_KNOWN_HOSTS      type File: those servers' lines of your ~/.ssh/known_hosts
#   CA_KEY                   type File: for a CRL, the CA's private key, unless Terraform's state has it
# The OIDC subject is project_path:GROUP/NAME:ref_type:branch:ref:BRANCH.
# To see plans in reviews, set CERTLEDGER_REVIEW_PLANS to true, and scope a read-only identity to the
# environment "vpn-review". Protect that environment first: a plan reads the CA's key. That identity
# needs ARM_CLIENT_SECRET or AWS's access keys, since an OIDC subject names one branch, and a pattern
# would admit every branch's jobs without approval.
# Protected environments need Premium, and so do project access tokens on GitLab.com.
#
# Let maintainers use pipeline variables, since the urgent job takes its name from one. Add a nightly
# pipeline schedule for the default branch.
workflow:
  auto_cancel:
    on_new_commit: none # Otherwise a push cancels a run that waits for its turn.

variables:
  REVOKE:
    value: ""
    description: Urgent, in place of a deployment - the name to revoke at once
  REASON:
    value: keyCompromise
    options: [keyCompromise, affiliationChanged, privilegeWithdrawn]
    description: Why that name is revoked
  TICKET:
    value: ""
    description: The ticket to record in the ledger
  TF_DIRECTORY: . # Where Terraform runs.
  # TF_WORKSPACE: NAME # Only with workspaces, and not if a cloud block names one.
  TERRAFORM_URL: https://releases.hashicorp.com/terraform/1.15.5/terraform_1.15.5_linux_amd64.zip
  TERRAFORM_SHA256: THE-CHECKSUM-OF-TERRAFORM
  CERTLEDGER_URL: THE-ADDRESS-OF-THE-ARCHIVE
  CERTLEDGER_SHA256: THE-CHECKSUM-OF-THE-ARCHIVE
  CERTLEDGER_ORDER: id
  ARM_USE_OIDC: "true"
  GIT_STRATEGY: clone
  GIT_DEPTH: "0"

default:
  image: debian:12 # An image of your own with the packages below makes every job start sooner.
  before_script:
    - |
      hash curl git ssh unzip ${ARM_CLIENT_ID:+az} ${AWS_REGION:+aws} 2>/dev/null || {
        apt-get update -qq
        apt-get install -qq -y --no-install-recommends ca-certificates curl git openssh-client unzip \
          ${ARM_CLIENT_ID:+azure-cli} ${AWS_REGION:+awscli}
      }
      private=$CI_PROJECT_DIR/.git/private
      mkdir -m 700 "$private"
      curl -fsSL --retry 3 -o "$private/archive" "$CERTLEDGER_URL" -o "$private/terraform" "$TERRAFORM_URL"
      printf '%s  %s\n' "$CERTLEDGER_SHA256" "$private/archive" "$TERRAFORM_SHA256" "$private/terraform" | sha256sum -c --strict
      tar -xzf "$private/archive" -C "$private" --strip-components=1
      unzip -q "$private/terraform" terraform -d "$private/bin"
      export PATH="$private/bin:$PATH"
      git config --global --add safe.directory "$CI_PROJECT_DIR"
      cd "$TF_DIRECTORY"
  after_script:
    - rm -rf "$CI_PROJECT_DIR/.git/private"

# These last as long as the job's timeout.
.oidc: &oidc
  ARM_OIDC_TOKEN:
    aud: api://AzureADTokenExchange
  AWS_OIDC_TOKEN:
    aud: sts.amazonaws.com

.login: &login |
  keep() { (umask 077 && { cat "$2" && echo; } | tr -d '\r' >"$private/$1"); }
  # Each of these programs stands before the real one of its name, if there is one.
  mkdir "$private/tools"
  tool() {
    { printf '#!/bin/bash\nset -eo pipefail\nprivate=%q PATH=%q\n' "$private" "$PATH" && cat; } >"$private/tools/$1"
    chmod +x "$private/tools/$1"
  }
  tool oidc <<'END'
  if [ "$1" = sts.amazonaws.com ]; then printf %s "$AWS_OIDC_TOKEN"; else printf %s "$ARM_OIDC_TOKEN"; fi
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
    keep known-hosts "$SERVERS_KNOWN_HOSTS"
    tool ssh <<'END'
  exec ssh -i "$private/ssh-key" -o "UserKnownHostsFile=$private/known-hosts" "$@"
  END
  fi
  PATH=$private/tools:$PATH

.sign: &sign |
  : "${CERTLEDGER_ID:?set it to the ledger id}"
  export CERTLEDGER_KEY=$private/key
  keep key "$CERTLEDGER_SIGNING_KEY"
  if [ -n "$CA_KEY" ]; then
    keep ca-key "$CA_KEY"
    export CERTLEDGER_CA_KEY_COMMAND="cat '$private/ca-key'"
  fi
  git config user.name certledger
  git config user.email certledger@example.invalid
  git remote set-url origin "$CI_PROJECT_URL.git"
  git config --replace-all credential.helper ''
  git config --add credential.helper '!f() { echo username=certledger; echo "password=$CERTLEDGER_PUSH_TOKEN"; }; f'
  # Its newest commit, also when an old job is repeated.
  git fetch -q origin "+refs/heads/$CI_DEFAULT_BRANCH:refs/remotes/origin/$CI_DEFAULT_BRANCH"
  git checkout -q -B "$CI_DEFAULT_BRANCH" "origin/$CI_DEFAULT_BRANCH"
  request=
  [ "$CI_PIPELINE_SOURCE" != push ] || request=$(git log -1 --format=%b "$CI_COMMIT_SHA" | sed -nE '/^See merge request /{s/.*(![0-9]+).*/\1/p;q}')
  note=${TICKET:+$TICKET, }${request:+merge request $request, }$CI_JOB_URL

# This needs no secret. A fork's own run proves nothing, since the fork can change it: run it here.
review:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  timeout: 15m
  script:
    - |
      target=${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}$CI_MERGE_REQUEST_PROJECT_PATH.git
      git fetch -q "$target" "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/target" || {
        echo "A fork's job may not read this project. Have a member run the pipeline from the merge request."
        exit 1
      }
      echo "No plan was seen here. Only the plan job shows whom a change to Terraform removes."
      certledger diff target HEAD

# This runs the branch's Terraform, so it must never get the signing key or the token.
plan:
  needs: [review]
  rules:
    - if: >-
        $CI_PIPELINE_SOURCE == "merge_request_event" && $CERTLEDGER_REVIEW_PLANS == "true" &&
        $CI_MERGE_REQUEST_SOURCE_PROJECT_PATH == $CI_MERGE_REQUEST_PROJECT_PATH
      when: manual
      allow_failure: true
  environment: vpn-review
  timeout: 30m
  script:
    - *login
    - |
      terraform init -input=false
      certledger plan -- -lock=false

# This job's own push starts none.
deploy:
  rules:
    - if: >-
        $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule" && $REVOKE == "" &&
        ($CI_PIPELINE_SOURCE != "push" || $CI_COMMIT_AUTHOR != "certledger <certledger@example.invalid>")
  environment: vpn
  id_tokens: *oidc
  resource_group: vpn
  timeout: 175m # GitLab.com ends a job at three hours, whatever this says, and then runs no more of it.
  variables: &patience
    RUNNER_SCRIPT_TIMEOUT: 160m # A gateway can take 90 minutes. The rest of the job's time is for the push.
    RUNNER_AFTER_SCRIPT_TIMEOUT: 10m
  script:
    - *login
    - *sign
    - terraform init -input=false
    - exec certledger apply --note="$note" --yes --push ${MASS:+"$MASS"} -- -lock-timeout=10m

# This signs a CRL that is due, and ends the overlap of a renewal.
renew:
  extends: deploy
  rules: &nightly
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "schedule"

# Start this by hand when most or all certificates really are to be revoked.
deploy-mass-removal:
  extends: deploy
  when: manual
  allow_failure: true
  variables:
    MASS: --allow-mass-revoke

# Run a new pipeline with REVOKE set. It has no resource group, so no deployment holds it up.
urgent:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule" && $REVOKE != ""
  environment:
    name: vpn
    action: access
  id_tokens: *oidc
  timeout: 175m
  variables: *patience
  script:
    - |
      [[ $REVOKE != -* ]] || { echo "Give a name or a thumbprint, not an option."; exit 1; }
    - *login
    - *sign
    - timeout 120 terraform init -input=false || echo "Going on without Terraform."
    - exec certledger revoke "$REVOKE" --now --reason "$REASON" --note="$note" --yes --push

# It signs nothing, and has the keys only to see that they would work tonight.
check:
  stage: .post
  when: always
  rules: *nightly
  environment:
    name: vpn
    action: verify
  id_tokens: *oidc
  timeout: 1h
  script:
    - *login
    - *sign
    - |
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
