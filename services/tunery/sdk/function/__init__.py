"""Turns the function that `tune` is given into a trial template, and recognizes it when it comes again."""
