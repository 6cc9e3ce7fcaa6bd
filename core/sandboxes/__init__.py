"""Running a command that a model wrote: in a throwaway copy, with no network, no secrets and no writes outside."""
