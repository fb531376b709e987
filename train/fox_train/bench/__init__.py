"""Speed measurements, which `fox bench` and the comparison with other suites share."""
