"""What many tests share: repositories, sessions, and the installed program."""
