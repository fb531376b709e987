"""Games as datasets for offline learning."""
