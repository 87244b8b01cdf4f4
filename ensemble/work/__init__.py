"""What agents really changed, as git and the disk tell it."""
