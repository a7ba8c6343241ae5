"""What `rl-nav demo` shows and reports for each stack."""
