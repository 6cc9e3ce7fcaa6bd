"""A session's record, in the forms that other tools read."""
