- id: negotiator-check
  name: the staged content was agreed in review
  entry: negotiator check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
