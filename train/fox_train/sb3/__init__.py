"""Environments and parts of models for Stable-Baselines3. All of it needs torch."""
