"""Value iteration for Fleeting Foxes."""
