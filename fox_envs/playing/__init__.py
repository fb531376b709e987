"""Games in play: batches, who holds their seats, and the loop that plays them out."""
