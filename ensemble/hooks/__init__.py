"""What happens on a hook, whatever the runtime. `dispatch.respond` is the way in."""
