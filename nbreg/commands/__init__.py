"""The subcommands of `nbreg`. Each module has `add_to`, which gives its parser a `run`."""
