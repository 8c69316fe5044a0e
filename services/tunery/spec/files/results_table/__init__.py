"""Reading a table of results: which columns and rows count, and what their cells mean."""
