"""The Suggestion and EarlyStopping services: from the wire to the algorithms and back."""
