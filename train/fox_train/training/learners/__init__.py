"""The learning algorithms, behind one interface."""
