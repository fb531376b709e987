"""Fleeting Foxes, a dice race."""
