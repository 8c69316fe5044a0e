"""The code that runs inside a trial. It needs only the standard library, unless it pushes points."""
