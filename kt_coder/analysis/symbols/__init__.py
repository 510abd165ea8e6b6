"""Reading users' data as sequences of symbols."""
