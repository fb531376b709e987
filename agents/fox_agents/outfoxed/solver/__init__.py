"""Dynamic programming for Outfoxed!, over knowledge, routes and lives."""
