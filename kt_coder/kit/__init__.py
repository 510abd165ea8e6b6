"""Users' own models, compiled into the coder's loop. `Compiled` is the only public name."""
