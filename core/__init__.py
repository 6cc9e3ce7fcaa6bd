"""Everything but the user interface. Front ends come in through `api`; docs/architecture.md has the floors."""
