"""The payload of `mix`: a block as segments, each copied or coded by a recipe."""
