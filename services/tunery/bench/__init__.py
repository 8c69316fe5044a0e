"""Load tests for any Suggestion or DBManager service that speaks Katib's protocol."""
