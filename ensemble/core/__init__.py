"""Pure rules. Nothing here touches a file, a clock or a terminal."""
