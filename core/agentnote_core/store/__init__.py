"""The SQL database: pending work and stored results."""
