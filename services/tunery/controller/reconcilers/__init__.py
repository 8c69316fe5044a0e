"""Each reads what is stored and what runs, asks the rules, and takes the next step."""
