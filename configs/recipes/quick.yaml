# The quick value learner, for either game. Its settings are in quick/.
version: 1
algorithm: quick
