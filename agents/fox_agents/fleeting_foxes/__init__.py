"""The agents, the solver and the value inputs of Fleeting Foxes."""
