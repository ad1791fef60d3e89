- id: dafcheck-explain
  name: dafcheck explain
  description: Finds contracts that say less than they seem to, in the Dafny files of a commit.
  entry: dafcheck explain --findings-only
  # dafcheck needs .NET and Z3, which pre-commit cannot install.
  language: system
  files: \.dfy$
  # dafcheck has its own pool of workers, and a baseline excuses each finding once.
  require_serial: true
- id: dafcheck-audit
  name: dafcheck audit
  description: Audits claims.json with no model. Name another claims file in `args`.
  entry: dafcheck audit --backend none
  args: [claims.json]
  language: system
  files: \.(dfy|json|md|toml|ya?ml)$
  pass_filenames: false
