"""Looking after the home: settings, projects, backups and health."""
