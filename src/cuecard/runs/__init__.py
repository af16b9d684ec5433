"""Runs: tasks in progress that belong to a worktree and are pinned to a session."""
