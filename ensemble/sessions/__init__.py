"""Who is running: names, liveness, state, stand-ins and processes."""
