"""Why an agent loses, and whether its own values are right."""
