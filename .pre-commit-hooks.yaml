- id: review-loop
  name: review-loop
  description: An independent review of what is being pushed.
  entry: hooks/pre-push
  language: script
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
