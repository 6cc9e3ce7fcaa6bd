"""Everything but the user interface. Front ends call `usecases`, and docs/architecture.md has the map."""
