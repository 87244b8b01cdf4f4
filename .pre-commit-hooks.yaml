- id: ensemble-claims
  name: Respect other agents' claims
  description: Refuse an agent's commit of paths that another agent holds, and warn a person.
  entry: ensemble hook git
  language: python
  # It asks git itself, since the names that pre-commit passes leave out deleted files.
  pass_filenames: false
  always_run: true
  # A warning comes with exit code 0, whose output is otherwise hidden.
  verbose: true
  stages: [pre-commit]
