"""The rules, the store, snapshots and agents. Front ends come in through `api`."""
