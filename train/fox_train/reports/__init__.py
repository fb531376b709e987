"""Reading finished work back: runs over seeds, and pictures of them."""
