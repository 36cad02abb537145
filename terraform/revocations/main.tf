# A gateway's revocation list: what the ledger revokes, the ledger's active certificates that the
# configuration no longer holds, and what the gateway lists already. It needs no certledger at plan
# time. `certledger adopt --write` saves this file as revocations/main.tf, writes the call, and
# upgrades both, so edits here do not last. See certledger-module(7).

terraform {
  # For terraform.applying. OpenTofu has it from 1.11.
  required_version = ">= 1.10"

  required_providers {
    tls = {
      source  = "hashicorp/tls"
      version = ">= 4.0"
    }
  }
}

variable "certledger" {
  description = "Written by `certledger tfvars --shape module`."
  nullable    = false
  type = object({
    format            = number
    ledger_id         = string
    limit             = number
    retirements       = number
    allow_mass_revoke = optional(bool, false)
    records_new       = optional(bool, false)
    unlist            = optional(set(string), [])
    permit            = optional(string, "")
    certificates = map(object({
      name    = string
      status  = string
      key     = string
      path    = optional(string, "")
      twins   = optional(list(string), [])
      entries = number
      expires = string
    }))
  })

  validation {
    condition     = var.certledger.format == 1
    error_message = "A newer certledger wrote this list. Update the module with `certledger adopt --write`."
  }
}

variable "ledger_file" {
  description = "The path of the ledger that the list was written from."
  type        = string
  nullable    = false
}

variable "certificates" {
  description = "Every client certificate of this state, as PEM, under its for_each key, or under RESOURCE-NAME.KEY."
  type        = map(string)
  nullable    = false
}

variable "live_list" {
  description = "What the gateways list now, read by a data source. Without it, a plain apply can shorten the list."
  type        = list(object({ name = string, thumbprint = string }))
  default     = null
}

variable "latest_lists" {
  description = "Each gateway's entries, read again during the apply if they differ from planned_thumbprints. Without it, a saved plan can shorten the list."
  type        = list(list(object({ name = string, thumbprint = string })))
  default     = null
}

variable "allow_mass_revoke" {
  description = "Set it for the one apply that really removes most or all certificates."
  type        = bool
  default     = false
  nullable    = false
}

# The list

# Through a variable, each certificate that is not changing is read at plan time. Terraform works
# out for_each again for every instance, so it is a local, and a map: a set is slow to go through.
data "tls_certificate" "held" {
  for_each = local.has_key
  content  = var.certificates[each.key]
}

locals {
  records = var.certledger.certificates
  has_key = { for key in nonsensitive(keys(sensitive(var.certificates))) : key => true }
  held    = { for key, read in data.tls_certificate.held : key => upper(read.certificates[0].sha1_fingerprint) }
  with = {
    for status in ["active", "revoked", "listed", "elsewhere", "runs_out", "off", "spared"] :
    status => [for thumbprint, record in local.records : thumbprint if record.status == status]
  }

  # An ECDSA signature has two forms, so such a certificate has a second thumbprint. It goes on and
  # comes off the list with the first, unless it has a record of its own.
  twins = {
    for thumbprint, record in local.records :
    thumbprint => [for twin in record.twins : twin if !can(local.records[twin])] if length(record.twins) > 0
  }
  twin_of = transpose(local.twins)

  # A record's key is RESOURCE-NAME.KEY, and `certificates` may leave the first part out. Its path
  # also names the modules on the way.
  is_holder_here = {
    for thumbprint, record in local.records :
    thumbprint => can(local.has_key[local.key_of[thumbprint]])
  }
  key_of = {
    for thumbprint, record in local.records : thumbprint => (
      can(local.has_key[record.path]) ? record.path :
      can(local.has_key[record.key]) ? record.key : replace(record.key, "/^[^.]*\\./", "")
    )
  }

  # Unlike a set difference, contains() knows its answer when it finds a match beside unknown
  # members. So a joiner leaves the list known.
  held_thumbprints = values(local.held)
  is_held          = { for thumbprint in local.with.active : thumbprint => contains(local.held_thumbprints, thumbprint) }
  gone             = [for thumbprint in local.with.active : thumbprint if !local.is_held[thumbprint]]
  cut_short        = [for thumbprint in local.with.runs_out : thumbprint if !local.is_holder_here[thumbprint]]
  from_ledger      = sort(concat(local.with.revoked, local.with.listed, local.cut_short, local.gone))
}

# What the gateway remembers

locals {
  live = {
    for entry in var.live_list == null ? [] : var.live_list :
    upper(replace(entry.thumbprint, "/[^[:xdigit:]]/", "")) => entry.name...
  }

  # `certledger apply --unlist` leaves a file in its private directory for as long as it runs. No
  # commit can supply one, since it counts only outside the configuration and every repository.
  permit_steps = split("/", var.certledger.permit)
  has_permit = try(
    startswith(var.certledger.permit, "/") && abspath(var.certledger.permit) == var.certledger.permit &&
    file(var.certledger.permit) == join(" ", concat(["unlist"], sort(var.certledger.unlist))) &&
    !anytrue([
      for folder in [for count in range(1, length(local.permit_steps)) : join("/", slice(local.permit_steps, 0, count))] :
      contains([abspath(path.root), dirname(abspath(var.ledger_file))], folder) || try(fileexists("${folder}/.git"), true)
    ]),
    false,
  )
  unlisted   = var.certledger.permit == "" ? [] : concat(tolist(var.certledger.unlist), local.with.spared)
  coming_off = concat(local.with.off, local.unlisted)

  # An entry that is not 40 hex digits revokes nothing.
  kept = setsubtract(
    [for thumbprint in keys(local.live) : thumbprint if length(thumbprint) == 40],
    flatten([for thumbprint in local.coming_off : concat([thumbprint], lookup(local.twins, thumbprint, []))]),
  )
  dropped = setintersection(keys(local.live), local.with.off)
  dropped_twins = flatten([
    for thumbprint in local.with.off :
    [for twin in lookup(local.twins, thumbprint, []) : { of = thumbprint, twin = twin } if can(local.live[twin])]
  ])

  # What is kept needs no look at the certificates, which may be unknown.
  unkept = setsubtract(local.with.active, local.kept)
  refused = setunion(
    local.kept, local.with.revoked, local.with.listed, local.cut_short,
    [for thumbprint in local.unkept : thumbprint if !local.is_held[thumbprint]],
  )
  listed = setunion(local.refused, flatten([for thumbprint in local.refused : lookup(local.twins, thumbprint, [])]))

  # An entry keeps its name, or the gateway would be updated for nothing. Two gateways may have
  # given one name to different certificates.
  name_of = {
    for thumbprint in local.listed : thumbprint => try(
      local.live[thumbprint][0],
      local.records[thumbprint].name,
      "${substr(local.records[local.twin_of[thumbprint][0]].name, 0, 67)}-${substr(thumbprint, 0, 12)}",
    )
  }
  namesakes = { for thumbprint, name in local.name_of : lower(name) => thumbprint... }
  by_name = {
    for thumbprint, name in local.name_of :
    (length(local.namesakes[lower(name)]) == 1 ? name : "${substr(name, 0, 39)}-${thumbprint}") => thumbprint
  }

  only_on_gateway = setsubtract(local.kept, concat(local.from_ledger, local.with.spared, keys(local.twin_of)))

  # The plan decided what stays of the entries that it saw, and would overwrite any others.
  latest = [
    for entry in flatten(var.latest_lists == null ? [] : var.latest_lists) :
    upper(replace(entry.thumbprint, "/[^[:xdigit:]]/", ""))
  ]
  listed_since_plan = setsubtract([for thumbprint in local.latest : thumbprint if length(thumbprint) == 40], setunion(keys(local.live), local.listed))
}

check "live_list" {
  assert {
    condition     = var.certledger.records_new ? true : var.live_list != null && var.latest_lists != null
    error_message = "The module is not given live_list and latest_lists, so a plain apply can take a revocation off the gateway. Run `certledger adopt --write` to upgrade the wiring. If that cannot read the gateway, deploy with `certledger apply`."
  }

  assert {
    condition     = var.certledger.records_new ? true : length(local.only_on_gateway) == 0
    error_message = "The gateway lists ${join(", ", local.only_on_gateway)}, which this ledger does not revoke, and it stays listed. If this is an old checkout, run `git pull`. If not, record it with `certledger apply`, or take a mistake off with `certledger apply --unlist THUMBPRINT`."
  }
}

# Whether the list is the ledger's

locals {
  # These match an entry's action in any of TOML's table layouts, and then its thumbprint. Strings
  # are skipped whole, so that no name or note can pass for a key.
  table         = "(?m)^[ \\t]*(?:\\[[^\\]\\n]*\\.)?"
  entry_pattern = "${local.table}(add|revoke|prune)[ \\t]*[=.\\]](?:[^\"'#]|\"(?:[^\"\\\\]|\\\\.)*\"|'[^']*'|#.*\\n)*?\\bsha1\\s*=\\s*[\"']([0-9A-F]{40})"

  # The ledger may be signed between a plan and its apply, and Terraform fails an apply if a call of
  # file() gives another result than in the plan. So the apply reads it by a call of its own.
  ledger = try(
    file(terraform.applying ? "" : var.ledger_file),
    base64decode(filebase64(terraform.applying ? var.ledger_file : "")),
    "",
  )
  entries     = { for entry in regexall(local.entry_pattern, local.ledger) : entry[1] => entry[0]... }
  retirements = length(regexall("${local.table}retire[ \\t]*[=\\]]", local.ledger))

  is_this_ledger = can(regex("\\[\\s*entry\\s*\\.\\s*[\"']?${var.certledger.ledger_id}", local.ledger))

  # Each certificate counts its own entries. One digest of them all would be a line that every
  # branch changes, and so a conflict in every merge of a committed list.
  is_current = alltrue(concat(
    [for thumbprint, actions in local.entries : can(local.records[thumbprint])],
    [for thumbprint, record in local.records : record.entries == length(try(local.entries[thumbprint], []))],
    [for thumbprint in concat(local.with.active, local.with.elsewhere, local.with.runs_out) : !contains(try(local.entries[thumbprint], []), "revoke")],
    [var.certledger.retirements == local.retirements],
  ))

  # Recorded after the plan was made, and so not listed by it, although it destroys them.
  overlooked = setsubtract(keys(local.entries), concat(keys(local.records), local.held_thumbprints, keys(local.live)))

  # The variable alone cannot take an entry off the gateway, nor pass one off as a twin.
  unfounded = concat(
    [
      for thumbprint in setunion(local.dropped, local.dropped_twins[*].of) : thumbprint
      if !contains(try(local.entries[thumbprint], []), "prune") && !(local.retirements > 0 && contains(try(local.entries[thumbprint], []), "revoke"))
    ],
    [
      for each in local.dropped_twins : each.twin
      if !anytrue([
        for entry in split("\r", replace(replace(local.ledger, "\r", ""), "/(?m)^[ \\t]*\\[\\s*entry\\s*\\.[^.\\]]*\\]/", "\r")) :
        strcontains(entry, each.of) && strcontains(entry, each.twin)
      ])
    ],
  )
}

resource "terraform_data" "ledger_id" {
  input = var.certledger.ledger_id

  lifecycle {
    ignore_changes = [input]

    # OpenTofu skips the output's checks in an apply that does not need the output.
    precondition {
      condition     = terraform.applying && !var.certledger.records_new ? length(local.overlooked) == 0 : true
      error_message = "The ledger has recorded a certificate since this plan was made, and the plan does not list it. If the plan destroyed it, it still works. Run `certledger apply`, or run `certledger tfvars --shape module` and plan again."
    }
  }
}

# The mass guard

# Staging has the same keys as production. Only the state whose first certificates the ledger has
# recorded can be renewing the ledger's.
resource "terraform_data" "first_held" {
  count = length(local.held) > 0 ? 1 : 0
  input = local.held_thumbprints

  lifecycle {
    ignore_changes       = [input]
    replace_triggered_by = [terraform_data.ledger_id]
  }
}

locals {
  is_ledgers_state = anytrue([for thumbprint in flatten(terraform_data.first_held[*].input) : can(local.records[thumbprint])])

  # Whoever is listed already has no access to lose.
  unexpired = [
    for thumbprint in local.unkept : thumbprint
    if try(timecmp(local.records[thumbprint].expires, plantimestamp()) >= 0, true)
  ]
  not_renewable = [
    for thumbprint in local.unexpired : thumbprint
    if !(local.is_holder_here[thumbprint] ? local.is_ledgers_state : false)
  ]
  removed = length([for thumbprint in local.not_renewable : thumbprint if !local.is_held[thumbprint]])

  # Beside a new certificate, that number is known only after the others are destroyed. The keys
  # give a lower bound at plan time, since each new key can account for one that is missing.
  recorded_keys = [for thumbprint in local.unexpired : local.key_of[thumbprint]]
  removed_at_least = (
    length([for key in local.recorded_keys : key if !can(local.has_key[key])]) -
    length(setsubtract(keys(local.held), [for thumbprint in local.with.active : local.key_of[thumbprint]]))
  )

  is_mass = {
    for which, count in { at_least = local.removed_at_least, exactly = local.removed } :
    which => count > 0 && (count == length(local.unexpired) || (count > 3 && count * 2 > length(local.unexpired)))
  }
  is_mass_removal = local.is_mass.at_least ? true : local.is_mass.exactly
}

check "mass_guard_is_on" {
  assert {
    condition     = var.allow_mass_revoke ? local.is_mass_removal : true
    error_message = "allow_mass_revoke is set, and nothing needs it. Take it out, so that the guard is on again."
  }
}

# What the state remembers
#
# Only a destroy-time provisioner can see what the last apply stored, and it can see nothing else
# but files. Its command fails if there is a refusal to print. These guards stop an old checkout
# before it issues or destroys anything, but Terraform skips them in some cases, so the list does
# not rely on them where it has live_list.

locals {
  # The next apply may run in another checkout, so an absolute path is stored as a relative one.
  here   = split("/", abspath("."))
  there  = split("/", abspath(var.ledger_file))
  shared = index([for i, part in concat(local.here, ["/"]) : part == try(local.there[i], "")], false)
  relative_path = join("/", concat(
    [for part in slice(local.here, local.shared, length(local.here)) : ".."],
    slice(local.there, local.shared, length(local.there)),
  ))
  ledger_path = fileexists(local.relative_path) ? local.relative_path : var.ledger_file
}

# This is replaced whenever the ledger's part of the list changes, and before the gateway is touched.
resource "terraform_data" "listed" {
  triggers_replace = local.from_ledger

  input = {
    ledger_file = local.ledger_path
    # A certificate that Terraform destroyed stays listed under any ledger that has recorded it.
    # Without live_list, every other one stays listed only if the ledger revokes it.
    need_revoke = concat(local.with.revoked, [for thumbprint in local.gone : thumbprint if var.live_list == null && local.records[thumbprint].key == ""])
  }

  lifecycle {
    # The ledger's catching up is nothing to apply.
    ignore_changes = [input["need_revoke"]]
  }

  # The pattern is local.entry_pattern, which a provisioner cannot see, and which would fill every
  # plan if it were stored.
  provisioner "local-exec" {
    when    = destroy
    quiet   = true
    command = startswith(abspath("."), "/") ? "test -z \"$WHY\" || ! echo \"$WHY\"" : "if defined WHY (set WHY & exit 1)"
    environment = {
      WHY = !fileexists(self.input.ledger_file) ? "The last apply had its ledger at ${self.input.ledger_file}. If it has moved, copy it there for this one apply." : one([
        for lost in [
          for entries in [regexall(
            "(?m)^[ \\t]*(?:\\[[^\\]\\n]*\\.)?(add|revoke|prune)[ \\t]*[=.\\]](?:[^\"'#]|\"(?:[^\"\\\\]|\\\\.)*\"|'[^']*'|#.*\\n)*?\\bsha1\\s*=\\s*[\"']([0-9A-F]{40})",
            base64decode(filebase64(self.input.ledger_file)),
            )] : setunion(
            setsubtract(self.triggers_replace, [for entry in entries : entry[1]]),
            setsubtract(self.input.need_revoke, [for entry in entries : entry[1] if entry[0] == "revoke"]),
          )
        ] : length(lost) == 0 ? "" : "An earlier apply listed ${join(", ", lost)}, which this ledger does not revoke. If this is an old checkout, run `git pull`. If not, record it with `certledger revoke`. Then run `certledger tfvars --shape module`."
      ])
    }
  }
}

# A certificate could never be listed if it were destroyed while the ledger does not know it, or
# knows it only as one that was issued elsewhere.
resource "terraform_data" "recorded" {
  for_each         = local.held
  triggers_replace = each.value
  input            = local.ledger_path

  # These are then destroyed first, and a refusal here leaves the memory of the list in the state.
  depends_on = [terraform_data.listed]

  provisioner "local-exec" {
    when    = destroy
    quiet   = true
    command = startswith(abspath("."), "/") ? "test -z \"$WHY\" || ! echo \"$WHY\"" : "if defined WHY (set WHY & exit 1)"
    environment = {
      WHY = !fileexists(self.input) ? "The last apply had its ledger at ${self.input}. If it has moved, copy it there for this one apply." : anytrue([
        for lines in regexall("(?m)^.*${self.triggers_replace}.*$(?:\ncert *=.*$)?", base64decode(filebase64(self.input))) :
        !can(regex("[{,] *external *= *true *[,}]", lines)) && (!can(regex("^add *=", lines)) || can(regex("[{,] *from *=", lines)))
      ]) ? "" : "The ledger has not recorded ${self.triggers_replace} as Terraform's, so destroying it would not revoke it. If this is an old checkout, run `git pull`. If not, run `terraform state pull | certledger sync -`, or, if no resource holds it, `certledger add --thumbprint ${self.triggers_replace} --name NAME` and `certledger revoke ${self.triggers_replace}`. Then run `certledger tfvars --shape module`."
    }
  }
}

locals {
  unrecorded = [
    for key, thumbprint in local.held : key
    if try(local.records[thumbprint].status == "elsewhere" && local.records[thumbprint].key == "", true)
  ]
}

check "recorded" {
  assert {
    condition     = var.certledger.records_new ? true : length(local.unrecorded) == 0
    error_message = "The ledger has not recorded the certificate of ${join(", ", local.unrecorded)}, which cannot be destroyed until it has. Run `terraform state pull | certledger sync -` and `certledger tfvars --shape module`, or use `certledger apply`."
  }
}

# The list itself waits for latest_lists, so the read of that cannot ask it what is planned.
output "planned_thumbprints" {
  description = "Only for the read of latest_lists: the list's thumbprints, unchecked, sorted and joined by spaces."
  value       = join(" ", sort(local.listed))
}

output "revoked_certificates" {
  description = "The gateway's list: objects with a name and a thumbprint, sorted by name."
  value       = [for name, thumbprint in local.by_name : { name = name, thumbprint = thumbprint }]
  depends_on  = [terraform_data.listed, terraform_data.recorded]

  precondition {
    condition     = terraform.applying || local.ledger != ""
    error_message = "No ledger can be read at ${var.ledger_file}. Point ledger_file at it; if it is there, run `certledger verify`."
  }

  precondition {
    condition     = terraform.applying || local.ledger == "" || local.is_this_ledger
    error_message = "The list is another ledger's: ${var.ledger_file} does not have the id ${var.certledger.ledger_id}. Run `certledger tfvars --shape module --ledger ${var.ledger_file}`."
  }

  precondition {
    condition     = terraform.applying || !local.is_this_ledger || local.is_current
    error_message = "The list is stale: ${var.ledger_file} has changed since it was written. Run `certledger tfvars --shape module`."
  }

  # `certledger apply` signs a prune only after the plan.
  precondition {
    condition     = (var.certledger.records_new ? terraform.applying : local.is_this_ledger) ? length(local.unfounded) == 0 : true
    error_message = "The list's variable takes a certificate off the gateway that the ledger has neither pruned nor retired. Write it again with `certledger tfvars --shape module`."
  }

  precondition {
    condition     = terraform.applying || var.certledger.permit == "" || local.has_permit
    error_message = "Only `certledger apply --unlist THUMBPRINT` can take a thumbprint off the list, and its TMPDIR must be outside every repository. Write the list's file again with `certledger tfvars --shape module`."
  }

  precondition {
    condition     = length(local.listed_since_plan) == 0
    error_message = "The gateway has listed ${join(", ", local.listed_since_plan)} since this plan was made, and the plan would take that off again. The gateway was left alone, so whoever this plan removes can still connect. Plan and apply again now."
  }

  precondition {
    condition     = terraform_data.ledger_id.input == var.certledger.ledger_id
    error_message = "This state was applied with the ledger ${terraform_data.ledger_id.input}, and this is another. Check the workspace, and run `git pull`. If the ledger was replaced on purpose, import the gateway's list into it, and apply once with -replace=module.NAME.terraform_data.ledger_id."
  }

  precondition {
    condition     = var.allow_mass_revoke || var.certledger.allow_mass_revoke ? true : !local.is_mass_removal
    error_message = "This would revoke ${local.is_mass.at_least ? "at least ${local.removed_at_least}" : local.removed} of the ledger's ${length(local.unexpired)} active certificates. Check the workspace, and the module's `certificates`. If an earlier apply removed them, run `terraform state pull | certledger sync --allow-mass-revoke -`. If it is right, run `certledger apply --allow-mass-revoke`, or set the module's allow_mass_revoke = true for one apply."
  }

  precondition {
    condition     = var.certledger.limit == 0 ? true : length(local.listed) <= var.certledger.limit
    error_message = "The list would have ${length(local.listed)} certificates, and a gateway holds ${var.certledger.limit}. Free room with `certledger prune` or `certledger retire`, and run `certledger tfvars --shape module`."
  }
}
