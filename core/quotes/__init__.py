"""Finding what a model quoted, however it miscopied it. Form is forgiven, and words never are."""
