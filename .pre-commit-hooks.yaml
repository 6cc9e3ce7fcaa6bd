- id: negotiator-check
  name: the staged change was accepted in review
  entry: negotiator check --change --staged
  language: system
  pass_filenames: false
  always_run: true
  verbose: true  # a pass names what it leaves out
  stages: [pre-commit, pre-merge-commit]
# pre-commit names no commit where a push starts a repository's history, only the branch.
- id: negotiator-check-push
  name: the pushed change was accepted in review
  entry: sh -c 'negotiator check --change --commit "${PRE_COMMIT_TO_REF:-$PRE_COMMIT_LOCAL_BRANCH}"'
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-push]
