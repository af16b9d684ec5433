"""SQLite files: connections, transactions, migrations and backups."""
