"""How needs, events and claims are arranged and worded for the person."""
